"""Taking a student's upload into the queue, and what has become of each of their attempts."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timezone

from grader.base.errors import Refused
from grader.classroom.grading import count_that_day, receive
from grader.classroom.timetable import CLOSED, sight_of, state_for
from grader.course.exercise import Exercise
from grader.intake.submission import prepare, require_attempt
from grader.intake.upload import Entry, gather
from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt, State
from grader.record.queue import Task
from grader.record.record import Record
from grader.scores.result import Points, Result, exact, rounded
from grader.text import plural

_MOST_WAITING = 5  # attempts of one student or group, so that nobody can fill the queue


@dataclass(frozen=True)
class Receipt:
    """One time that a student, or one of their group, handed in."""

    attempt: Attempt
    by: ClassMember | None
    number: int = 0  # among their attempts, from 1. 0 if it has not been graded
    counts: bool = False

    @property
    def code(self) -> str:
        """Empty if it came another way than through the site."""
        return self.attempt.place if self.attempt.way == "site" else ""

    @property
    def time(self) -> datetime | None:
        return self.attempt.arrival.time

    @property
    def status(self) -> State:
        if self.attempt.task == Task.HAND_IN:
            return "waiting"
        return "graded" if self.attempt.state == "waiting" else self.attempt.state

    @property
    def awaits_line(self) -> bool:
        return self.attempt.task == Task.LINE


def take_upload(
    record: Record, exercise: Exercise, student: ClassMember, files: Iterable[Entry], now: float
) -> str:
    """Store an upload that came at `now`, and return its receipt's code. Raises `Refused`."""
    submission = prepare(exercise, gather(files))
    require_attempt(exercise, submission)
    attempt = Attempt(way="site", place=secrets.token_hex(5).upper())
    with record.term.transaction():
        if state_for(record, student, now) != "open":
            raise Refused(CLOSED)
        theirs = record.attempts.handed_in_by(record.members(student))
        waiting = [one for one in theirs if one.state == "waiting"]
        if waiting and (waiting[-1].digest, waiting[-1].way) == (submission.digest, "site"):
            return waiting[-1].place  # a double click, or a browser that tried again
        if len(waiting) >= _MOST_WAITING:
            raise Refused(
                f"You have {plural(len(waiting), 'attempt')} in the queue already. "
                "Hand in again when one of them has been graded."
            )
        return receive(record, student, attempt, submission, now).place


def receipts(record: Record, student: ClassMember) -> list[Receipt]:
    """Every attempt, however it came, and every upload that was not graded. Oldest first."""
    members = {member.key: member for member in record.members(student)}
    # Uploads are read first, so that one which is graded meanwhile is among the others.
    uploads = [one for one in record.attempts.handed_in_by(members.values()) if one.way == "site"]
    own, current = record.attempts.of(student), record.attempts.counting(student)
    found = {
        one.id: Receipt(
            one, members.get(one.by or 0), number, bool(current and current.id == one.id)
        )
        for number, one in enumerate(own, 1)
    }
    for one in uploads:
        if one.state != "graded":  # if it is, it is from before the student joined the group
            found.setdefault(one.id, Receipt(one, members[one.by or 0]))
    return sorted(found.values(), key=lambda receipt: receipt.attempt.order)


def scores_of(
    record: Record, student: ClassMember, found: Iterable[Receipt], for_student: bool
) -> dict[int, tuple[Result, Points | None]]:
    """By number, for each that has a score: its result, and its gain over the one before."""
    scores: dict[int, tuple[Result, Points | None]] = {}
    last: Result | None = None
    sight = sight_of(record) if for_student else None
    for one in sorted((one for one in found if one.number), key=lambda one: one.number):
        result = record.result(student, one.attempt, for_student=True, summary=True, sight=sight)
        if result.has_points and not (for_student and result.attention):
            is_alike = last and last.status == result.status  # both have marks, or neither
            gain = rounded(exact(result.score) - exact(last.score)) if last and is_alike else None
            scores[one.number], last = (result, gain), result
    return scores


def is_waiting(record: Record, receipt: Receipt) -> bool:
    return record.attempts.get(receipt.attempt.id).task == Task.HAND_IN


def in_queue(record: Record) -> int:
    """How many attempts have no score yet."""
    return record.term.queue.count(record.id, Task.HAND_IN, Task.DOWNLOAD)


def attempts_left(record: Record, student: ClassMember, limit: int | None) -> int | None:
    """Today's, if there is a limit. Those that wait in the queue are taken as used."""
    if not limit:
        return None
    theirs, now = record.attempts.handed_in_by(record.members(student)), datetime.now(timezone.utc)
    used = (
        count_that_day(theirs, state, now, record.rules.zone) for state in ("graded", "waiting")
    )
    return max(limit - sum(used), 0)
