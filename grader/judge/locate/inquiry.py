"""Gathering evidence on why a submission's checks failed. It never changes a verdict."""

import ast
import contextlib
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct

from grader.course.exercise import Exercise
from grader.course.mistakes import Mistake, load_mistakes, make_mistake
from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.locate.edits.vocabulary import CourseWords
from grader.judge.locate.probes import Probe
from grader.judge.locate.program import Line, Program
from grader.judge.locate.repair import Repairer
from grader.judge.locate.trials import Measured, OutOfTime, Trials
from grader.judge.session.explain import tidy
from grader.judge.session.messages import (
    LAST_CALL,
    CompareJob,
    Evidence,
    EvidenceJob,
    Repair,
    Verdict,
    Walk,
    WalkJob,
    for_sending,
)
from grader.sandbox.inside.trials import OUT_OF_STEPS
from grader.sandbox.process import Stopped, Text
from grader.scores.result import Step
from grader.text import one_line, shorten

MAX_WALK_STEPS = 12
_GLANCE_STEPS = 2000  # enough to see which functions a call runs
_NEARLY_ALL = 0.9  # a second bug may change a few of a mistake's wrong answers
_COMPARE_STEPS = 100_000


class _FunctionRun(Struct, array_like=True):
    file: str
    function: str
    lines: list[int]
    result: int  # a hash
    depth: int
    last_line: int


class _Steps(Struct):
    steps: Annotated[list[tuple[int, Text]], Meta(max_length=500)]


class Inquiry:
    def __init__(self, suite: SuiteRunner, run: SuiteRun, course: "CourseCache") -> None:
        self._suite, self._run, self._course = suite, run, course
        self._code = run.session.explain.code
        self._program = Program(_own_files(run))
        self._repaired: Program | None = None
        self._shown = {  # the call that the report shows for each failed check
            check: Probe(check, tuple(case.recording.calls), {}, failed=True)
            for check, cases in run.cases.items()
            for case in [case for case in cases if not case.passed][:1]
            if case.recording.calls and run.verdicts[check].status != "not_implemented"
        }

    def evidence(self, job: EvidenceJob) -> Evidence:
        checks = {c.id for c in self._suite.checks if not (job.public_only and c.hidden)}
        self._shown = {check: probe for check, probe in self._shown.items() if check in checks}
        repairs: list[Repair] = []
        verdicts: dict[str, Verdict] = {}
        if job.locate and self._program.files:
            with self._trials() as trials:
                repairer = Repairer(
                    self._suite,
                    self._run,
                    self._program,
                    self._course.words,
                    trials,
                    checks,
                    job.thorough,
                    job.explained,
                )
                repairs, verdicts = repairer.find()
                self._repaired = repairer.repaired
        fixed = {check for repair in repairs for check in repair.checks}
        left = [probe for check, probe in self._shown.items() if check not in fixed]
        functions = {
            check: frozenset(f.name for line in run.lines if (f := self._code.function_at(*line)))
            for check, run in self._measure(self._program, left, _GLANCE_STEPS).items()
        }
        return Evidence(tuple(repairs), for_sending(verdicts), functions)

    def includes(self, mistake: str) -> bool:
        """Whether the student gives the mistake's wrong answers, in every check that it fails.

        A check that stops at its first wrong answer may have stopped at one from another bug.
        """
        own = self._run.verdicts
        return all(
            len(answers) < 2 or len(answers & own[check].answers) >= _NEARLY_ALL * len(answers)
            for check, answers in self._course.wrong_answers(mistake, self._suite).items()
        )

    def same_answers(self, job: CompareJob) -> dict[str, str]:
        """For each check, a known mistake that gives the same wrong answer to its failing call."""
        probes = [self._shown[check] for check in job.checks if check in self._shown]
        found = {}
        own = self._measure(self._program, probes, _COMPARE_STEPS)
        for mistake in job.mistakes:
            theirs = self._measure(self._course.mistake(mistake), probes, _COMPARE_STEPS)
            for check in own.keys() & theirs.keys():
                if own[check].outcome == theirs[check].outcome != OUT_OF_STEPS:
                    found[check] = mistake
        return found

    def walks(self, job: WalkJob) -> dict[str, Walk]:
        """These are shown, so they come from a process that has seen only the student's code."""
        places = {check: place for check, place in job.places.items() if check in self._shown}
        edited: dict[str, list[_FunctionRun]] = {}
        if self._repaired:
            with self._trials() as trials:
                for check, place in places.items():
                    edited[check] = self._runs(trials, self._repaired, check, place)
        walks = {}
        with self._trials() as trials:
            for check, place in places.items():
                runs = self._runs(trials, self._program, check, place)
                if (number := self._choose(runs, edited.get(check, []), place)) is None:
                    continue
                run, last = runs[number], self._choose(runs, [], ("", LAST_CALL))
                steps = self._follow(trials, check, number)
                # With no line to go by, show too how the answer came from what that run left.
                if not place[1] and last and last > number and runs[last].file == run.file:
                    steps += self._follow(trials, check, last)
                walks[check] = Walk(run.file, _shortened(steps, place[1]), run.last_line)
        return walks

    def _follow(self, trials: Trials, check: str, number: int) -> list[tuple[int, str]]:
        data = {"calls": self._shown[check].calls, "run": number}
        return trials.ask("walks", "follow", self._program, data, _Steps, seconds=2).steps

    def _runs(
        self, trials: Trials, program: Program, check: str, place: Line
    ) -> list[_FunctionRun]:
        function = self._code.function_at(*place)
        data = {"calls": self._shown[check].calls, "function": function and function.node.name}
        runs = trials.ask("walks", "runs", program, data, list[_FunctionRun], seconds=2)
        return runs if all(run.file in program.files for run in runs) else []

    def _choose(
        self, runs: list[_FunctionRun], edited: list[_FunctionRun], place: Line
    ) -> int | None:
        """The run to show: of the function at `place`, the first that the repair changes."""
        numbers = range(len(runs))
        if place[1] == LAST_CALL:
            return max((n for n in numbers if runs[n].depth == 0), default=None)
        function = self._code.function_at(*place)
        lines = range(function.node.lineno, (function.node.end_lineno or 0) + 1) if function else ()
        own = [n for n in numbers if runs[n].file == place[0] and runs[n].last_line in lines]
        if not own:  # the one that does the most
            return max(reversed(numbers), key=lambda n: len(runs[n].lines), default=None)
        name = runs[own[0]].function
        alike = [n for n in numbers if runs[n].function == name]
        after = dict(
            zip(alike, (run.result for run in edited if run.function == name), strict=False)
        )
        changed = [n for n in own if after.get(n, runs[n].result) != runs[n].result]
        return (changed[:1] or [n for n in own if place[1] in runs[n].lines] or own)[-1]

    def _measure(self, program: Program, probes: list[Probe], limit: int) -> dict[str, Measured]:
        runs: list[Measured] = []
        if probes:
            with self._trials() as trials:
                runs = trials.measure(program, probes, [limit] * len(probes), 4 * _COMPARE_STEPS)
        return {probe.check: run for probe, run in zip(probes, runs, strict=False)}

    @contextlib.contextmanager
    def _trials(self) -> Iterator[Trials]:
        """A new process. If it dies or uses up its time, the block ends with nothing found."""
        trials = Trials(self._suite.resources, self._run.files)
        with contextlib.closing(trials), contextlib.suppress(Stopped, OutOfTime):
            yield trials


