"""Looking through the inbox, and taking each new submission once its files have settled.

It polls. That works alike on network folders, and a student's links cannot draw watches elsewhere.
"""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from grader.base.errors import Refused
from grader.classroom.grading import receive
from grader.course.exercise import Exercise
from grader.intake import inbox as layout
from grader.intake.submission import prepare, require_attempt, unused_files
from grader.intake.upload import ARCHIVE, is_junk
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.record.attempts import Attempt
from grader.record.record import Record
from grader.service.inbox.accounts import account
from grader.service.inbox.items import Changed, InboxItem, find_items
from grader.text import one_line, printable

log = logging.getLogger(__name__)

OPEN_FILE_SECONDS = 30  # how long to wait for a copy that has stalled with its file open
_TURN_SECONDS = 0.05  # how long one folder may go on being read before the next has its turn


class Inbox:
    def __init__(self, path: Path, record: Record, settle: float) -> None:
        self.path, self._record, self._settle = path, record, settle
        self.problems: dict[str, str] = {}  # by entry: what the instructor has to put right
        self._taken = record.attempts.signatures()
        self._first_seen: dict[tuple[str, str], float] = {}
        self._roster = Roster([])
        self._accounts: dict[str, int | None] = {}

    def collect(self, exercise: Exercise, students: Sequence[ClassMember]) -> float | None:
        """Take what has settled. Return the seconds until more will have, if any is unsettled."""
        self._exercise = exercise
        if tuple(students) != self._roster.students:
            self._roster = Roster(students)
            self._accounts = {student.id: account(student) for student in students}
        before, self._first_seen = self._first_seen, {}
        problems, waits, new = {}, [], defaultdict(list)
        try:
            names = sorted(name for name in os.listdir(self.path) if not is_junk(name))
        except OSError as error:  # a network folder may come back
            names, problems[str(self.path)] = [], one_line(f"Cannot read the inbox: {error}.")

        @contextmanager
        def serving(name: str) -> Iterator[None]:
            try:
                yield
            except Changed:
                waits.append(self._settle)
            except Exception as error:  # whatever one folder holds, the others are served
                why = getattr(error, "strerror", None) or error
                problems[name] = one_line(f"{name} in the inbox was passed over: {why}.")

        for name in names:
            with serving(name):
                for student, item in self._new_in(name):
                    new[student.group or student.key].append((student, item))
        for items in new.values():
            with serving(items[0][1].folder.partition("/")[0]):
                waits += self._take_in_order(sorted(items, key=lambda one: one[1].changed), before)
        for name in sorted(problems.keys() - self.problems.keys()):
            log.warning("%s", problems[name])
        self.problems = problems
        return min(waits, default=None)

    def _new_in(self, name: str) -> list[tuple[ClassMember, InboxItem]]:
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
        return [(student, item) for item in items]

    def _take_in_order(
        self, items: list[tuple[ClassMember, InboxItem]], before: dict[tuple[str, str], float]
    ) -> list[float]:
        """Those of one student or group. One that has to wait holds up the later ones."""
        started = time.monotonic()
        keys = [(item.source, item.signature) for _, item in items]
        self._first_seen |= {key: before.get(key, started) for key in keys}
        for key, (student, item) in zip(keys, items, strict=True):
            quiet = started - self._first_seen[key]
            if not item.whole and quiet < self._settle:
                return [self._settle - quiet]
            if not item.whole and quiet < OPEN_FILE_SECONDS and item.being_written():
                return [self._settle]
            if time.monotonic() > started + _TURN_SECONDS and key != keys[0]:
                return [0]
            self._take(student, item)
        return []

    def _new_items(self, folder: str, student: ClassMember | None) -> list[InboxItem]:
        try:
            items = find_items(self.path, folder, self._exercise.to_hand_in)
        except NotADirectoryError:
            if student is None and not (
                folder.endswith((".py", ".ipynb")) or ARCHIVE.search(folder)
            ):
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
        return [item for item in items if self._taken.get(item.source) != item.signature]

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
            require_attempt(self._exercise, submission)
            digest = submission.digest
        except Refused as error:
            submission, refusal = None, str(error)
        attempts, at, unchanged = self._record.attempts, item.changed, None
        if (earlier := attempts.last_at(item.source)) and earlier.arrival.time:
            then = earlier.arrival.time.timestamp() + 1e-6  # it was rounded
            # Copying the same files again means something only if they do not count now.
            is_last = earlier.id in [one.id for one in attempts.handed_in_by([student])[-1:]]
            meant = (earlier.state == "over_limit" or not is_last) and item.written > then
            if (earlier.digest, earlier.refusal) == (digest, refusal) and not meant:
                unchanged = earlier
            elif at <= then:  # a file was deleted, which only its folder shows
                at = max(item.folder_changed, then)
        if unchanged:
            attempts.set_signature(unchanged, signature)
        else:
            origin = printable(str(self.path))
            attempt = Attempt(
                refusal=refusal, way="inbox", origin=origin, place=item.source, commit=item.commit
            )
            receive(self._record, student, attempt, submission, at, signature)
        self._taken[item.source] = signature
