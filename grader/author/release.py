"""Writing the zip that students download, or the one that Gradescope runs."""

from dataclasses import dataclass
from pathlib import Path

from grader.author.bundle import student_bundle
from grader.author.gradescope import autograder_zip
from grader.author.importers.comparing import compare_again
from grader.author.leaks import answers_given
from grader.author.public_checks import require_public_checks_work
from grader.author.suites.comparing import compare
from grader.author.suites.programs import USUAL_MUTANTS
from grader.base.errors import UserError
from grader.base.files import write_file
from grader.course import Course
from grader.course.exercise import Exercise
from grader.course.settings import load_exercise, load_settings
from grader.grading.grader import Grader
from grader.judge.explain.diagnosis import outdated_warning
from grader.judge.session.options import Options
from grader.scores.hiding import FeedbackRule
from grader.scores.result import Points
from grader.text import plural


@dataclass(frozen=True)
class Released:
    size: int  # in bytes
    points: Points
    answers: list[str]  # the other exercises whose solutions students get with this one
    warnings: list[str]


def release(
    name: str,
    course: Path | None,
    to: Path,
    gradescope: bool,
    feedback: FeedbackRule | None,
    late: bool = False,
) -> Released:
    opened = Course.open(course)
    settings = load_settings(course)
    exercise = load_exercise(course, name, settings)
    if to.suffix.lower() != ".zip":
        raise UserError(f"--to names {to}. Give a name that ends in .zip.")
    if to.resolve().is_relative_to(exercise.folder):
        raise UserError(f"{to} would become part of the exercise. Write it to another folder.")
    if feedback and not gradescope:
        raise UserError("--feedback is for hidden checks, and a bundle has none. Add --gradescope.")
    if late and not gradescope:
        raise UserError(
            "--late is for an autograder, and a bundle grades nobody. Add --gradescope."
        )
    if gradescope:
        data, answers = autograder_zip(exercise, settings, feedback or "later", late), []
    else:
        data = student_bundle(exercise, settings)
        require_public_checks_work(exercise)
        answers = list(dict.fromkeys(answers_given(exercise, opened)))
    warnings = [outdated_warning(exercise) if gradescope else "", _not_accepted(exercise)]
    write_file(to, data)
    return Released(len(data), exercise.max_points, answers, list(filter(None, warnings)))


def _not_accepted(exercise: Exercise) -> str:
    if not exercise.manifest.suite:
        return ""
    with Grader(exercise, Options(sandbox="preferred")) as grader:
        is_imported = exercise.manifest.suite.imported_from
        comparison = (compare_again if is_imported else compare)(grader, USUAL_MUTANTS)
    if not (findings := comparison.open_findings(exercise)):
        return ""
    return (
        f"{exercise.name} differs from {comparison.runner} in {plural(len(findings), 'thing')} "
        "that you have not accepted. Run `grader verify` to see the list."
    )
