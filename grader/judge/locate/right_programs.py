"""What the search knows of the right solutions. A judge prepares it once."""

import ast
import contextlib
from collections.abc import Sequence
from functools import cached_property

from grader.judge.api.answers import Same
from grader.judge.api.recording import Call, Expectation
from grader.judge.api.suite import SuiteRunner
from grader.judge.locate.edits.vocabulary import CourseWords
from grader.judge.locate.examples import Example
from grader.judge.locate.live import trials_for
from grader.judge.locate.probes import FRESH, Probe, read_replies
from grader.judge.locate.program import Program
from grader.judge.locate.trials import Measured, Trials
from grader.judge.session.code import parse

_AGREEING = 3  # solutions that are asked about a new call
_CALL_STEPS = 20_000
_MOST_KEPT, _MOST_RUNS = 5000, 200


class Solutions:
    """Their answers are the same for every student, so they are kept.

    Only one process may run at a time. A method closes the `trials` that it is given if it must.
    """

    def __init__(self, suite: SuiteRunner) -> None:
        self._suite, self._exercise = suite, suite.resources.exercise
        self._probes: dict[tuple[Call, ...], Probe] = {}  # with no expectation where they differ
        self._runs: dict[object, list[Measured]] = {}

    @cached_property
    def words(self) -> CourseWords:
        return CourseWords(self._exercise)

    @cached_property
    def files(self) -> list[dict[str, bytes]]:
        """The reference first. A student's folder has none."""
        exercise = self._exercise
        found = (
            [exercise.reference(), *exercise.correct_solutions().values()]
            if exercise.course
            else []
        )
        return [{n: files[n] for n in exercise.solution_files if n in files} for files in found]

    @cached_property
    def _may_keep_state(self) -> bool:
        """Whether a given file holds more than imports."""
        trees = [
            name.endswith(".py") and parse(data) for name, data in self._exercise.given.items()
        ]
        imports = ast.Import | ast.ImportFrom
        return not all(tree and all(isinstance(n, imports) for n in tree.body) for tree in trees)

    def measure(
        self,
        probes: Sequence[Probe],
        limit: int,
        total: int,
        trials: Trials | None,
        number: int = 0,
    ) -> dict[Probe, Measured]:
        # What given code or a test keeps must not depend on who was graded before.
        if trials and (self._may_keep_state or any(p.test for p in probes)):
            trials.close()
        if not (probes and self.files):
            return {}
        if len(self._runs) > _MOST_RUNS:
            self._runs.clear()
        key = number, limit, total, *((probe.calls, probe.test) for probe in probes)
        if len(self._runs.get(key, ())) < len(probes):
            if trials:
                trials.close()
            files, limits = self.files[number], [limit] * len(probes)
            program = Program({name: data for name, data in files.items() if name.endswith(".py")})
            with contextlib.closing(trials_for(probes[0], self._suite, files)) as own:
                self._runs[key] = own.measure(program, probes, limits, total, looks=False)
        return dict(zip(probes, self._runs[key], strict=False))

    def probes(self, examples: Sequence[Example], trials: Trials | None) -> list[Probe]:
        """One for each example to which the solutions give the same answer."""
        if len(self._probes) > _MOST_KEPT:
            self._probes.clear()
        by_calls = {example.calls: example for example in examples}
        new = [Probe(FRESH, calls, {}, False) for calls in by_calls if calls not in self._probes]
        numbers = range(min(len(self.files), _AGREEING))
        runs = [self.measure(new, _CALL_STEPS, len(new) * _CALL_STEPS, trials, n) for n in numbers]
        for probe in new:
            outcomes = {found[probe].outcome if probe in found else "" for found in runs}
            outcome = outcomes.pop() if len(outcomes) == 1 else ""
            replies = read_replies(outcome, len(probe.calls))
            if replies and "value" in replies[-1]:
                probe.expectations[len(probe.calls) - 1] = Expectation(replies[-1]["value"], None)
                probe.passes(outcome, lambda *_: False)  # it is kept, and most repairs give it
            self._probes[probe.calls] = probe
        kept = ((self._probes[calls], example.same) for calls, example in by_calls.items())
        return [_copy(probe, same) for probe, same in kept if probe.expectations]


def _copy(probe: Probe, same: Same | None) -> Probe:
    expectations = {n: one._replace(same=same) for n, one in probe.expectations.items()}
    return Probe(FRESH, probe.calls, expectations, False, judged={} if same else {**probe.judged})
