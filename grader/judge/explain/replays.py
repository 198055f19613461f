"""Running again the call that a report shows for each failed check."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.bridge.pasting import NOT_FOR_PASTING
from grader.judge.locate.edits.source import Line
from grader.judge.locate.live import PassesAlone, trials_for
from grader.judge.locate.probes import Probe
from grader.judge.locate.program import Program
from grader.judge.locate.trials import Measured, OutOfTime, Trials
from grader.sandbox.inside.trials import OUT_OF_STEPS
from grader.sandbox.process import Stopped

T = TypeVar("T")
WALK_STEPS = 150_000
_MOST_TESTS = 12  # that are measured


class FunctionRun(NamedTuple):
    number: int
    file: str
    function: str
    lines: list[int]
    result: int  # a hash
    depth: int
    last_line: int
    gave_none: bool
    caller: Line | None


class Replays:
    def __init__(
        self, suite: SuiteRunner, run: SuiteRun, program: Program, whole_tests: bool
    ) -> None:
        """Running `whole_tests` again costs as much as the grade did. So do a notebook's calls."""
        self.suite, self.run, self.program = suite, run, program
        self.code = run.session.explain.code
        self._hidden = {check.id for check in suite.checks if check.hidden}
        self.shown: dict[str, Probe] = {}
        self._alone: dict[str, Measured] = {}
        is_dear = bool(run.session.exercise.by_cells)
        for check, cases in run.cases.items() if whole_tests or not is_dear else ():
            for case in [case for case in cases if not case.passed][:1]:
                failure = run.verdicts[check].failure
                is_whole = not (failure and NOT_FOR_PASTING in failure.call)
                if case.recording.calls and is_whole:
                    self.shown[check] = Probe(check, tuple(case.recording.calls), {}, failed=True)
                elif case.name and whole_tests:
                    self.shown[check] = Probe(check, (), {}, failed=True, test=case.name)

    def measure(
        self, checks: Sequence[str], limit: int, program: Program | None = None
    ) -> dict[str, Measured]:
        """A process's first run is kept: no other call has left anything behind for it."""
        found = {c: self._alone[c] for c in checks if c in self._alone and not program}
        for trials, probes in self._by_kind([check for check in checks if check not in found]):
            probes = probes[:_MOST_TESTS] if probes[0].test else probes
            limits = [WALK_STEPS if probe.test else limit for probe in probes]
            with contextlib.suppress(OutOfTime):
                runs = trials.measure(program or self.program, probes, limits, 400_000)
                found |= {probe.check: run for probe, run in zip(probes, runs, strict=False)}
                if runs and not program and runs[0].outcome != OUT_OF_STEPS:
                    self._alone[probes[0].check] = runs[0]
        return found

    def each(self, checks: Sequence[str], work: Callable[[Trials, Probe], T]) -> dict[str, T]:
        """A check whose process dies is left out. No process meets a hidden input, and then a
        public one, so what is seen of a public check can be shown."""
        found = {}
        for trials, probes in self._by_kind(sorted(checks, key=self._hidden.__contains__)):
            for probe in probes:
                with contextlib.suppress(Stopped, OutOfTime, PassesAlone):
                    found[probe.check] = work(trials, probe)
        return found

    def runs(
        self, trials: Trials, probe: Probe, function: str = "", program: Program | None = None
    ) -> list[FunctionRun]:
        """Each run of one of the student's functions. Those of `function` have a `result`."""
        data, kind = {"function": function, "limit": WALK_STEPS}, tuple[bool, list[FunctionRun]]
        _, runs = trials.observe("runs", program or self.program, probe, data, kind)
        return runs if all(run.file in self.program.files for run in runs) else []

    def _by_kind(self, checks: Sequence[str]) -> Iterator[tuple[Trials, list[Probe]]]:
        """Recorded calls, our own checks and ordinary tests each get a new process."""
        kinds: dict[object, list[Probe]] = {}
        for probe in (self.shown[check] for check in checks if check in self.shown):
            kinds.setdefault(probe.test and self.suite.is_ordinary(probe.test), []).append(probe)
        for probes in kinds.values() if self.program.files else ():
            with contextlib.closing(trials_for(probes[0], self.suite, self.run.files)) as trials:
                yield trials, probes
