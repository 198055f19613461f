"""Reading course.toml and the rosters again when they change, while the robot runs."""

import logging
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.classroom import Classroom, RuleFlags
from grader.classroom.enrolment import enrol
from grader.course.settings import find_settings, load_settings
from grader.lms.roster.roster import Roster

log = logging.getLogger(__name__)

NO_ROSTER = "The robot needs the class list. Give --roster FILE, or `rosters` in course.toml."


class SettingsWatch:
    def __init__(self, classroom: Classroom) -> None:
        self._classroom = classroom
        self._rosters: tuple[str, ...] = ()
        self._read_at = self._seen = self._stamp()

    def changed(self) -> bool:
        """Whether a file has changed. It must look the same twice, so it is not half saved."""
        before, self._seen = self._seen, self._stamp()
        return self._read_at != self._seen == before

    def read(self, flags: RuleFlags) -> Roster:
        """Put the rules in force and enrol the class. After an error, nothing has changed."""
        classroom, self._read_at = self._classroom, self._stamp()
        with classroom.record.transaction():
            classroom.adopt_settings(load_settings(classroom.course), flags)
            self._rosters = classroom.record.rules.rosters
            self._read_at = self._stamp()
            if (roster := classroom.read_roster()) is None:
                raise UserError(NO_ROSTER)
            remarks = enrol(classroom.record, roster.students, roster.successor)
        for warning in (*roster.warnings, *remarks):
            log.warning("%s", warning)
        return roster

    def _stamp(self) -> dict[Path, int]:
        paths = [find_settings(self._classroom.course), *map(Path, self._rosters)]
        return {path: path.stat().st_ctime_ns for path in paths if path and path.exists()}
