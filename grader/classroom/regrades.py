"""Requests for a regrade: what a student can ask about, asking, and answering."""

import hashlib
from pathlib import Path

from grader.base.errors import UserError
from grader.base.text import one_line, printable, shorten
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.record.regrade_log import Regrade, RegradeLog
from grader.report.outline import cause_blocks
from grader.scores.result import Result

MAX_TEXT = 3000  # characters
_MOST_UNANSWERED = 10  # of one student on one exercise


def subjects(result: Result, rubric: list[str]) -> dict[str, str]:
    """What a student who sees `result` can ask about, each under a key that changes with it."""
    texts = [f"{block.heading}: {block.cause.explanation}" for block in cause_blocks(result)]
    for comment in result.comments:
        place = f" on {comment.file}, line {comment.line}" if comment.line else ""
        texts.append(f"Comment{place}: {comment.text}")
    marks = [category for category in result.categories if category.name in rubric]
    texts += [f"Mark for {mark.name}: {mark.points} of {mark.max_points}" for mark in marks]
    texts += [f"{one.label}: {one.reason}" for one in result.adjustments if one.points < 0]
    texts = [shorten(one_line(text), 400) for text in texts]
    return {hashlib.sha256(text.encode("utf-8")).hexdigest()[:12]: text for text in texts}


def ask(record: Record, student: ClassMember, subject: str, reason: str) -> None:
    log, reason = RegradeLog(record), _checked(reason, "Say why you think that it is wrong")
    with record.transaction():
        waiting = [one.subject for one in log.requests(student.id) if not one.answer]
        if subject in waiting:
            raise UserError("You have asked about this already. Please wait for the answer.")
        if len(waiting) >= _MOST_UNANSWERED:
            raise UserError(f"You have {len(waiting)} requests open. Please wait for an answer.")
        log.add(student.id, subject, reason)


def answer(record: Record, number: int, text: str, author: str) -> Regrade:
    """It changes no score: marks and adjustments do that."""
    log, text = RegradeLog(record), _checked(text, "Write an answer")
    with record.transaction():
        request = next((one for one in log.requests() if one.number == number), None)
        if request is None:
            raise UserError(f"There is no regrade request #{number}.")
        if request.answer:
            raise UserError(f"{request.author or 'Someone'} has answered #{number} already.")
        log.answer(number, text, author)
    return request


def answer_and_list(out: Path, number: int | None, text: str, author: str) -> list[str]:
    with Record.open(out) as record:
        if number is not None:
            answer(record, number, text, author)
        labels = {student.id: student.label for student in record.students(former_too=True)}
        return [
            one_line(f"#{one.number} {labels[one.student]} asks about: {one.subject}")
            + f"\n    {one_line(one.reason)}"
            for one in RegradeLog(record).requests()
            if not one.answer
        ] or ["No request waits for an answer."]


def _checked(text: str, fix: str) -> str:
    text = printable("\n".join(text.strip().splitlines()))
    if not 0 < len(text) <= MAX_TEXT:
        raise UserError(f"{fix}, in at most {MAX_TEXT:,} characters.")
    return text
