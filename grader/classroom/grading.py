"""An attempt's way through the record: it is received, then declined or graded, and it counts."""

import hashlib
import time
from collections.abc import Iterable
from datetime import datetime, timezone, tzinfo
from importlib.metadata import version

from msgspec.structs import replace

from grader.classroom.groups import share_marks
from grader.classroom.timetable import is_closed_for
from grader.course.exercise import Exercise
from grader.grading.grader import grading_key
from grader.grading.style import REASONS
from grader.intake.submission import Submission
from grader.judge.session.options import Options
from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt, Grade, State, packed
from grader.record.ledger import HandIn
from grader.record.queue import Queued, Task
from grader.record.record import Record
from grader.scores.result import Result
from grader.scores.rules import Arrival
from grader.scores.standing import with_given_slips


def grade_key(exercise: Exercise, options: Options) -> str:
    """Changes whenever the same files could get other points or other style findings."""
    parts = (grading_key(exercise, options), version("ruff"), REASONS)
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()


def receive(
    record: Record,
    student: ClassMember,
    attempt: Attempt,
    submission: Submission | None,
    at: float,
    signature: str = "",
) -> Attempt:
    """Queue what came to the site or the inbox at the time `at`."""
    files = packed(submission) if submission else b""
    arrival = Arrival(datetime.fromtimestamp(at, timezone.utc), via_git=bool(attempt.commit))
    with record.term.transaction():
        earlier = record.attempts.handed_in_by(record.members(student))
        ahead = [one.order + 0.001 for one in earlier if one.order > time.time()]
        attempt = replace(
            attempt,
            digest=submission.digest if submission else "",
            arrival=arrival,
            order=max([at, *ahead]),  # work from the future means that the clock was set back
            by=student.key,
            task=Task.HAND_IN,
        )
        record.term.ledger.add(record.name, student, HandIn(attempt, signature, files))
        return record.attempts.add(attempt, files, signature)


def why_declined(record: Record, attempt: Attempt, limit: int | None) -> State | None:
    """None if a hand-in is to be graded. Those of one group must be decided one at a time."""
    student = sender(record, attempt)
    came = attempt.arrival.time
    if (
        attempt.way == "inbox"
        and came
        and attempt.state == "waiting"
        and is_closed_for(record, student, came.timestamp())
    ):
        return "closed"
    if attempt.refusal:
        return "refused"
    if attempt.state != "waiting":  # it is being tried again
        return None
    if (current := record.attempts.counting(student)) and _repeats(
        record, student, current, attempt
    ):
        return "repeat"
    graded = record.attempts.handed_in_by(record.members(student))
    if limit and count_that_day(graded, "graded", attempt.arrival.time, record.rules.zone) >= limit:
        return "over_limit"
    return None


def store_decline(record: Record, queued: Queued, attempt: Attempt, state: State) -> None:
    with record.term.transaction():
        record.attempts.set_state(attempt, state)
        if state == "refused":
            record.attempts.share(attempt, student := sender(record, attempt))
            record.recount(student)
        record.term.queue.finish(queued, Task.REPLY if attempt.way == "inbox" else None)


def store_grade(
    record: Record, queued: Queued, attempt: Attempt, grade: Grade, lacks_line: bool = False
) -> None:
    """A hand-in becomes the work of each member of the group now."""
    is_graded, then = grade.result.status != "grader_error", None
    if queued.task == Task.HAND_IN and is_graded:
        then = Task.REPLY if attempt.way == "inbox" else Task.LINE if lacks_line else None
    with record.term.transaction():
        if queued.task == Task.LINE:  # the search must not move a score that has been given
            given = record.attempts.grade(attempt, summary=True)
            if not (given and is_graded and given.result.points == grade.result.points):
                return record.term.queue.finish(queued)
        if record.rules.slips.gives_credit:
            grade = grade._replace(result=_with_given_credit(record, attempt, grade.result))
        record.attempts.save_grade(attempt, grade)
        record.term.queue.finish(queued, then)
        if queued.task == Task.HAND_IN and not record.attempts.owners(attempt):
            members = record.members(sender(record, attempt))
            for member in members:
                record.attempts.share(attempt, member)
                record.recount(member)
            for member in members[1:] + members[:1] if members[1:] else ():
                share_marks(record, member)
        for key in record.attempts.owners(attempt):
            record.term.score_changed(key, record.id)


def queue_outdated(record: Record, exercise: Exercise, options: Options) -> int:
    """Queue the work that counts and has no grade from today's checks. Return for how many."""
    owners, key = set[int](), grade_key(exercise, options)
    with record.term.transaction():
        retry_faults(record)
        in_class = {student.key for student in record.students()}
        for attempt in record.outdated(key):
            if attempt.task not in (Task.HAND_IN, Task.REPLY):
                task = Task.DOWNLOAD if attempt.state == "waiting" else Task.REGRADE
                record.term.queue.add(attempt.id, task)
            owners.update(record.attempts.owners(attempt))
    return len(owners & in_class)


def retry_faults(record: Record) -> None:
    """Queue the hand-ins again on which the grader failed."""
    retry_closed(record)
    for attempt in record.attempts.failed():
        if not attempt.task:
            record.term.queue.add(attempt.id, Task.HAND_IN)


def retry_closed(record: Record) -> None:
    """Queue what came to the inbox after the close, if that student's close has moved past it."""
    for attempt in record.attempts.after_the_close():
        came = attempt.arrival.time
        if came and not is_closed_for(record, sender(record, attempt), came.timestamp()):
            record.attempts.set_state(attempt, "waiting")
            record.term.queue.add(attempt.id, Task.HAND_IN)


def sender(record: Record, attempt: Attempt) -> ClassMember:
    """Who handed it in. They may have left the class since."""
    assert attempt.by
    return record.student(attempt.by) or replace(record.term.person(attempt.by), group="")


def count_that_day(
    attempts: Iterable[Attempt], state: State, moment: datetime | None, zone: tzinfo | None
) -> int:
    times = (one.arrival.time for one in attempts if one.state == state)
    day = moment and moment.astimezone(zone).date()
    return sum(time is not None and time.astimezone(zone).date() == day for time in times)


def _with_given_credit(record: Record, attempt: Attempt, new: Result) -> Result:
    """A fault of the grader takes the grade's place, so that is put aside until the next try."""
    if not (stored := record.attempts.grade(attempt)):
        return new
    given, aside = stored.result, f"_grade before a fault {attempt.name}"
    if given.status == "grader_error":
        given = record.facts.get(aside, Result, given)
    elif new.status == "grader_error":
        record.facts.set(aside, given)
    return with_given_slips(new, given)


def _repeats(record: Record, student: ClassMember, current: Attempt, new: Attempt) -> bool:
    """Whether this attempt has the files that already count, and could not score higher."""
    return (
        current.digest == new.digest
        and (current.arrival.via_git or not new.commit)
        and 0 < current.order < new.order
        and record.result(student, summary=True).has_points
        and not _differs_in_group(record, student, current)
    )


def _differs_in_group(record: Record, student: ClassMember, current: Attempt) -> bool:
    theirs = (record.attempts.counting(member) for member in record.members(student)[1:])
    return any(not one or one.digest != current.digest for one in theirs)
