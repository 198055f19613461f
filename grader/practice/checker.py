"""Running the public checks and the style check on a student's work, as grading would."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import msgspec

from grader.base.errors import GraderError, Refused
from grader.base.files import read_tree
from grader.course.exercise import Exercise
from grader.grading.grader import Grader
from grader.grading.scoring import ungraded
from grader.grading.style import style_findings
from grader.judge.session.options import Options
from grader.practice.folder import StudentFolder
from grader.practice.hints import Help, ask_for_help, help_given
from grader.scores.adjustments import apply_policy, style_percent
from grader.scores.result import Cause, CheckResult, Person, Points, Result, exact, rounded
from grader.scores.rules import Rules, StylePolicy

PRACTICE = Options(practice=True, sandbox="preferred", locate=False)


@dataclass(frozen=True)
class PracticeResult:
    """How far the work has come. `result` covers the public checks only."""

    result: Result
    total_points: Points
    style: StylePolicy

    @property
    def passed(self) -> bool:
        return not self.result.problem and all(c.status == "passed" for c in self.result.checks)

    @property
    def next(self) -> CheckResult | None:
        """The one check to work on. Authors put causes before their effects."""
        return next((c for c in self.result.checks if c.status not in ("passed", "not_run")), None)

    @property
    def cause(self) -> Cause | None:
        """The cause of the check to work on."""
        return next((c for c in self.result.causes if self.next and self.next.id in c.checks), None)

    @property
    def can_locate(self) -> bool:
        """Whether the next check is of a kind for which a line could still be found."""
        return bool(self.cause and self.cause.kind in ("error", "none", "unexplained"))

    @property
    def unchecked_points(self) -> Points:
        checked = self.result.max_points if self.result.checks else 0
        return rounded(exact(self.total_points) - exact(checked))

    @property
    def style_percent(self) -> Points:
        return rounded(style_percent(len(self.result.style), self.style))

    def to_json(self) -> bytes:
        return msgspec.json.encode(
            msgspec.to_builtins(self.result.for_student())
            | {
                "passed": self.passed,
                "next": self.next and self.next.id,
                "total_points": self.total_points,
                "unchecked_points": self.unchecked_points,
                "style_percent": self.style_percent,
            }
        )


class Checker:
    """Checks one student's folder any number of times, with the same judge process."""

    def __init__(self, student_folder: StudentFolder) -> None:
        self.student_folder = student_folder
        self._grader: Grader | None = None
        self._suite: object = None

    def warm_up(self) -> Grader:
        """Start a judge, unless there is one that has read today's checks and given code."""
        exercise = self.student_folder.exercise()
        suite = _suite(exercise)
        grader = self._grader
        if grader is None or suite != self._suite:
            self.close()
            self._grader = grader = Grader(exercise, PRACTICE, jobs=1)
            self._suite = suite
        grader.pool.start(1)
        return grader

    def check(self, locate: bool = False) -> PracticeResult:
        """With `locate`, also search for the line that is wrong."""
        grader, policy = self.warm_up(), self.student_folder.style_policy()
        exercise, person = grader.exercise, Person("")
        try:
            submission = self.student_folder.submission(exercise)
        except Refused as refusal:
            refused = ungraded(exercise, person, reason=str(refusal))
            return PracticeResult(refused, exercise.max_points, policy)
        with ThreadPoolExecutor(1) as thread:
            style = thread.submit(style_findings, exercise, [submission])
            result = grader.grade(submission, person, locate=locate)
        if result.status == "grader_error":
            raise GraderError(
                "The checks could not be run. If you have changed or removed anything in "
                f"`checks`, copy it from the starter again.\n{result.attention}"
            )
        result = apply_policy(result, style.result()[0], Rules(style=policy))
        return PracticeResult(result, exercise.max_points, policy)

    def with_help(self, practice: PracticeResult, ask: bool = False) -> tuple[PracticeResult, Help]:
        """The help on the next check, one step further with `ask`. The last step checks again."""
        if practice.next is None:
            return practice, Help()
        step = ask_for_help if ask else help_given
        help = step(self.student_folder.folder, practice.result.exercise, practice.next)
        return self.check(locate=True) if help.line and practice.can_locate else practice, help

    def close(self) -> None:
        """Stop the judge, from any thread and even in mid-check. `check` starts another."""
        grader, self._grader = self._grader, None
        if grader:
            grader.close()


def checking(student_folder: StudentFolder) -> "contextlib.closing[Checker]":
    return contextlib.closing(Checker(student_folder))


def _suite(exercise: Exercise) -> object:
    return read_tree(exercise.folder / "checks"), exercise.given
