"""The watcher. It follows edits of the term's files, writes its reports, and backs it up."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker, NotMade
from grader.classroom.current import CurrentTerm, Stamps, stamps_of
from grader.classroom.publishing import publish_class, publish_reports
from grader.classroom.rules.changing import change_rules
from grader.classroom.rules.in_force import RulesRequest, term_rules
from grader.record.backups import back_up
from grader.record.queue import Task
from grader.record.term import Term

log = logging.getLogger(__name__)

_FILES_SECONDS, _BACKUP_SECONDS = 0.5, 600
_AT_ONCE = 20  # reports
# While work is being graded, writing files rests this many times as long as it took.
_REST = 20


class Watcher:
    def __init__(self, term: Term, current: CurrentTerm) -> None:
        self._term, self._current = term, current
        self._followed: Stamps = {}
        self._seen: Stamps = {}
        self._files_at = self._reports_at = self._overviews_at = self._backup_at = 0.0
        self._asked_at = 0  # the term's version
        self.problems: dict[str, str] = {}  # by what they are about
        self.waiting: Account | None = None  # an edit of the class list that needs a yes

    def look(self) -> None:
        """Call it several times a second."""
        if time.monotonic() >= self._files_at:
            self._files_at = time.monotonic() + _FILES_SECONDS
            self._current.refresh(files_too=True)
            before, self._seen = self._seen, self._stamps()
            is_answered = self.waiting and self._asked_at != self._current.version
            if (
                is_answered or self._followed != self._seen == before
            ):  # the same twice, so it is not half saved
                self.follow()
        self.guarded("reports", self._publish)
        if time.monotonic() >= self._backup_at:
            self._backup_at = time.monotonic() + _BACKUP_SECONDS / 20
            self.guarded("backup", lambda: back_up(self._term, _BACKUP_SECONDS))

    def follow(self, course: Path | None = None) -> None:
        """A student who joins late, a corrected address or a new due date needs no restart."""
        self._followed, self.waiting = self._stamps(), None
        self.guarded(
            "files",
            lambda: self._follow(course),
            "The rules and the class list stay as they were. ",
        )
        self._current.refresh(files_too=True)
        self._asked_at = self._current.version

    def guarded(self, about: str, task: Callable[[], object], prefix: str = "") -> None:
        """A problem is logged once, and shown to staff until the task has worked."""
        try:
            task()
        except (UserError, OSError) as error:
            self.note(about, f"{prefix}{error}")
        else:
            self.note(about, "")

    def note(self, about: str, problem: str) -> None:
        if problem and self.problems.get(about) != problem:
            log.warning("%s", problem)
        self.problems = {
            name: text for name, text in (self.problems | {about: problem}).items() if text
        }

    def _follow(self, course: Path | None) -> None:
        try:
            account = change_rules(self._term, RulesRequest(course=course), Asker("the files"))
        except UserError as error:
            change_rules(
                self._term, RulesRequest(course=course, reads_class_list=False), Asker("the files")
            )
            if not isinstance(error, NotMade):
                raise
            self.waiting = error.account
            return log.warning(
                "The new class list waits for your yes. %s", " ".join(error.account.questions[:3])
            )
        for line in account.summary() + account.notes:
            log.info("%s", line.strip())
        self.note("exercises", " ".join(account.warnings))

    def _stamps(self) -> Stamps:
        current, exercises = self._current, self._current.exercises.values()
        names = [*term_rules(self._term).rosters, *current.settings.rosters]
        names += [one.rules.groups for one in exercises]
        names += [one.groups for one in current.settings.exercises.values()]
        manifests = [one.exercise.folder / "exercise.toml" for one in exercises]
        return stamps_of([current.settings_file, *map(Path, filter(None, names)), *manifests])

    def _publish(self) -> None:
        """Under a crowd, grading keeps the cores."""
        started, left = time.monotonic(), 0
        if started < self._reports_at:
            return
        stale = self._term.stale_records()
        rest = _REST if self._term.queue.count(None, Task.HAND_IN, Task.LINE) else 1
        self._reports_at = started + 5  # in case of a problem
        for record in stale:
            left += publish_reports(record, most=_AT_ONCE)
        self._reports_at = time.monotonic() + (rest - 1) * (time.monotonic() - started)
        if stale and not left and (started := time.monotonic()) >= self._overviews_at:
            self._overviews_at = started + 5
            for record in (record for record in stale if record.stale):
                publish_class(record)
            self._overviews_at = time.monotonic() + _REST * (time.monotonic() - started)
