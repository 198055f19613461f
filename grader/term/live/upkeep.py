"""What a running term does unasked: follow its settings, renew its overviews and back up."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.open_command import take_in_settings
from grader.classroom.publishing import publish_class, publish_reports
from grader.record.locks import Busy, is_grading
from grader.term.live.exercises import LiveExercise, stamps_of
from grader.term.live.live_term import LiveTerm

log = logging.getLogger(__name__)

# An overview is written once its record has been quiet, so that a crowd keeps the cores.
_QUIET_SECONDS, _LONGEST_SECONDS = 3, 300
_FILE_CLOCK_SECONDS = 2


class Upkeep:
    def __init__(self, term: LiveTerm, stop: threading.Event) -> None:
        self._term, self._stop = term, stop
        self._followed: dict[str, dict[Path, int]] = {}
        self._renewed: set[str] = set()  # the OUTs whose every report this run has written
        self._published: dict[str, float] = {}
        self._started = time.time()
        self.problems: dict[str, str] = {}  # by OUT

    def run(self) -> None:
        while not self._stop.wait(1):
            self._term.refresh()
            for live in self._term.exercises.values():
                with self._term.turn(live.name, wait=0) as has_come:
                    if has_come:
                        self._try(live, self._follow)
                self._try(live, self._publish)
            with self._term.record() as record:
                record.back_up_if_older()

    def finish(self) -> None:
        for live in self._term.exercises.values():
            self._try(live, self._leave_in_order)
        with self._term.record() as record:
            record.back_up_if_older(0)

    def _try(self, live: LiveExercise, task: Callable[[LiveExercise], None]) -> None:
        try:
            task(live)
        except (UserError, OSError) as error:
            if self.problems.get(live.name) != str(error):
                log.warning("%s: %s", live.name, error)
            self.problems = self.problems | {live.name: str(error)}

    def _follow(self, live: LiveExercise) -> None:
        """A student who joins late, a corrected address or a new due date needs no restart."""
        stamps = stamps_of(list(live.stamps))
        if not live.is_released or self._followed.get(live.name) == stamps or is_grading(live.out):
            return
        if any(0 <= time.time() - stamp / 1e9 < 1 for stamp in stamps.values()):
            return  # a file may be half saved
        self._followed[live.name] = stamps
        self.problems = {name: text for name, text in self.problems.items() if name != live.name}
        try:
            warnings = take_in_settings(live.open_request)
        except Busy:  # a command got in first, so try again after it
            del self._followed[live.name]
            return
        for warning in warnings:
            log.warning("%s: %s", live.name, warning)
        self._renewed.add(live.name)

    def _publish(self, live: LiveExercise) -> None:
        with live.record() as record:
            changed, last = record.path.stat().st_mtime, self._last_published(live)
            is_due = time.time() > min(changed + _QUIET_SECONDS, last + _LONGEST_SECONDS)
            if changed >= last and is_due and not is_grading(live.out):
                self._published[live.name] = time.time()
                publish_class(record)
            record.back_up_if_older()

    def _leave_in_order(self, live: LiveExercise) -> None:
        with live.record() as record:
            if not is_grading(live.out):  # or that command writes the files
                if live.is_released and live.name not in self._renewed:
                    # A kill may have come between a grade and its report.
                    publish_reports(record, record.students())
                elif record.path.stat().st_mtime >= self._last_published(live):
                    publish_class(record)
            record.back_up_if_older(0)

    def _last_published(self, live: LiveExercise) -> float:
        """A little too early, since the clock of files is coarser than ours."""
        return self._published.get(live.name, self._started) - _FILE_CLOCK_SECONDS
