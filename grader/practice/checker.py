"""Running the public checks and the style check on a student's work, as grading would."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import msgspec

from grader.errors import GraderError, Refused
from grader.exercise import Exercise
from grader.grading import Grader
from grader.options import Options
from grader.policy import Rules, apply_policy, style_percent
from grader.policy.rules import StylePolicy
from grader.policy.style import style_findings
from grader.practice.workplace import Workplace
from grader.result import CheckResult, Person, Points, Result, exact, rounded
from grader.scoring import ungraded
from grader.storage import read_tree

PRACTICE = Options(practice=True, sandbox="preferred")


@dataclass(frozen=True)
class Standing:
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
    def unchecked_points(self) -> Points:
        checked = self.result.max_points if self.result.checks else 0
        return rounded(exact(self.total_points) - exact(checked))

    @property
    def style_percent(self) -> Points:
        return rounded(style_percent(len(self.result.style), self.style))

    def to_json(self) -> bytes:
        return msgspec.json.encode(
            msgspec.to_builtins(self.result)
            | {
                "passed": self.passed,
                "next": self.next and self.next.id,
                "total_points": self.total_points,
                "unchecked_points": self.unchecked_points,
                "style_percent": self.style_percent,
            }
        )


class Checker:
    """Checks one workplace again and again, with a judge that stays warm in between."""

    def __init__(self, workplace: Workplace) -> None:
        self.workplace = workplace
        self._grader: Grader | None = None
        self._suite: object = None

    def warm_up(self) -> Grader:
        """Start a judge, unless there is one that has read today's checks and given code."""
        exercise = self.workplace.exercise()
        suite = _suite(exercise)
        grader = self._grader
        if grader is None or suite != self._suite:
            self.close()
            self._grader = grader = Grader(exercise, PRACTICE, jobs=1)
            self._suite = suite
        grader.pool.start(1)
        return grader

    def check(self) -> Standing:
        grader, policy = self.warm_up(), self.workplace.style_policy()
        exercise, person = grader.exercise, Person("")
        try:
            submission = self.workplace.submission(exercise)
        except Refused as refusal:
            refused = ungraded(exercise, person, reason=str(refusal))
            return Standing(refused, exercise.max_points, policy)
        with ThreadPoolExecutor(1) as thread:
            style = thread.submit(style_findings, exercise, [submission])
            result = grader.grade(submission, person)
        if result.status == "grader_error":
            raise GraderError(
                "The checks could not be run. If you have changed or removed anything in "
                f"`checks`, copy it from the starter again.\n{result.attention}"
            )
        result = apply_policy(result, style.result()[0], Rules(style=policy))
        return Standing(result, exercise.max_points, policy)

    def close(self) -> None:
        """Stop the judge, from any thread and even in mid-check. `check` starts another."""
        grader, self._grader = self._grader, None
        if grader:
            grader.close()


def checking(workplace: Workplace) -> "contextlib.closing[Checker]":
    return contextlib.closing(Checker(workplace))


def _suite(exercise: Exercise) -> object:
    return read_tree(exercise.folder / "checks"), exercise.given
