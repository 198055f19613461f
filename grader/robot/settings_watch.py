"""Reading course.toml and the rosters again when they change, while the robot runs."""

import logging
from pathlib import Path

from grader.classroom.classroom import Classroom, RuleFlags
from grader.classroom.following import follow_settings
from grader.course.settings import find_settings
from grader.lms.roster.roster import Roster

log = logging.getLogger(__name__)


class SettingsWatch:
    def __init__(self, classroom: Classroom) -> None:
        self._classroom = classroom
        self._files: list[Path | str | None] = []
        self._read_at = self._seen = self._stamp()

    def changed(self) -> bool:
        """Whether a file has changed. It must look the same twice, so it is not half saved."""
        before, self._seen = self._seen, self._stamp()
        return self._read_at != self._seen == before

    def read(self, flags: RuleFlags, same_term: bool = False) -> Roster:
        """`follow_settings`, with its warnings logged."""
        classroom, self._read_at = self._classroom, self._stamp()
        roster, warnings = follow_settings(classroom, flags, same_term, self._note_files)
        for warning in warnings:
            log.warning("%s", warning)
        return roster

    def _note_files(self, files: list[Path | str | None]) -> None:
        self._files = files
        self._read_at = self._stamp()

    def _stamp(self) -> dict[Path, int]:
        paths = [
            find_settings(self._classroom.course),
            *(Path(file) for file in self._files if file),
        ]
        return {path: path.stat().st_ctime_ns for path in paths if path and path.exists()}
