"""Where a term's course.toml is, and which course each of its exercises comes from."""

from pathlib import Path

from grader.base.errors import UserError
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.overrides import Overrides
from grader.course.settings import FILE, Settings, read_settings, templates_folder
from grader.record.record import Record
from grader.record.term import Term


def settings_path(term: Term, course: Path | None = None) -> Path | None:
    """A term keeps to the file that it has used, unless `course` has one."""
    last = term.facts.path("_settings")
    courses = [course] if course else [one.facts.path("course") for one in reversed(term.records())]
    usual = [folder / FILE for folder in (*courses, Path()) if folder]
    places = (
        [*usual, last]
        if term.is_lone
        else [course and course / FILE, last, term.folder / FILE, *usual]
    )
    return next((path for path in places if path and path.is_file()), None)


def settings_of(term: Term, course: Path | None = None) -> Settings:
    path = settings_path(term, course)
    return read_settings(path) if path else Settings()


def templates_of(record: Record, course: Path | None = None) -> Path | None:
    return templates_folder(
        course or record.facts.path("course"), record.term.facts.path("_settings")
    )


def course_of(record: Record) -> Path | None:
    """None for the bundled course."""
    course = record.facts.path("course")
    if course and not (course / "solutions").is_dir():
        raise UserError(
            f"{record.out} was graded with the course {course}, which is no longer there. "
            "Say where it is now, with --course DIR."
        )
    return course


def exercise_of(record: Record, course: Path | None = None) -> Exercise:
    """With the changes that course.toml makes to it."""
    exercise = Course.open(course or course_of(record)).exercise(record.blank.exercise)
    return exercise.overridden(record.facts.get("overrides", Overrides, Overrides()))


def course_with(course: Path | None, exercise: str) -> Path | None:
    """`course`, if it has the exercise. A term may take others from the bundled course."""
    return course if course and exercise in Course(course).exercise_names() else None
