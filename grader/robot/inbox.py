"""Looking through the inbox, and taking each new submission once its files have settled.

It polls. That works alike on network folders, and a student's links cannot draw watches elsewhere.
"""

import logging
import os
import time
from pathlib import Path

from grader.base.errors import Refused
from grader.base.text import one_line
from grader.course.exercise import Exercise
from grader.intake import inbox as layout
from grader.intake.submission import prepare, unused_files
from grader.intake.upload import ARCHIVE, is_junk
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.record.attempt_queue import AttemptQueue, QueuedAttempt
from grader.robot.accounts import account
from grader.robot.items import Changed, InboxItem, find_items

log = logging.getLogger(__name__)

OPEN_FILE_SECONDS = 30  # how long to wait for a copy that has stalled with its file open
_TURN_SECONDS = 0.05  # how long one folder may go on being read before the next has its turn


class Inbox:
    def __init__(self, path: Path, exercise: Exercise, queue: AttemptQueue, settle: float) -> None:
        self.path = path
        self.problems: dict[str, str] = {}  # by entry: what the instructor has to put right
        self.unsettled: dict[str, float] = {}  # by student: their earliest work not yet taken
        self._exercise = exercise
        self._queue = queue
        self._settle = settle
        self._taken = queue.signatures()
        self._first_seen: dict[tuple[str, str], float] = {}
        self._roster = Roster([])
        self._accounts: dict[str, int | None] = {}

    def use_roster(self, roster: Roster) -> None:
        self._roster = roster
        self._accounts = {student.id: account(student) for student in roster.students}

    def collect(self) -> float | None:
        """Take what has settled. Return the seconds until more will have, if any is unsettled."""
        before, self._first_seen = self._first_seen, {}
        problems, waits, self.unsettled = {}, [], {}
        try:
            names = sorted(name for name in os.listdir(self.path) if not is_junk(name))
        except OSError as error:  # a network folder may come back
            names, problems[str(self.path)] = [], one_line(f"Cannot read the inbox: {error}.")
        for name in names:
            try:
                waits += self._collect_from(name, before)
            except Changed:
                waits.append(self._settle)
            except Exception as error:  # whatever one folder holds, the others are served
                why = getattr(error, "strerror", None) or error
                problems[name] = one_line(f"{name} in the inbox was passed over: {why}.")
        for name in sorted(problems.keys() - self.problems.keys()):
            log.warning("%s", problems[name])
        self.problems = problems
        return min(waits, default=None)

    def _collect_from(self, name: str, before: dict[tuple[str, str], float]) -> list[float]:
        student = self._roster.find(name.removesuffix(".git"))
        folder = f"{name}/{layout.PUSHES}" if name.endswith(".git") else name
        items = self._new_items(folder, student)
        if student is None or not items:
            return []
        owner = os.lstat(self.path / name).st_uid
        if owner not in (self._accounts[student.id], os.geteuid(), self.path.stat().st_uid) and (
            owner in self._accounts.values()
        ):
            raise Refused("it belongs to another student")

        waits = []
        started = time.monotonic()
        for item in items:
            key = item.source, item.signature
            self._first_seen[key] = before.get(key, started)
            quiet = started - self._first_seen[key]
            if not item.whole and quiet < self._settle:
                waits.append(self._settle - quiet)
            elif not item.whole and quiet < OPEN_FILE_SECONDS and item.being_written():
                waits.append(self._settle)
            elif time.monotonic() > started + _TURN_SECONDS and item is not items[0]:
                waits.append(0)
            else:
                self._take(student, item)
                continue
            earliest = self.unsettled.get(student.id, item.changed)
            self.unsettled[student.id] = min(earliest, item.changed)
        return waits

    def _new_items(self, folder: str, student: ClassMember | None) -> list[InboxItem]:
        try:
            items = find_items(self.path, folder, self._exercise.manifest.submit)
        except NotADirectoryError:
            if student is None and not (folder.endswith(".py") or ARCHIVE.search(folder)):
                return []  # such as the instructor's README
            raise Refused("it is not a folder. Work goes in a folder for each student") from None
        except FileNotFoundError:
            if "/" in folder:
                raise Refused("it was not made by `grader robot --setup`") from None
            return []
        if "/" in folder:
            items = [item for item in items if item.commit or item.problem]
        if items and student is None:
            raise Refused("the roster has nobody with this id or username")
        items = [p for p in items if self._taken.get(p.source) != p.signature]
        return sorted(items, key=lambda item: item.changed)

    def _take(self, student: ClassMember, item: InboxItem) -> None:
        submission, digest, refusal, signature = None, "", "", item.signature
        try:
            upload = item.read(self._accounts[student.id])
            submission = prepare(self._exercise, upload)
            # A note that is copied in after the deadline must not make the work beside it late.
            if not item.name and (stray := unused_files(self._exercise, upload, submission)):
                item = item.without(stray)
                submission = prepare(
                    self._exercise, {n: upload[n] for n in upload if n not in stray}
                )
            digest = submission.digest
        except Refused as error:
            refusal = str(error)
        queued = QueuedAttempt(student.id, item.source, item.changed, item.commit, digest, refusal)

        unchanged = None
        if last := self._queue.last_from(item.source):
            number, earlier, outcome = last
            # Copying the same files again means something only if they do not count now.
            displaced = outcome == "over_limit" or number != self._queue.latest(earlier.student)
            meant = displaced and item.written > earlier.time
            if (earlier.digest, earlier.refusal) == (digest, refusal) and not meant:
                unchanged = number
            elif queued.time <= earlier.time:  # a file was deleted, which only its folder shows
                queued = queued._replace(time=max(item.folder_changed, earlier.time))
        if unchanged:
            self._queue.touch(unchanged, signature)
        else:
            self._queue.add(queued, signature, submission)
        self._taken[item.source] = signature
