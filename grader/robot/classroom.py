"""The class list and the rules, kept true to their files while the robot runs."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from grader.errors import UserError
from grader.exercise import Exercise
from grader.lms.roster import Roster, read_rosters
from grader.record import Record
from grader.record.arrivals import Arrivals
from grader.settings import find_settings, load_settings

log = logging.getLogger(__name__)

NO_ROSTER = "The robot needs the class list. Give --roster FILE, or `rosters` in course.toml."


class Classroom:
    def __init__(self, record: Record, exercise: Exercise, course: Path | None) -> None:
        self._record, self._exercise, self._course = record, exercise, course
        self._rosters: tuple[str, ...] = ()
        self._read_at = self._seen = self._stamp()

    def changed(self) -> bool:
        """Whether a file has changed, and looks as it did last time, so is not half saved."""
        before, self._seen = self._seen, self._stamp()
        return self._read_at != self._seen == before

    def read(self, flags: Mapping[str, Any]) -> Roster:
        """Put the rules in force and enrol the class. After an error, nothing has changed."""
        record, self._read_at = self._record, self._stamp()
        settings = load_settings(self._course)
        with record.transaction():
            from_file = settings.rules(self._exercise) if settings.path else None
            rules = record.adopt_rules(from_file, flags)
            if not rules.rosters:
                raise UserError(NO_ROSTER)
            self._rosters = rules.rosters
            self._read_at = self._stamp()
            roster = read_rosters(map(Path, rules.rosters), rules.zone)
            self._enrol(roster)
        for warning in roster.warnings:
            log.warning("%s", warning)
        return roster

    def _enrol(self, roster: Roster) -> None:
        """The work of those who left is kept, and that of those with a new id follows them."""
        record, listed = self._record, {student.id for student in roster.students}
        before = record.students()
        newcomers = listed - {student.id for student in before}
        for student in roster.students:
            record.enrol(student)
        for student in before:
            if student.id in listed:
                continue
            heir, attempt = roster.successor(student), record.attempt(student.id)
            if heir is None or heir.id not in newcomers:
                record.unenrol(student.id)
                log.warning("%s is no longer in the roster.", student.label)
                continue
            record.unenrol(student.id, heir.id)
            Arrivals(record).rename(student.id, heir.id)
            if attempt:
                record.hand_in(heir.id, attempt, None)
            log.info("%s is now %s.", student.label, heir.id)

    def _stamp(self) -> dict[Path, int]:
        paths = [find_settings(self._course), *map(Path, self._rosters)]
        return {path: path.stat().st_ctime_ns for path in paths if path and path.exists()}
