"""Requests for a regrade: what a student can ask about, asking, and answering."""

import hashlib
from urllib.parse import quote

from grader.base.errors import UserError
from grader.classroom.replies import queue_email
from grader.classroom.sign_in import site_url
from grader.lms.roster.member import ClassMember
from grader.mail.message import link_email
from grader.record.record import Record
from grader.record.regrade_log import Regrade
from grader.report.outline import cause_blocks
from grader.scores.result import Result
from grader.text import one_line, printable, shorten

__all__ = ["Regrade"]

MAX_TEXT = 3000  # characters
_MOST_UNANSWERED = 10  # of one student on one exercise


def subjects(result: Result, rubric: list[str]) -> dict[str, str]:
    """What a student who sees `result` can ask about, each under a key that changes with it."""
    texts = [f"{block.heading}: {block.cause.explanation}" for block in cause_blocks(result)]
    for comment in result.comments:
        place = f" on {comment.file}, {comment.line_name}" if comment.line else ""
        texts.append(f"Comment{place}: {comment.text}")
    marks = [category for category in result.categories if category.name in rubric]
    texts += [f"Mark for {mark.name}: {mark.points} of {mark.max_points}" for mark in marks]
    texts += [f"{one.label}: {one.reason}" for one in result.adjustments if one.points < 0]
    texts = [shorten(one_line(text), 400) for text in texts]
    return {hashlib.sha256(text.encode("utf-8")).hexdigest()[:12]: text for text in texts}


def ask(record: Record, student: ClassMember, subject: str, reason: str) -> None:
    log, reason = record.regrades, _checked(reason, "Say why you think that it is wrong")
    with record.term.transaction():
        waiting = [one.subject for one in log.requests(*record.members(student)) if not one.answer]
        if subject in waiting:
            raise UserError(
                "You or your group have asked about this already. Please wait for the answer."
            )
        if len(waiting) >= _MOST_UNANSWERED:
            raise UserError(f"You have {len(waiting)} requests open. Please wait for an answer.")
        log.add(student, subject, reason)


def answer(record: Record, number: int, text: str, author: str) -> None:
    """The student is mailed a link to it. It changes no score: marks and adjustments do that."""
    log, text = record.regrades, _checked(text, "Write an answer")
    with record.term.transaction():
        request = next((one for one in log.requests() if one.number == number), None)
        if request is None:
            raise UserError(f"There is no regrade request #{number}.")
        if request.answer:
            raise UserError(f"{request.author or 'Someone'} has answered #{number} already.")
        log.answer(number, text, author)
        asker = record.student(request.person)
        for student in record.members(asker) if asker else ():
            _tell(record, student)


def waiting(record: Record) -> list[str]:
    return [
        one_line(f"#{one.number} {record.term.person(one.person).label} asks about: {one.subject}")
        + f"\n    {one_line(one.reason)}"
        for one in record.regrades.requests()
        if not one.answer
    ] or ["No request waits for an answer."]


def unread_answers(record: Record, student: ClassMember, reads: bool = False) -> bool:
    """Whether there were any. If the student `reads` them now, there are none from then on."""
    answered = [
        one.number for one in record.regrades.requests(*record.members(student)) if one.answer
    ]
    name = f"_answers read by {student.key}"
    is_new = bool({*answered} - {*record.facts.get(name, list[int], [])})
    if is_new and reads:
        record.facts.set(name, answered)
    return is_new


def _tell(record: Record, student: ClassMember) -> None:
    term = record.term
    link = f"{site_url(term)}/exercises/{quote(record.name)}/report"
    subject, text = f"{record.blank.title}: your regrade request", "It has an answer. Read it here:"
    email = link_email(student.name, student.email, subject, text, link)
    if email and term.facts.get("_site has mail", bool, True):
        queue_email(record, student, email)


def _checked(text: str, fix: str) -> str:
    text = printable("\n".join(text.strip().splitlines()))
    if not 0 < len(text) <= MAX_TEXT:
        raise UserError(f"{fix}, in at most {MAX_TEXT:,} characters.")
    return text
