"""Grading one upload outside a class: from its path to its score."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import Refused
from grader.course.settings import load_exercise, load_settings
from grader.grading.grader import Grader, Progress
from grader.grading.scoring import ungraded
from grader.grading.style import style_findings
from grader.intake.submission import prepare
from grader.intake.upload import read_upload
from grader.judge.explain.diagnosis import outdated_warning
from grader.judge.session.options import Options
from grader.scores.adjustments import apply_policy
from grader.scores.result import Failure, Person, Result, StyleFinding
from grader.scores.rules import Rules
from grader.text import one_line


def grade_path(
    name: str,
    course: Path | None,
    path: Path,
    options: Options,
    progress: Progress,
    meanwhile: Callable[[], None],
    warn: Callable[[str], None],
) -> Result:
    """Grade a file, folder or zip on the exercise `name`. `meanwhile` runs as the judge starts."""
    settings = load_settings(course)
    exercise = load_exercise(course, name, settings)
    if outdated := outdated_warning(exercise):
        warn(outdated)
    rules = Rules(style=settings.style, slips=settings.slips)
    person = Person(one_line(path.resolve().name if path.is_dir() else path.stem))
    with Grader(exercise, options, jobs=1) as grader:
        grader.pool.start(1)
        meanwhile()
        return apply_policy(*grade_upload(grader, path, person, progress), rules)


def grade_upload(
    grader: Grader,
    path: Path,
    person: Person,
    progress: Progress | None = None,
) -> tuple[Result, tuple[StyleFinding, ...]]:
    """Before any rule is applied."""
    exercise = grader.exercise
    try:
        submission = prepare(exercise, read_upload(path))
    except Refused as refusal:
        return ungraded(exercise, person, reason=str(refusal), attention=str(refusal)), ()
    [style] = style_findings(exercise, [submission])
    result = grader.grade(submission, person, progress)
    if result.status == "grader_error" and str(exercise.folder) in (result.attention or ""):
        reason = "The exercise's own files need correcting. This work has not been graded yet."
        result = replace(result, problem=Failure(reason))
    return result, style