class CourseCache:
    """What every inquiry needs of the exercise. A judge prepares it once."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        self._wrong_answers: dict[str, dict[str, frozenset[int]]] = {}

    @cached_property
    def words(self) -> CourseWords:
        return CourseWords(self._exercise)

    def mistake(self, id: str) -> Program:
        exercise = self._exercise
        files = make_mistake(exercise, self._mistakes[id])
        return Program({n: files[n] for n in exercise.solution_files if n.endswith(".py")})

    def wrong_answers(self, id: str, suite: SuiteRunner) -> dict[str, frozenset[int]]:
        """The hashes of a known mistake's wrong answers, by check."""
        if id not in self._wrong_answers:
            skipped = {check.id: Verdict("passed") for check in suite.checks if check.uses_dataset}
            run = suite.run(make_mistake(self._exercise, self._mistakes[id]), known=skipped)
            self._wrong_answers[id] = {check: v.answers for check, v in run.verdicts.items()}
        return self._wrong_answers[id]

    @cached_property
    def _mistakes(self) -> dict[str, Mistake]:
        return {mistake.id: mistake for mistake in load_mistakes(self._exercise).mistake}


def _own_files(run: SuiteRun) -> dict[str, bytes]:
    """The files to hand in, and the student's other modules that those may import."""
    code, exercise = run.session.explain.code, run.session.exercise
    found: dict[str, bytes] = {}
    waiting = list(exercise.solution_files)
    while waiting:
        if (file := waiting.pop(0)) in code.trees and file not in found:
            found[file] = run.files[file]
            imports = (
                n for n in ast.walk(code.trees[file]) if isinstance(n, ast.Import | ast.ImportFrom)
            )
            words = set(re.findall(r"\w+", " ".join(map(ast.unparse, imports))))
            waiting += [n for n in code.trees if words & set(n.removesuffix(".py").split("/"))]
    return found


def _shortened(steps: list[tuple[int, str]], line: int) -> tuple[Step, ...]:
    """Keep the start, the steps up to the first run of `line`, and the end."""
    kept = set(range(len(steps)))
    if len(steps) > MAX_WALK_STEPS:
        focus = next((n for n, step in enumerate(steps) if step[0] == line), 3)
        near = sorted(kept, key=lambda n: min(abs(n - focus + 1), 1.5 * (len(steps) - 1 - n)))
        kept = {0, *near[: MAX_WALK_STEPS - 3]}
    shown = []
    for number, (step_line, text) in enumerate(steps):
        if number in kept:
            shown.append(Step(max(step_line, 1), shorten(one_line(tidy(text)), 150)))
        elif number - 1 in kept:
            shown.append(Step(0, "..."))
    return tuple(shown)
