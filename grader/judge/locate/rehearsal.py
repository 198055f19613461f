"""Choosing the edits that are worth a run of a whole test.

A test's sketch runs in the student process alone, far faster than the test. It lacks
the test's patches, and nothing judges its answer. So it only changes the order of the edits.
"""

import contextlib
from collections.abc import Sequence

from grader.judge.api.recording import Call
from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.nearby import likeness
from grader.judge.locate.probes import FRESH, Probe, is_crash
from grader.judge.locate.right_programs import Solutions
from grader.judge.locate.trials import OutOfTime, Trials
from grader.judge.locate.versions import Version
from grader.sandbox.inside.trials import OUT_OF_STEPS

_SKETCHES = 2
_SKETCH_STEPS = 20_000
_FIRST_STEPS, _LATER_STEPS = 2_000_000, 400_000  # for the student's own version, and any other
_CHUNK = 200  # edits in one request
# How far an edit moves in the order, as if this were added to its cost.
_AS_THE_REFERENCE, _NEARER, _USELESS = -3.0, -1.5, 2.5


class Rehearsal:
    def __init__(self, suite: SuiteRunner, solutions: Solutions, run: SuiteRun) -> None:
        self._suite, self._solutions, self._files = suite, solutions, run.files
        cases = (case for cases in run.cases.values() for case in cases)
        self._sketches = {case.name: case.recording.sketch for case in cases if not case.passed}

    def reorder(self, version: Version) -> None:
        """Sort its edits, and note what each did. No other process may be running."""
        tests = (probe.test for probe in (*version.targets, *version.failing))
        sketches = dict.fromkeys(filter(None, map(self._sketches.get, tests)))
        probes = [Probe(FRESH, tuple(map(Call, lines)), {}, True) for lines in sketches][:_SKETCHES]
        if not (probes and version.edits):
            return
        right = self._solutions.measure(probes, _SKETCH_STEPS, _SKETCH_STEPS * _SKETCHES, None)
        if any(is_crash(run.outcome) for run in right.values()):
            return
        trials = Trials(self._suite.resources, self._files)
        with contextlib.closing(trials), contextlib.suppress(OutOfTime):
            before = self._try(trials, version, version.edits, probes)
            wanted = [run.outcome for run in right.values()]
            if before and list(before) != wanted:
                moves = {one: _move(before, one, wanted) for one in {*version.rehearsed.values()}}
                version.useless = {outcomes for outcomes in moves if moves[outcomes] > 0}
                version.edits.sort(
                    key=lambda e: e.cost + moves.get(version.rehearsed.get(e, ()), 0)
                )

    def _try(
        self, trials: Trials, version: Version, edits: list[Candidate], probes: list[Probe]
    ) -> tuple[str, ...]:
        """Returns the outcomes without an edit."""
        program, most = version.program, _LATER_STEPS if version.path else _FIRST_STEPS
        runs = trials.measure(program, probes, [_SKETCH_STEPS] * len(probes), most, looks=False)
        if len(runs) < len(probes):
            return ()
        limits = [2000 + 4 * run.steps * (run.outcome != OUT_OF_STEPS) for run in runs]
        while edits and trials.steps < most:
            results = trials.try_edits(program, edits[:_CHUNK], probes, limits, most - trials.steps)
            for edit, found in zip(edits, results, strict=False):
                version.rehearsed[edit] = tuple(run.outcome for run in found)
            edits = edits[len(results) :]
        return tuple(run.outcome for run in runs)


def _move(before: Sequence[str], after: Sequence[str], wanted: Sequence[str]) -> float:
    """Without a reference, nothing is `wanted`."""
    if after[0] == before[0] or (is_crash(after[0]) and not is_crash(before[0])):
        return _USELESS
    if list(after) == wanted:
        return _AS_THE_REFERENCE
    old, new = (sum(map(likeness, wanted, outcomes)) for outcomes in (before, after))
    return _NEARER if new > old else 0
