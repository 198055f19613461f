"""Looking through the inbox, and taking each new submission once its files have settled.

It polls. That works alike on network folders, and a student's links cannot draw watches elsewhere.
"""

import logging
import os
import time
from pathlib import Path

from grader.errors import Refused
from grader.exercise import Exercise
from grader.intake.submission import prepare, strays
from grader.intake.upload import is_junk
from grader.lms.roster import Roster
from grader.lms.student import Student
from grader.record.arrivals import Arrivals, Handed
from grader.robot import layout
from grader.robot.parcel import Changed, Parcel, find_parcels
from grader.text import one_line

log = logging.getLogger(__name__)

OPEN_FILE_SECONDS = 30  # how long to wait for a copy that has stalled with its file open
_TURN_SECONDS = 0.05  # how long one folder may go on being read before the next has its turn


class Inbox:
    def __init__(self, path: Path, exercise: Exercise, arrivals: Arrivals, settle: float) -> None:
        self.path = path
        self.problems: dict[str, str] = {}  # by entry: what the instructor has to put right
        self.unsettled: dict[str, float] = {}  # by student: their earliest work not yet taken
        self._exercise = exercise
        self._arrivals = arrivals
        self._settle = settle
        self._taken = arrivals.signatures()
        self._first_seen: dict[tuple[str, str], float] = {}
        self._roster = Roster([])
        self._accounts: dict[str, int | None] = {}

    def use_roster(self, roster: Roster) -> None:
        self._roster = roster
        self._accounts = {student.id: layout.account(student) for student in roster.students}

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
        parcels = self._new_parcels(folder, student)
        if student is None or not parcels:
            return []
        owner = os.lstat(self.path / name).st_uid
        if owner not in (self._accounts[student.id], os.geteuid(), self.path.stat().st_uid) and (
            owner in self._accounts.values()
        ):
            raise Refused("it belongs to another student")

        waits = []
        started = time.monotonic()
        for parcel in parcels:
            key = parcel.source, parcel.signature
            self._first_seen[key] = before.get(key, started)
            quiet = started - self._first_seen[key]
            if not parcel.whole and quiet < self._settle:
                waits.append(self._settle - quiet)
            elif not parcel.whole and quiet < OPEN_FILE_SECONDS and parcel.being_written():
                waits.append(self._settle)
            elif time.monotonic() > started + _TURN_SECONDS and parcel is not parcels[0]:
                waits.append(0)
            else:
                self._take(student, parcel)
                continue
            earliest = self.unsettled.get(student.id, parcel.changed)
            self.unsettled[student.id] = min(earliest, parcel.changed)
        return waits

    def _new_parcels(self, folder: str, student: Student | None) -> list[Parcel]:
        try:
            parcels = find_parcels(self.path, folder, self._exercise.manifest.submit)
        except NotADirectoryError:
            if student is None and not folder.endswith((".py", ".zip")):
                return []  # such as the instructor's README
            raise Refused("it is not a folder. Work goes in a folder for each student") from None
        except FileNotFoundError:
            if "/" in folder:
                raise Refused("it was not made by `grader robot --setup`") from None
            return []
        if "/" in folder:
            parcels = [parcel for parcel in parcels if parcel.commit or parcel.problem]
        if parcels and student is None:
            raise Refused("the roster has nobody with this id or username")
        parcels = [p for p in parcels if self._taken.get(p.source) != p.signature]
        return sorted(parcels, key=lambda parcel: parcel.changed)

    def _take(self, student: Student, parcel: Parcel) -> None:
        submission, digest, refusal, signature = None, "", "", parcel.signature
        try:
            upload = parcel.read(self._accounts[student.id])
            submission = prepare(self._exercise, upload)
            # A note that is copied in after the deadline must not make the work beside it late.
            if not parcel.name and (stray := strays(self._exercise, upload, submission)):
                parcel = parcel.without(stray)
                submission = prepare(
                    self._exercise, {n: upload[n] for n in upload if n not in stray}
                )
            digest = submission.digest
        except Refused as error:
            refusal = str(error)
        handed = Handed(student.id, parcel.source, parcel.changed, parcel.commit, digest, refusal)

        unchanged = None
        if last := self._arrivals.last_from(parcel.source):
            number, earlier, outcome = last
            # Copying the same files again means something only if they do not count now.
            displaced = outcome == "over_limit" or number != self._arrivals.latest(earlier.student)
            meant = displaced and parcel.written > earlier.time
            if (earlier.digest, earlier.refusal) == (digest, refusal) and not meant:
                unchanged = number
            elif handed.time <= earlier.time:  # a file was deleted, which only its folder shows
                handed = handed._replace(time=max(parcel.folder_changed, earlier.time))
        if unchanged:
            self._arrivals.touch(unchanged, signature)
        else:
            self._arrivals.add(handed, signature, submission)
        self._taken[parcel.source] = signature
