"""The emails with which the robot answers an attempt from its inbox."""

import logging
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.base.due_dates import local_zone, show_time
from grader.classroom.grading import count_that_day, sender
from grader.classroom.showing import why_held, why_not_counting
from grader.classroom.timetable import CLOSED, sight_of
from grader.lms.roster.member import ClassMember
from grader.mail.message import Email, Mailbox, plain_page
from grader.mail.reports import report_email
from grader.record.attempts import Attempt, State
from grader.record.ledger import Mailing
from grader.record.queue import Queued
from grader.record.record import Record
from grader.text import plural

log = logging.getLogger(__name__)

# How many emails about attempts that were not graded one student gets in a day. Without a limit,
# one student could use up all that the mail provider allows.
_EMAILS_A_DAY: dict[State, int] = {"over_limit": 1, "refused": 10, "repeat": 3, "closed": 1}


def reply(record: Record, queued: Queued, templates: Path | None, limit: int | None) -> None:
    """Put the answer into the outbox. It is named after the attempt, so it goes there once."""
    attempt = record.attempts.get(queued.attempt)
    keys = record.attempts.owners(attempt) if attempt.state == "graded" else [attempt.by or 0]
    students = [student for key in keys if (student := record.student(key))]
    emails = {s.key: _email(record, s, attempt, templates, limit) for s in students}
    with record.term.transaction():
        for student in students:
            if email := emails[student.key]:
                about = f"{record.name} {attempt.place} {attempt.order} {student.email}"
                about += " closed" * (attempt.state == "closed")  # it may yet get a report
                queue_email(record, student, email, about)
        record.term.queue.finish(queued)


def queue_email(record: Record, student: ClassMember, email: Email, about: str = "") -> None:
    mailing = Mailing(about, email.to.address, email.digest, email.basis, "queued")
    record.mail.add(student, mailing, msgspec.msgpack.encode(email))


def _email(
    record: Record,
    student: ClassMember,
    attempt: Attempt,
    templates: Path | None,
    limit: int | None,
) -> Email | None:
    zone, time = record.rules.zone or local_zone(), attempt.arrival.time
    assert time
    commit = f" as commit {attempt.commit[:7]}" if attempt.commit else ""
    received = f"received {show_time(time, zone)}{commit}"
    current = record.attempts.counting(student)
    counts = bool(current and current.id == attempt.id)
    try:
        to = Mailbox.checked(student.name, student.email)
    except ValueError as error:
        log.warning(
            "%s: not mailed: %s. Correct the roster, then run `grader mail`.", student.id, error
        )
        return None

    def notice(headline: str, why: str) -> Email:
        subject = f"{record.blank.title}: {headline}"
        text = f"{subject}\n\n{why}\n\nYour work was {received}.\n"
        return Email(student.id, to, subject, text, plain_page(text))

    if attempt.state != "graded":
        own = record.attempts.handed_in_by([sender(record, attempt)])
        if count_that_day(own, attempt.state, time, zone) > _EMAILS_A_DAY.get(attempt.state, 0):
            return None
        return notice("not graded", _why_not(attempt, counts, limit, str(zone)))
    result = record.result(student, attempt, for_student=True, sight=sight_of(record))
    if result.attention:
        text = "Your instructor will look at it before you get a report."
        return notice("received", " ".join([*why_held(result), text]))
    graded = record.attempts.handed_in_by(record.members(student))
    note = f"Attempt {sum(one.state == 'graded' for one in graded)}, {received}."
    if not counts:
        note += f" {why_not_counting(record, student, attempt)}"
    if limit:
        left = max(limit - count_that_day(graded, "graded", time, zone), 0)
        note += f" {plural(left, 'attempt')} left that day."
    email = report_email(result, to, templates, note)
    return email if counts else replace(email, digest="")


def _why_not(attempt: Attempt, counts: bool, limit: int | None, zone: str) -> str:
    if attempt.state == "refused":
        return attempt.refusal + ("" if counts else " Your earlier work still counts.")
    if attempt.state == "closed":
        return f"{CLOSED} Any earlier work still counts."
    if attempt.state == "repeat":
        return "These are the same files as in your last graded attempt, which still counts."
    return (
        f"You have reached the limit of {plural(limit or 0, 'attempt')} a day, so your last graded "
        "attempt still counts. Nothing more that you hand in today will be graded or answered. "
        f"Hand it in again after midnight ({zone})."
    )
