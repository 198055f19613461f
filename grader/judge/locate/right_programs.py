"""What the search knows of the right solutions. A judge prepares it once."""

import contextlib
from collections.abc import Sequence
from functools import cached_property

from grader.judge.api.recording import Call, Expectation
from grader.judge.api.suite import SuiteRunner
from grader.judge.locate.edits.vocabulary import CourseWords
from grader.judge.locate.examples import Example
from grader.judge.locate.live import trials_for
from grader.judge.locate.probes import FRESH, Probe, read_replies
from grader.judge.locate.program import Program
from grader.judge.locate.trials import Measured

_AGREEING = 3  # solutions that are asked about a new call
_CALL_STEPS = 20_000
_MOST_KEPT = 5000


class Solutions:
    """Each runs in a process of its own, so close any other first."""

    def __init__(self, suite: SuiteRunner) -> None:
        self._suite, self._exercise = suite, suite.resources.exercise
        self._answers: dict[tuple[Call, ...], str] = {}  # empty where they do not agree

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

    def measure(
        self, probes: Sequence[Probe], limit: int, total: int, number: int = 0
    ) -> dict[Probe, Measured]:
        if not (probes and self.files):
            return {}
        files = self.files[number]
        program = Program({name: data for name, data in files.items() if name.endswith(".py")})
        with contextlib.closing(trials_for(probes[0], self._suite, files)) as trials:
            runs = trials.measure(program, probes, [limit] * len(probes), total, looks=False)
        return dict(zip(probes, runs, strict=False))

    def knows(self, examples: Sequence[Example]) -> bool:
        return all(example.calls in self._answers for example in examples)

    def probes(self, examples: Sequence[Example]) -> list[Probe]:
        """One for each example to which the solutions give the same answer."""
        if len(self._answers) > _MOST_KEPT:
            self._answers.clear()
        new = [Probe(FRESH, e.calls, {}, False) for e in examples if e.calls not in self._answers]
        numbers = range(min(len(self.files), _AGREEING))
        runs = [self.measure(new, _CALL_STEPS, len(new) * _CALL_STEPS, n) for n in numbers]
        for probe in new:
            outcomes = {found[probe].outcome if probe in found else "" for found in runs}
            self._answers[probe.calls] = outcomes.pop() if len(outcomes) == 1 else ""
        probes = []
        for example in examples:
            calls = example.calls
            replies = read_replies(self._answers[calls], len(calls))
            if replies and "value" in replies[-1]:
                expected = {len(calls) - 1: Expectation(replies[-1]["value"], example.same)}
                probes.append(Probe(FRESH, calls, expected, False))
        return probes
