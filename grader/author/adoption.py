"""What adopting a folder comes to, and what every new exercise must meet."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from grader.author.examples.missing import Missed
from grader.author.suites.comparing import Comparison
from grader.base.errors import GraderError
from grader.course.exercise import Exercise
from grader.grading.grader import Grader
from grader.judge.session.messages import Check, JobResult, earned
from grader.judge.session.options import Options
from grader.scores.result import Points, rounded
from grader.text import listed


@dataclass(frozen=True)
class Adoption:
    exercise: Exercise
    checks: tuple[Check, ...]
    points: Points  # the solution's, which extra credit can take past the maximum
    left_out: dict[str, str]  # by test: why, and how to rewrite it
    comparison: Comparison
    for_tests: list[str]  # the modules that stay with the tests
    deselected: tuple[str, ...]  # the tests that settings or commands leave out
    notes: tuple[str, ...]  # on the handout, and on Classroom's files
    examples: Path | None = None  # the file from which the tests were made, if they were
    missed: Missed | None = None  # by those examples


@contextlib.contextmanager
def adopting_grader(exercise: Exercise) -> Iterator[Grader]:
    """The exercise is removed after an error, so no message may send the reader to it."""
    try:
        with Grader(exercise, Options(sandbox="preferred", adopting=True)) as grader:
            yield grader
    except GraderError as fault:
        text = str(fault).replace(str(exercise.folder / "checks" / "x")[:-1], "")
        is_complete = "nothing was made" in text
        advice = "\nSo nothing was made. docs/ordinary-tests.md lists what a test can do here."
        raise GraderError(text if is_complete else text + advice) from fault


def total_earned(checks: Sequence[Check], outcome: JobResult) -> Points:
    return rounded(sum((earned(c, outcome.verdicts[c.id]) for c in checks), Fraction(0)))


def require_points(points: Sequence[Fraction], left_out: dict[str, str]) -> None:
    if not any(points):
        reasons = "".join(f"\n{test}: {why}" for test, why in left_out.items())
        raise GraderError(f"No test with points is left, so nothing was made.{reasons}")


def require_fairness(comparison: Comparison, submit: Sequence[str]) -> None:
    if given_away := [f.text for f in comparison.findings if f.gives_points_away]:
        raise GraderError(
            "Nonsense would earn points, so nothing was made.\n" + "\n".join(given_away[:10]) + "\n"
            "Such a test reaches the solution in a way that the grader cannot follow. Have it "
            "import the student's file by its name, or name that file with --submit."
        )
    if not comparison.notices_anything:
        raise GraderError(
            f"The tests pass whatever {listed(submit)} holds, so nothing was made. If "
            "students hand in another file, name it with --submit FILE."
        )
