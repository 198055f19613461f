"""The course and the settings that a class is graded with. OUT remembers both."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from grader.base.errors import UserError
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.overrides import Overrides
from grader.course.settings import Settings, load_settings, read_settings
from grader.record.record import Record


@dataclass(frozen=True)
class Origins:
    course: Path | None  # None for the bundled one
    settings: Settings
    exercise: Exercise


def find_origins(name: str, course: Path | None, out: Path) -> Origins:
    """For a run on `out`, which need not exist yet. `course` is the flag, if it was given."""
    if record := Record.open_if_used(out):
        with contextlib.closing(record):
            if record.blank.exercise != name:
                known = record.blank.exercise
                raise UserError(f"{out} holds the grades for {known}. Choose another --out folder.")
            return origins_of(record, course)
    return _origins(name, course, load_settings(course), Overrides())


def origins_of(record: Record, course: Path | None = None) -> Origins:
    if course is None and (course := course_of(record)) and not (course / "solutions").is_dir():
        raise UserError(
            f"{record.out} was graded with the course {course}, which is no longer there. "
            "Say where it is now, with --course DIR."
        )
    kept = record.fact("overrides", Overrides, Overrides())
    return _origins(record.blank.exercise, course, settings_of(record, course), kept)


def course_of(record: Record) -> Path | None:
    return _recall(record, "course")


def settings_of(record: Record, course: Path | None) -> Settings:
    """The usual course.toml. If there is none, the one that the last run read."""
    settings, last = load_settings(course), _recall(record, "settings")
    return read_settings(last) if not settings.path and last and last.is_file() else settings


def remember(record: Record, course: Path | None, settings: Settings, exercise: Exercise) -> None:
    _store(record, "course", course)
    record.set_fact("overrides", exercise.overrides)
    if settings.path:
        _store(record, "settings", settings.path)


def _origins(name: str, course: Path | None, settings: Settings, kept: Overrides) -> Origins:
    exercise = Course.open(course).exercise(name)
    exercise = exercise.overridden(settings.overrides(exercise) if settings.path else kept)
    settings.rules(exercise)  # A bad setting is refused before OUT is made.
    return Origins(course, settings, exercise)


def _store(record: Record, fact: str, path: Path | None) -> None:
    """The way from OUT is stored too, for when they are moved or copied together."""
    way = ""
    with contextlib.suppress(ValueError):  # on Windows, there is none to another drive
        way = Path(os.path.relpath(path.resolve(), record.out.resolve())).as_posix() if path else ""
    record.set_fact(fact, str(path.resolve()) if path else "")
    record.set_fact(f"{fact} from here", way)


def _recall(record: Record, fact: str) -> Path | None:
    whole, way = record.fact(fact, str, ""), record.fact(f"{fact} from here", str, "")
    beside = (record.out / way).resolve()
    if way and (beside.is_file() or (beside / "solutions").is_dir()):
        return beside
    return Path(whole) if whole else None
