"""One OUT of a running term: its exercise and class, as they were when it was last looked at."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.classroom.grading import grade_key
from grader.classroom.open_command import OpenRequest
from grader.classroom.opening import Opening, last_options, opening_of
from grader.classroom.origins import Origins, origins_of
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.settings import FILE, find_settings
from grader.judge.session.options import Options
from grader.lms.roster.member import ClassMember
from grader.record.attempt_queue import AttemptQueue
from grader.record.record import Record
from grader.sandbox.limits import SandboxMode
from grader.scores.rules import Rules


@dataclass(frozen=True)
class LiveExercise:
    out: Path
    origins: Origins
    options: Options
    opening: Opening
    rules: Rules
    students: list[ClassMember]
    class_list: int  # its version
    stamps: dict[Path, int]  # of the files that all this was read from

    @classmethod
    def read(cls, record: Record, course: Path | None, sandbox: SandboxMode) -> "LiveExercise":
        AttemptQueue(record)  # makes its table now, and not in a request
        origins, rules = (
            origins_of(record, course_with(course, record.blank.exercise)),
            record.rules,
        )
        settings = origins.settings.path or find_settings(None) or Path(FILE)
        lists = [*rules.rosters, *origins.settings.rosters, rules.groups]
        files = [settings, *map(Path, filter(None, lists)), *_sources(origins.exercise.folder)]
        return cls(
            *(record.out, origins, last_options(record, sandbox), opening_of(record), rules),
            *(record.students(), record.class_list_version(), stamps_of(files)),
        )

    @property
    def name(self) -> str:
        """That of the folder, since a term may hold one exercise twice."""
        return self.out.name

    @property
    def exercise(self) -> Exercise:
        return self.origins.exercise

    @property
    def title(self) -> str:
        return self.exercise.manifest.title

    @property
    def is_released(self) -> bool:
        return self.opening.state != "hidden"

    @property
    def has_older_rules(self) -> bool:
        """Whether course.toml has another late policy or rubric than the scores were given by."""
        settings, scored_by = self.origins.settings, (self.rules.late, self.rules.rubric)
        return bool(settings.path) and scored_by != (settings.late, self.exercise.rubric)

    @property
    def attempts_per_day(self) -> int | None:
        own = self.opening.attempts_per_day
        return (self.origins.settings.robot.attempts_per_day if own is None else own) or None

    @property
    def open_request(self) -> OpenRequest:
        """`grader open` for this OUT, with no flags."""
        return OpenRequest(exercise=self.exercise.name, course=self.origins.course, out=self.out)

    @cached_property
    def key(self) -> str:
        return grade_key(self.exercise, self.options)

    def record(self) -> "closing[Record]":
        return Record.reopen(self.out)

    def is_current(self, record: Record) -> bool:
        stored = (last_options(record, self.options.sandbox), opening_of(record), record.rules)
        return (
            stored == (self.options, self.opening, self.rules)
            and record.class_list_version() == self.class_list
            and stamps_of(list(self.stamps)) == self.stamps
        )


def course_with(course: Path | None, exercise: str) -> Path | None:
    """`course`, if it has the exercise. A term may take others from the bundled course."""
    return course if course and exercise in Course(course).exercise_names() else None


def stamps_of(files: list[Path]) -> dict[Path, int]:
    """They change whenever a file is written, made or deleted."""
    stamps = {}
    for file in files:
        try:
            stamps[file] = file.stat().st_mtime_ns
        except OSError:
            stamps[file] = 0
    return stamps


def _sources(folder: Path) -> list[Path]:
    return [folder, *(path for path in folder.rglob("*") if "__pycache__" not in path.parts)]
