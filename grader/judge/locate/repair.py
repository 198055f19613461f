"""From failed checks to proved edits. The search proposes edits, and the real checks decide."""

from collections.abc import Callable, Collection

from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.locate.edits.vocabulary import CourseWords
from grader.judge.locate.playback import play_back
from grader.judge.locate.probes import Probe, Replies, probes_from
from grader.judge.locate.program import Program
from grader.judge.locate.search import Search, Version
from grader.judge.locate.trials import Measured, Trials
from grader.judge.session.messages import Check, Repair, Slip, Verdict
from grader.sandbox.inside.trials import OUT_OF_STEPS

# The budget, in steps. A larger program has more edits, and dearer ones.
_BASE_STEPS = 4_000_000
_STEPS_A_LINE = 80_000
_MOST_STEPS = 14_000_000
_PLAYBACK_STEPS = 4000
_QUICK_STEPS = 12_000  # the limit for a probe when it is first measured
_SLOW_STEPS = 800_000  # and for one that is known to need more
_FIRST_MEASURE_STEPS = 300_000
_MAX_ROUNDS = 8  # of proposing edits
_MAX_SUITES = 3  # the checks run in all those rounds add up to at most this many whole suites

Stop = Callable[[Check, Verdict], bool]


class Repairer:
    def __init__(
        self,
        suite: SuiteRunner,
        run: SuiteRun,
        program: Program,
        words: CourseWords,
        trials: Trials,
        checks: Collection[str],
        thorough: bool,
        explained: Collection[str],
    ) -> None:
        """Only `checks` guide the search. All checks that were run must agree with its result."""
        self._suite, self._run, self._trials, self._checks = suite, run, trials, checks
        lines = sum(text.count("\n") for text in program.texts.values())
        budget = min(_BASE_STEPS + _STEPS_A_LINE * lines, _MOST_STEPS)
        self._search = Search(trials, program, words, self._judge, budget, thorough, explained)
        self._checks_left = _MAX_SUITES * len(suite.checks) + 30
        self.repaired: Program | None = None  # once `find` has found something
        self._learnt: set[tuple[Version, str]] = set()  # checks that a version is known to fail

    def find(self) -> tuple[list[Repair], dict[str, Verdict]]:
        """The repairs, and the verdicts after the last of them."""
        search = self._search
        self._add(self._probes(self._run, self._checks))
        search.budget += self._trials.steps  # measuring does not use it up
        for _ in range(_MAX_ROUNDS):
            best = search.best()
            if not best.path:
                break
            run = self._verify(best)
            if len(run.verdicts) == len(self._run.verdicts) and self._run.passed <= run.passed:
                return self._repairs(best, run)
            if self._checks_left <= 0:
                break
            self._learn_from(best, run)
        return [], {}

    def _probes(self, run: SuiteRun, checks: Collection[str]) -> list[Probe]:
        if run.needing_models:
            self._trials.close()
            self._suite.add_models(run)
        return probes_from(run, checks)

    def _judge(self, probe: Probe, outcome: str) -> bool:
        return probe.passes(outcome, self._play_back)

    def _play_back(self, probe: Probe, replies: Replies) -> bool:
        self._trials.steps += _PLAYBACK_STEPS
        return play_back(self._suite, self._run.passed, probe, replies)

    def _add(self, probes: list[Probe]) -> None:
        """Measure probes on the student's code, and give the search those that it can afford."""
        found = self._measure(probes, _QUICK_STEPS, _FIRST_MEASURE_STEPS)
        unfinished = [probe for probe, run in found.items() if run.outcome == OUT_OF_STEPS]
        slow = [probe for probe in unfinished if not self._loops(probe)]
        # A probe that raised or never ended does not show what a right run of it costs.
        unknown = [
            p for p, run in found.items() if run.raised or (p in unfinished and p not in slow)
        ]
        if not any(probe.failed and probe not in slow for probe in found):
            unknown += [probe for probe in slow if probe.failed][:12]
        needs = self._needs(unknown)
        # Slow probes are used only where no quick one fails, and then the quickest of them.
        wanted = sorted((p for p in slow if p in needs), key=needs.__getitem__)[:3]
        wanted = wanted or [p for p in unknown if p in slow][:1]
        wanted += [probe for probe in slow if not probe.failed][:3] if wanted else []
        found |= self._measure(wanted, _SLOW_STEPS, _SLOW_STEPS)
        for probe, run in found.items():
            if run.outcome != OUT_OF_STEPS and not run.raised:
                self._search.add_probe(probe, 500 + 3 * run.steps, run)
            elif probe in needs and (run.raised or probe not in slow):
                limit = 1000 + max(12 * needs[probe], 3 * run.steps if run.raised else 0)
                self._search.add_probe(probe, limit, run)

    def _measure(self, probes: list[Probe], limit: int, total: int) -> dict[Probe, Measured]:
        program, limits = self._search.root.program, [limit] * len(probes)
        runs = self._trials.measure(program, probes, limits, total) if probes else []
        return dict(zip(probes, runs, strict=False))

    def _loops(self, probe: Probe) -> bool:
        verdict = self._run.verdicts.get(probe.check)
        return bool(probe.failed and verdict and verdict.status == "timeout")

    def _needs(self, probes: list[Probe]) -> dict[Probe, int]:
        """The steps that the reference takes. In a student's folder, which has none, a guess."""
        exercise = self._suite.resources.exercise
        if not (probes and exercise.course):
            return dict.fromkeys(probes, 3000)
        files = {
            n: data for n, data in exercise.reference().items() if n in exercise.solution_files
        }
        reference = Program({name: data for name, data in files.items() if name.endswith(".py")})
        self._trials.close()  # student code must not meet the whole reference
        own = Trials(self._suite.resources, files)
        try:
            runs = own.measure(reference, probes, [_SLOW_STEPS // 8] * len(probes), _SLOW_STEPS)
        finally:
            own.close()
        self._trials.steps += own.steps
        return {
            p: run.steps
            for p, run in zip(probes, runs, strict=False)
            if run.outcome != OUT_OF_STEPS
        }

    def _verify(self, version: Version) -> SuiteRun:
        """Run the checks on a version. Stop at a failure that its probes did not foresee."""
        expected = {probe.check for probe in version.failing}
        probed = {probe.check for probe in version.passes}

        def is_surprise(check: Check, verdict: Verdict) -> bool:
            self._checks_left -= 1
            if verdict.status == "passed":
                return False
            can_learn = check.id in self._checks and verdict.status not in (
                "not_run",
                "not_implemented",
            )
            is_new = (
                check.id in probed - expected or self._run.verdicts[check.id].status == "not_run"
            )
            is_news = can_learn and is_new and (version, check.id) not in self._learnt
            return check.id in self._run.passed or (
                is_news and self._checks_left > len(self._suite.checks)
            )

        return self._run_checks(version.program, expected, is_surprise)

    def _run_checks(self, program: Program, expected: set[str], stop: Stop) -> SuiteRun:
        """A check that ran into a limit, and is expected to fail again, is not run again."""
        self._trials.close()
        known = {
            id: verdict
            for id, verdict in self._run.verdicts.items()
            if verdict.status == "timeout" and (id in expected or id not in self._checks)
        }
        return self._suite.run(self._run.files | program.files, stop, known)

    def _learn_from(self, version: Version, run: SuiteRun) -> None:
        """Add probes that show the check on which `run` stopped."""
        check = next(reversed(run.verdicts), "")
        self._learnt.add((version, check))
        before = len(self._search.limits)
        if check in self._checks:
            self._add([probe for probe in self._probes(run, {check}) if probe.failed][:3])
        was_broken = run.problem or check in self._run.passed
        if was_broken and (len(self._search.limits) == before or self._search.best() is version):
            version.refuted = True

    def _repairs(self, version: Version, last: SuiteRun) -> tuple[list[Repair], dict[str, Verdict]]:
        """Say which checks each edit fixes. Edits that fix none alone share one repair."""
        repairs, slips = [], []
        passed, verdicts = self._run.passed, {}
        for number, (program, edit) in enumerate(version.path, 1):
            slips.append(Slip(edit.kind, program.describe(edit), edit.borrowed))
            run = last
            if number < len(version.path):
                timeouts = {id for id, v in self._run.verdicts.items() if v.status == "timeout"}
                run = self._run_checks(program.with_edit(edit), timeouts, lambda *_: False)
            if passed < run.passed <= last.passed:
                fixed = tuple(id for id in run.verdicts if id in run.passed - passed)
                repairs.append(Repair(tuple(slips), fixed))
                passed, verdicts, slips = run.passed, run.verdicts, []
                self.repaired = program.with_edit(edit)
        return repairs, verdicts
