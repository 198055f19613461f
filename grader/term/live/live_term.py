"""A running term. It notices what commands and editors change in its folder."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from grader.base.due_dates import named_zone
from grader.base.errors import UserError
from grader.base.text import listed
from grader.classroom.open_command import OpenRequest, open_exercise
from grader.classroom.origins import course_of
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.settings import FILE, Settings, load_settings
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import read_rosters
from grader.record.record import Record, is_out, outs_in
from grader.record.term_record import TermRecord
from grader.sandbox.limits import SandboxMode
from grader.term.live.directory import Directory
from grader.term.live.exercises import LiveExercise, stamps_of
from grader.term.term import open_term, term_settings

log = logging.getLogger(__name__)


def enter_term(term: Path, course: Path | None) -> Path | None:
    """Go to the folder of the term's course.toml, as commands need. Return the term's course."""
    try:
        with open_term(term) as records:
            found = term_settings([term], records, course).path
            courses = [folder for record in records if (folder := course_of(record))]
    except UserError:  # the site starts all the same, and shows staff what is wrong
        files = (folder / FILE for folder in (course, term, Path()) if folder)
        found, courses = next(filter(Path.is_file, files), None), []
    os.chdir(found.resolve().parent if found else term)
    known = [*reversed(courses), Path.cwd(), term]
    return course or next((folder for folder in known if (folder / "solutions").is_dir()), None)


def _checked_settings(course: Path | None) -> Settings:
    if (settings := load_settings(course)).timezone:
        named_zone(settings.timezone)
    return settings


class LiveTerm:
    """Any thread may read its attributes. `refresh` replaces them, and changes none in place."""

    def __init__(self, folder: Path, course: Path | None, sandbox: SandboxMode, owner: str) -> None:
        self.folder, self.course, self.sandbox, self._owner = folder, course, sandbox, owner
        self.settings = _checked_settings(course)
        self.roster: tuple[ClassMember, ...] = ()
        self.exercises: dict[str, LiveExercise] = {}  # by name of OUT, in order of due date
        self.problems: dict[str, str] = {}  # for staff, by name of OUT. "" is the term itself
        self._stamps: dict[Path, int] = {}
        self._failed: dict[str, dict[Path, int]] = {}
        self._lock = threading.Lock()
        self._turns: dict[str, threading.Lock] = {}
        self.directory = Directory(self.settings.site, (), (), owner)
        self.refresh()

    @property
    def title(self) -> str:
        return self.settings.site.title or self.folder.name

    @property
    def settings_file(self) -> Path:
        return self.settings.path or Path(FILE)

    def record(self) -> "closing[TermRecord]":
        return closing(TermRecord(self.folder, check=False))

    @contextmanager
    def turn(self, name: str, wait: float = 20) -> Iterator[bool]:
        """Wait until no other thread is changing that OUT, and say whether its turn came.

        The OUT's own lock does not wait, so without this the site would refuse itself.
        """
        lock = self._turns.setdefault(name, threading.Lock())
        has_come = lock.acquire(timeout=wait)
        try:
            yield has_come
        finally:
            if has_come:
                lock.release()

    def change(self, request: OpenRequest) -> list[str]:
        """Do `open_exercise` in that OUT's turn, so that the next page shows the change."""
        with self.turn(request.out.name):
            lines = open_exercise(request)
        self.refresh()
        return lines

    def available(self) -> list[Exercise]:
        """The exercises that the term lacks: its own course's, and then the bundled ones."""
        used = {one.exercise.name for one in self.exercises.values()}
        found: dict[str, Exercise] = {}
        for course in dict.fromkeys([self.course, None]):
            for exercise in Course.open(course).exercises():
                found.setdefault(exercise.name, exercise)
        return [exercise for name, exercise in found.items() if name not in used]

    def new_out(self, exercise: str) -> Path:
        """A folder for the exercise that holds nothing else."""
        folders = (self.folder / (f"{exercise}-{n}" if n > 1 else exercise) for n in range(1, 999))
        return next(
            folder
            for folder in folders
            if folder.name not in self.exercises.keys() | self.problems.keys()
            and (is_out(folder) or not (folder.is_file() or any(folder.glob("[!.]*"))))
        )

    def refresh(self) -> None:
        with self._lock:
            problems: dict[str, str] = {}
            has_news = self._read_settings(problems)
            found = [live for out in outs_in(self.folder) if (live := self._read(out, problems))]
            found.sort(key=lambda one: (not one.rules.deadline, one.rules.deadline, one.name))
            lists = [(one.name, one.class_list) for one in found]
            if has_news or lists != [(n, one.class_list) for n, one in self.exercises.items()]:
                self.directory = Directory(self.settings.site, self.roster, found, self._owner)
            for problem in set(problems.values()) - set(self.problems.values()):
                log.warning("%s", problem)
            self.exercises, self.problems = {one.name: one for one in found}, problems

    def _read_settings(self, problems: dict[str, str]) -> bool:
        """After a bad edit, the settings and the roster stay as they were."""
        files = [self.settings_file, *map(Path, self.settings.rosters)]
        if (stamps := stamps_of(files)) == self._stamps:
            problems |= {"": self.problems[""]} if "" in self.problems else {}
            return False
        self._stamps = stamps
        try:
            self.settings = _checked_settings(self.course)
            lost = [name for name in self.settings.rosters if not Path(name).is_file()]
            if lost:
                raise UserError(f"course.toml names a roster that is not there: {listed(lost)}.")
            self.roster = read_rosters(map(Path, self.settings.rosters)).students
        except (UserError, OSError) as error:
            problems[""] = str(error)
        return True

    def _read(self, out: Path, problems: dict[str, str]) -> LiveExercise | None:
        known, watched = self.exercises.get(out.name), [*out.glob("*.sqlite3"), self.settings_file]
        if self._failed.get(out.name) == (stamps := stamps_of(watched)):
            problems |= {n: text for n, text in self.problems.items() if n == out.name}
            return known
        try:
            if known:
                with known.record() as record:
                    if known.is_current(record):
                        return known
                    return LiveExercise.read(record, self.course, self.sandbox)
            if opened := Record.open_if_used(out):
                with closing(opened):
                    return LiveExercise.read(opened, self.course, self.sandbox)
        except (UserError, OSError) as error:  # hand-ins go on under the rules as they were
            problems[out.name] = str(error)
        if not known:  # it is not read again until it changes, since that takes long
            self._failed[out.name] = stamps
        return known
