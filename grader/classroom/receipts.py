"""Taking a student's upload into the queue, and what has become of each of their attempts."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from grader.base.errors import Refused
from grader.base.text import plural
from grader.classroom.attempts import count_that_day
from grader.classroom.opening import opening_of
from grader.course.exercise import Exercise
from grader.intake.submission import prepare
from grader.intake.upload import Entry, gather
from grader.lms.roster.member import ClassMember
from grader.record.attempt_queue import AttemptQueue, QueuedAttempt, QueueStatus
from grader.record.record import Attempt, Record

SITE = "the site"  # the origin of its attempts
_PREFIX = "receipt "
_MOST_WAITING = 5  # attempts of one student or group, so that nobody can fill the queue


@dataclass(frozen=True)
class Receipt:
    """One time that a student, or one of their group, handed in."""

    code: str  # empty if it came another way than through the site
    time: datetime | None
    by: ClassMember | None
    status: QueueStatus
    attempt: Attempt | None = None  # once it has been graded
    number: int = 0  # of the attempt, from 1
    counts: bool = False


def take_upload(
    record: Record, exercise: Exercise, student: ClassMember, files: Iterable[Entry], now: float
) -> str:
    """Store an upload that came at `now`, and return its receipt's code. Raises `Refused`."""
    submission, queue = prepare(exercise, gather(files)), AttemptQueue(record)
    code = secrets.token_hex(5).upper()
    with record.transaction():
        if opening_of(record).state != "open":
            raise Refused("This exercise is closed. Ask your instructor how to hand in.")
        waiting = [q for q, status in _arrivals(record, student) if status == "waiting"]
        if waiting and waiting[-1].digest == submission.digest and _code(waiting[-1].source):
            return _code(waiting[-1].source)  # a double click, or a browser that tried again
        if len(waiting) >= _MOST_WAITING:
            raise Refused(
                f"You have {plural(len(waiting), 'attempt')} in the queue already. "
                "Hand in again when one of them has been graded."
            )
        queued = QueuedAttempt(student.id, _PREFIX + code, now, "", submission.digest, "")
        queue.add(queued, "", submission)
    return code


def receipts(record: Record, student: ClassMember) -> list[Receipt]:
    """Every attempt, however it came, and every upload that was not graded. Oldest first."""
    members, current = {m.id: m for m in record.members(student)}, record.attempt(student.id)
    arrivals = {
        q.source: (q, status) for q, status in _arrivals(record, student) if _code(q.source)
    }
    found = []
    for number, attempt in enumerate(record.attempts(student.id), 1):
        queued, _ = arrivals.pop(attempt.source, (None, None))
        code, by = _code(attempt.source), members[queued.student] if queued else None
        status: QueueStatus = "refused" if attempt.refusal else "graded"
        found.append(
            Receipt(code, attempt.arrival.time, by, status, attempt, number, attempt == current)
        )
    for queued, status in arrivals.values():
        if status != "graded":  # if it is, it is from before the student joined the group
            found.append(
                Receipt(_code(queued.source), queued.moment, members[queued.student], status)
            )
    return sorted(found, key=lambda one: one.time.timestamp() if one.time else 0)


def attempts_left(record: Record, student: ClassMember, limit: int | None) -> int | None:
    """Today's, if there is a limit. Those that wait in the queue are taken as used."""
    if not limit:
        return None
    times = [q.time for q, status in _arrivals(record, student) if status in ("graded", "waiting")]
    return max(limit - count_that_day(times, time.time(), record.rules.zone), 0)


def _arrivals(record: Record, student: ClassMember) -> list[tuple[QueuedAttempt, QueueStatus]]:
    queue = AttemptQueue(record)
    found = [one for member in record.members(student) for one in queue.of_student(member.id)]
    return sorted(found, key=lambda one: one[0].time)


def _code(source: str) -> str:
    return source.removeprefix(_PREFIX) if source.startswith(_PREFIX) else ""
