"""A term as a program that runs for days sees it. It notices what commands and editors change."""

import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.base.due_dates import named_zone
from grader.base.errors import UserError
from grader.classroom.directory import Directory
from grader.classroom.exercise_state import Opening, State, last_options, opening_of
from grader.classroom.grading import grade_key
from grader.classroom.lti.course import identities, registration_of, tied_course
from grader.classroom.rules.changing import settings_file
from grader.classroom.rules.sources import exercise_of, templates_of
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.overrides import Overrides
from grader.course.settings import Settings, read_settings
from grader.judge.session.options import Options
from grader.lms.lti.values import LmsCourse
from grader.lms.roster.member import ClassMember
from grader.record.attempts import Way
from grader.record.opening import is_out
from grader.record.record import Record
from grader.record.term import Term
from grader.sandbox.limits import SandboxMode
from grader.scores.rules import Rules

Stamps = dict[Path, int]


@dataclass(frozen=True)
class CurrentExercise:
    id: int
    name: str  # that of its OUT, since a term may hold one exercise twice
    out: Path
    exercise: Exercise
    options: Options
    opening: Opening
    rules: Rules
    students: list[ClassMember]
    templates: Path | None
    limits: dict[Way, int | None]  # attempts a day
    source: tuple[Path | None, Overrides]  # with `stamps`: what the exercise was read from
    stamps: Stamps

    @property
    def title(self) -> str:
        return self.exercise.manifest.title

    @property
    def state(self) -> State:
        """For the class, now."""
        return self.opening.at(self.rules, time.time())

    @property
    def is_released(self) -> bool:
        return self.state != "hidden"

    @cached_property
    def by_key(self) -> dict[int, ClassMember]:
        return {student.key: student for student in self.students}

    @cached_property
    def key(self) -> str:
        return grade_key(self.exercise, self.options)


class CurrentTerm:
    """Any thread may read its attributes. `refresh` replaces them, and changes none in place."""

    def __init__(self, term: Term, sandbox: SandboxMode, course: Path | None = None) -> None:
        self._term, self._lock = Term(term.path), threading.Lock()
        self.path, self.folder, self.sandbox, self.course = term.path, term.folder, sandbox, course
        self.settings, self.settings_file = Settings(), settings_file(term)
        self.people: list[ClassMember] = []
        self.exercises: dict[str, CurrentExercise] = {}  # by name of OUT, in order of due date
        self.problems: dict[str, str] = {}  # for staff, by name of OUT. "" is the term itself
        self.lms_course: LmsCourse | None = None  # if it is tied to one that is registered
        self.version = -1
        self._stamps: Stamps = {}
        self.refresh()

    def close(self) -> None:
        self._term.close()

    @property
    def title(self) -> str:
        return self.settings.site.title or self.folder.name

    def available(self) -> list[Exercise]:
        """The exercises that the term lacks: its own course's, and then the bundled ones."""
        used = {one.exercise.name for one in self.exercises.values()}
        found: dict[str, Exercise] = {}
        for course in dict.fromkeys([self.own_course, None]):
            for exercise in Course.open(course).exercises():
                found.setdefault(exercise.name, exercise)
        return [exercise for name, exercise in found.items() if name not in used]

    @property
    def own_course(self) -> Path | None:
        known = [one.source[0] for one in reversed(self.exercises.values())]
        folders = [self.course, *known, self.settings_file.resolve().parent, self.folder]
        return next((one for one in folders if one and (one / "solutions").is_dir()), None)

    def new_out(self, exercise: str) -> Path:
        """A folder for the exercise that holds nothing else. It may have been in it before."""
        for number in range(1, 1000):
            out = self.folder / (f"{exercise}-{number}" if number > 1 else exercise)
            if record := self._term.record_named(out.name):
                if record.is_removed and record.blank.exercise == exercise:
                    return out
            elif not (is_out(out) or out.is_file() or any(out.glob("[!.]*"))):
                return out
        raise UserError(f"The term has too many folders called {exercise}.")

    def refresh(self, files_too: bool = False) -> None:
        """Follow the record. With `files_too`, also follow edits of exercises and settings."""
        with self._lock:
            version = self._term.version
            if version == self.version and not (files_too and self._has_edits()):
                return
            problems: dict[str, str] = {}
            self._read_settings(problems)
            found = [
                one for record in self._term.records() if (one := self._read(record, problems))
            ]
            self.people = self._term.people()
            tied = tied_course(self._term)
            self.lms_course = lms = tied if tied and registration_of(tied, self.settings) else None
            staff = identities(self._term, lms).staff() if lms else ()
            self.directory = Directory(self.settings.site, self.people, staff)
            self.exercises, self.problems = {one.name: one for one in found}, problems
            self.version = version

    def _has_edits(self) -> bool:
        own = (one.stamps for one in self.exercises.values())
        is_edited = any(stamps_of(list(stamps)) != stamps for stamps in (self._stamps, *own))
        is_new = settings_file(self._term) != self.settings_file
        return is_edited or is_new or bool(self.problems.keys() - {""})

    def _read_settings(self, problems: dict[str, str]) -> None:
        """After a bad edit, the settings stay as they were."""
        self.settings_file = path = settings_file(self._term)
        self._stamps = stamps_of([path])
        try:
            settings = read_settings(path) if path.is_file() else Settings()
            if settings.timezone:
                named_zone(settings.timezone)
            self.settings = settings
        except UserError as error:
            problems[""] = str(error)

    def _read(self, record: Record, problems: dict[str, str]) -> CurrentExercise | None:
        known, facts = self.exercises.get(record.name), record.facts
        source = facts.path("course"), facts.get("overrides", Overrides, Overrides())
        exercise, stamps = (known.exercise, known.stamps) if known else (None, {})
        try:
            if not (known and known.source == source and stamps_of(list(stamps)) == stamps):
                exercise = exercise_of(record)
                files = (p for p in exercise.folder.rglob("*") if "__pycache__" not in p.parts)
                stamps = stamps_of([exercise.folder, *files])
        except (UserError, OSError) as error:  # hand-ins go on, with the exercise as it was
            problems[record.name] = str(error)
        if exercise is None:
            return None
        opening, usual = opening_of(record), self.settings.robot.attempts_per_day
        limits: dict[Way, int | None] = {
            "site": (usual if opening.attempts_per_day is None else opening.attempts_per_day)
            or None,
            "inbox": facts.get("inbox limit", int, 0) or None,
        }
        return CurrentExercise(
            *(record.id, record.name, record.out, exercise, last_options(record, self.sandbox)),
            opening=opening,
            rules=record.rules,
            students=record.students(),
            templates=templates_of(record),
            limits=limits,
            source=source,
            stamps=stamps,
        )


def stamps_of(files: list[Path]) -> Stamps:
    """They change whenever a file is written, made or deleted."""
    stamps = {}
    for file in files:
        try:
            stamps[file] = file.stat().st_mtime_ns
        except OSError:
            stamps[file] = 0
    return stamps
