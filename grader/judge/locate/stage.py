"""One search on one kind of probe. It proposes edits, and learns from the checks' refusals."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.locate.bypass import damage
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.textchanges import TextChange, text_changes
from grader.judge.locate.examples import Example, examples_in, inputs_of
from grader.judge.locate.nearby import beats, does_harm, nearness_of
from grader.judge.locate.playback import play_back
from grader.judge.locate.probes import PASSED, Probe, Replies, probes_from
from grader.judge.locate.program import Evidence, Program
from grader.judge.locate.proving import Change, Proved, run_checks
from grader.judge.locate.right_programs import Solutions
from grader.judge.locate.search import Search
from grader.judge.locate.trials import Measured, Trials
from grader.judge.locate.versions import Version, evidence_of
from grader.judge.session.explain import unquoted
from grader.judge.session.messages import Check, Verdict
from grader.sandbox.inside.trials import OUT_OF_STEPS

_PLAYBACK_STEPS = 4000
_QUICK_STEPS = 12_000  # the limit for a probe when it is first measured
SLOW_STEPS = 800_000  # and for one that is known to need more
_STUCK_STEPS = 3000  # and for one that ran out of time in the checks
_FIRST_MEASURE_STEPS = 300_000
_GUESSED_STEPS = 3000  # for a right run, where there is no reference to measure
_MAX_ROUNDS = 10  # of proposing edits
_MAX_SUITES = 3  # the checks run in all those rounds add up to at most this many whole suites
_FRESH_CALLS, _FRESH_ROUNDS = 40, 4  # of each function: in a round, and how many rounds
_RIVALS_SHARE = 8  # one in this many steps of the budget is added for finding rivals
_TRANSPLANTS_SHARE = 3  # likewise, for the last edits
_MANY_PROBES = 100  # with this many, the checks themselves have inputs that the search has not used


@dataclass(frozen=True)
class Task:
    suite: SuiteRunner
    solutions: Solutions
    checks: Collection[str]  # only these guide the search. All must agree with its result
    thorough: bool  # try unlikely edits too
    explained: Collection[str]  # the checks that known mistakes account for


class Stage:
    """Works on recorded calls."""

    def __init__(self, task: Task, start: Proved, trials: Trials, budget: int) -> None:
        self._task, self._start, self._run, self._trials = task, start, start.run, trials
        self._suite, self._texts = task.suite, list[TextChange]()
        self.search = Search(
            trials,
            start.program,
            self._list_edits,
            self._judge,
            budget,
            task.thorough,
            task.explained,
        )
        self._checks_left = _MAX_SUITES * len(task.suite.checks) + 30
        self._learnt: set[tuple[Version, str]] = set()  # checks that a version is known to fail
        self._fresh_rounds, self._budget = 0, budget

    def find(self, failing: Collection[str]) -> Proved:
        """A better version than the first, if there is one."""
        search = self.search
        self._add(self._probes(self._run, failing, self._task.checks))
        self._texts = text_changes(_texts(self._run, failing))
        search.budget += self._trials.steps  # measuring does not use it up
        for _ in range(_MAX_ROUNDS):
            best = self._best()
            if not best.path or self._checks_left <= 0:
                break
            if any(search.passes_with(best, damage(*step, best.program)) for step in best.path):
                best.refuted = True
            elif wrong := self._wrong_on_fresh_calls(best):
                self._fresh_rounds += 1
                before = len(search.limits)
                self._add(sorted(wrong, key=lambda probe: len(probe.calls[-1].source))[:3])
                best.refuted |= len(search.limits) == before
            elif (rivals := self._rivals(best, failing)) is None:
                best.refuted = True
            else:
                run = self._verify(best)
                if len(run.verdicts) == len(self._run.verdicts) and self._run.passed < run.passed:
                    changes = _changes(search.root, best, rivals)
                    return Proved(best.program, run, (*self._start.path, *changes))
                self._learn_from(best, run)
        return self._start

    def _best(self) -> Version:
        """If small edits do not mend everything, lines from a right solution get their turn."""
        search, root = self.search, self.search.root
        if (best := search.best()).failing and root.edits and self._task.thorough:
            search.try_last(self._transplants, self._budget // _TRANSPLANTS_SHARE)
            best = search.best()
        return best

    @cached_property
    def _transplants(self) -> list[Candidate]:
        root = self.search.root
        return root.program.transplants(evidence_of(root), self._task.solutions.words)

    def _probes(
        self, run: SuiteRun, failing: Collection[str], checks: Collection[str]
    ) -> list[Probe]:
        self._add_models(run)
        return probes_from(run, checks)

    def _add_models(self, run: SuiteRun) -> None:
        if run.needing_models:
            self._trials.close()
            self._suite.add_models(run)

    def _edits(self, program: Program, evidence: Evidence) -> Iterator[list[Candidate]]:
        return program.edits(evidence, self._task.solutions.words, self._texts)

    def _list_edits(self, version: Version) -> None:
        batches = self._edits(version.program, evidence_of(version))
        version.batches = (self.search.lessons.applied(version, batch) for batch in batches)
        version.add_batch()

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
        needs = {probe: run.steps for probe, run in self._right_runs(unknown).items()}
        # Slow probes are used only where no quick one fails, and then the quickest of them.
        wanted = sorted((p for p in slow if p in needs), key=needs.__getitem__)[:3]
        wanted = wanted or [p for p in unknown if p in slow][:1]
        wanted += [probe for probe in slow if not probe.failed][:3] if wanted else []
        found |= self._measure(wanted, SLOW_STEPS, SLOW_STEPS)
        for probe, run in found.items():
            if run.outcome != OUT_OF_STEPS and not run.raised:
                self.search.add_probe(probe, 500 + 3 * run.steps, run)
            elif probe in needs and (run.raised or probe not in slow):
                limit = 500 + max(10 * needs[probe], 3 * run.steps if run.raised else 0)
                self.search.add_probe(probe, limit, run)

    def _measure(self, probes: list[Probe], limit: int, total: int) -> dict[Probe, Measured]:
        is_stuck = (bool(p.check and not p.test and self._loops(p)) for p in probes)
        limits = [_STUCK_STEPS if stuck else limit for stuck in is_stuck]
        runs = self._trials.measure(self._start.program, probes, limits, total) if probes else []
        return dict(zip(probes, runs, strict=False))

    def _loops(self, probe: Probe) -> bool:
        verdict = self._run.verdicts.get(probe.check)
        return not verdict or (probe.failed and verdict.status == "timeout")

    def _right_runs(self, probes: list[Probe]) -> dict[Probe, Measured]:
        """The reference's, of those that it finishes."""
        if not (probes and self._task.solutions.files):
            return dict.fromkeys(probes, Measured(PASSED, _GUESSED_STEPS))
        runs = self._task.solutions.measure(probes, SLOW_STEPS // 8, SLOW_STEPS, self._trials)
        return {probe: run for probe, run in runs.items() if run.outcome != OUT_OF_STEPS}

    def _rivals(self, version: Version, failing: Collection[str]) -> list[list[Version]] | None:
        """For each edit, the others that do as well. None if it fits the tests only by chance."""
        rivals = [
            [other for other in others[:4] if not self._wrong_on_fresh_calls(other)]
            for others in self.search.rivals(version, self._budget // _RIVALS_SHARE)
        ]
        own = [probe for probe in self.search.limits if probe.check]
        if len(own) >= _MANY_PROBES or len(self._fresh_calls(version)) >= _FRESH_CALLS // 2:
            return rivals
        versions = [self.search.root, version, *rivals[-1]]
        edits = [step for one in versions for step in one.path]
        words = " ".join(f"{p.describe(edit).before} {edit.new}" for p, edit in edits)
        self._trials.close()
        before, after, *others = nearness_of(
            [one.program for one in versions],
            *(words, self._run, failing, self._suite, self._task.solutions),
        )
        if does_harm(before, after) or any(beats(other, after) for other in others):
            return None
        pairs = zip(rivals[-1], others, strict=True)
        return [*rivals[:-1], [rival for rival, near in pairs if not beats(after, near)]]

    def _fresh_calls(self, version: Version) -> list[Example]:
        """Of the functions that it seems to mend, where the checks show what they may be given."""

        def functions(probes: list[Probe]) -> set[str]:
            return {example.function for probe in probes for example in examples_in(probe)}

        own = [probe for probe in self.search.limits if probe.check]
        mended = functions(self.search.root.failing) - functions(version.failing)
        known = inputs_of(own) if len(own) < _MANY_PROBES else {}
        start = _FRESH_CALLS * min(self._fresh_rounds, _FRESH_ROUNDS - 1)
        return [
            example
            for name in sorted(known.keys() & mended)
            for example in known[name].fresh(start + _FRESH_CALLS)[start:]
        ]

    def _wrong_on_fresh_calls(self, version: Version) -> list[Probe]:
        """Try calls that the search has not seen, of the functions that seem to be mended."""
        probes = self._task.solutions.probes(self._fresh_calls(version), self._trials)
        if not probes:
            return []
        limits = [SLOW_STEPS // 8] * len(probes)
        runs = self._trials.measure(version.program, probes, limits, SLOW_STEPS, looks=False)
        return [p for p, run in zip(probes, runs, strict=False) if not self._judge(p, run.outcome)]

    def _verify(self, version: Version) -> SuiteRun:
        """Run the checks on a version. Stop at a failure that its probes did not foresee."""
        expected = {probe.check for probe in version.failing}
        probed, guiding = {probe.check for probe in version.passes}, self._task.checks

        def is_surprise(check: Check, verdict: Verdict) -> bool:
            self._checks_left -= 1
            if verdict.status == "passed":
                return False
            can_learn = check.id in guiding and verdict.status not in ("not_run", "not_implemented")
            is_new = (
                check.id in probed - expected or self._run.verdicts[check.id].status == "not_run"
            )
            is_news = can_learn and is_new and (version, check.id) not in self._learnt
            return check.id in self._run.passed or (
                is_news and self._checks_left > len(self._suite.checks)
            )

        self._trials.close()
        skipped = expected | (self._run.verdicts.keys() - guiding)
        return run_checks(self._suite, self._run, version.program, skipped, is_surprise)

    def _learn_from(self, version: Version, run: SuiteRun) -> None:
        """Add probes that show the check on which `run` stopped."""
        check = next(reversed(run.verdicts), "")
        self._learnt.add((version, check))
        before = len(self.search.limits)
        is_whole = len(run.verdicts) == len(self._run.verdicts) and self._run.passed == run.passed
        if check in self._task.checks and not is_whole:
            self._add([probe for probe in self._probes(run, {check}, {check}) if probe.failed][:3])
        was_broken = run.problem or check in self._run.passed
        if is_whole or (
            was_broken and (len(self.search.limits) == before or self.search.best() is version)
        ):
            version.refuted = True


def _changes(root: Version, best: Version, rivals: list[list[Version]]) -> Iterator[Change]:
    after = root
    for (program, edit), others in zip(best.path, rivals, strict=True):
        after = after.children[edit]
        for part in edit.parts or [edit]:
            failing = () if edit.parts else after.failing_checks
            yield Change(program, part, [o.path[-1][1] for o in others if not edit.parts], failing)
            program = program.with_edit(part)


def _texts(run: SuiteRun, checks: Collection[str]) -> list[tuple[str, str]]:
    """Texts that the code gave or printed, each with the one that was wanted."""
    pairs = []
    for check in checks:
        if failure := run.verdicts[check].failure:
            wanted = failure.expected.removeprefix("something with ")
            pairs.append((unquoted(failure.actual), unquoted(wanted)))
        for recording in (case.recording for case in run.cases.get(check, ())):
            if recording.model and recording.model.printed:
                pairs.insert(0, (recording.printed, recording.model.printed))
    return [*dict.fromkeys(pairs)][:12]
