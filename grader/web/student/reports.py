"""A receipt that turns into the report, earlier attempts, and asking for a regrade."""

import threading
import time
from typing import Any

from flask import abort
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom import regrades
from grader.classroom.current import CurrentExercise
from grader.classroom.progress import check_changes, code_changes
from grader.classroom.receipts import Receipt, is_waiting, receipts
from grader.classroom.showing import Shown, shown_to, why_not_counting
from grader.lms.roster.member import ClassMember
from grader.report.code import code_view
from grader.report.outline import outline
from grader.web.context import done, exercise, me_in, page, record_of, site, stored, term, user
from grader.web.forms import Form, Text, read
from grader.web.pictures import pictures_address
from grader.web.routes import STUDENTS, Routes

routes = Routes("reports", "/exercises/<name>")

_holding = threading.Semaphore(4)  # requests that wait, each of which takes up a server's thread


class RegradeForm(Form):  # type: ignore[misc]
    about = Text()
    reason = Text()


@routes.page("/receipts/<code>", STUDENTS)
def receipt(name: str, code: str) -> str:
    live = exercise(name)
    found = _find(live, code=code)
    if found.number:
        return report_page(live, me_in(live), found)
    return page("student/receipt", live=live, receipt=found, progress=_progress(live, found))


@routes.page("/receipts/<code>/progress", STUDENTS)
def progress(name: str, code: str) -> dict[str, Any]:
    """At the head of the queue the answer waits for the report, so that it shows at once."""
    live = exercise(name)
    news = _progress(live, found := _find(live, code=code))
    if news.get("wait") != 0:
        return news
    if not _holding.acquire(blocking=False):
        return news | {"wait": 0.5}
    try:
        until = time.monotonic() + 2
        while time.monotonic() < until and is_waiting(record_of(live), found):
            time.sleep(0.015)
    finally:
        _holding.release()
    return _progress(live, _find(live, code=code))


@routes.page("/attempts/<int:number>", STUDENTS)
def attempt(name: str, number: int) -> str:
    live = exercise(name)
    return report_page(live, me_in(live), _find(live, number=number) if number else abort(404))


@routes.page("/report", STUDENTS)
def report(name: str) -> str:
    """For the attempt that counts. A score can also stand without any."""
    live = exercise(name)
    own = receipts(record_of(live), me_in(live))
    return report_page(live, me_in(live), next((one for one in own if one.counts), None))


@routes.form("/report", STUDENTS, back=report)
def ask_for_regrade(name: str) -> Response:
    live = exercise(name)
    record, student = record_of(live), me_in(live)
    form = read(RegradeForm)
    subject = _subjects(live, shown_to(record, student)).get(form.about.data)
    if subject is None:
        raise UserError("Choose what your request is about. The report may have changed meanwhile.")
    regrades.ask(record, student, subject, form.reason.data)
    return done("Your request is with the staff. The answer will be here.", ".report", name=name)


def _find(live: CurrentExercise, **wanted: str | int) -> Receipt:
    for one in receipts(record_of(live), me_in(live)):
        if all(getattr(one, field) == value for field, value in wanted.items()):
            return one
    abort(404)


def _progress(live: CurrentExercise, receipt: Receipt) -> dict[str, Any]:
    """Whoever is far back in the queue asks seldom, so that a crowd does not slow it."""
    service = site().service
    if receipt.status != "waiting" or not receipt.time:
        return {"done": True}
    if live.name in service.worker.problems:
        text = (
            "Grading is paused until your instructor fixes a problem. Your time of hand-in stands."
        )
        return {"done": False, "text": text, "wait": 10}
    moving = [
        one.id for one in term().exercises.values() if one.name not in service.worker.problems
    ]
    place = stored().queue.place(receipt.attempt.id, moving)
    text = f"You are number {place:,} in the queue."
    text = "You are first in the queue. Your report is on its way." if place == 1 else text
    return {"done": False, "text": text, "wait": 0 if place == 1 else min(place / 4, 15)}


def report_page(live: CurrentExercise, student: ClassMember, receipt: Receipt | None) -> str:
    """Staff get the same page, without its form."""
    record, attempt = record_of(live), receipt.attempt if receipt else None
    shown, digest = shown_to(record, student, attempt), attempt.digest if attempt else ""
    files = record.attempts.submission(digest).handed_in if digest else {}
    counts = receipt is None or receipt.counts
    if counts and not user().is_staff:
        regrades.unread_answers(record, student, reads=True)
    return page(
        "student/report",
        live=live,
        student=student,
        receipt=receipt,
        why_not="" if counts or not attempt else why_not_counting(record, student, attempt),
        shown=shown,
        outline=outline(shown.result) if shown.result else None,
        view=code_view(shown.result or record.blank, files) if files else None,
        pictures=pictures_address(live, student, digest) if digest else "",
        since=_since(live, student, receipt, shown, files) if receipt and files else None,
        subjects=_subjects(live, shown) if counts and not user().is_staff else {},
        regrades=record.regrades.requests(*record.members(student)) if counts else [],
    )


def _since(
    live: CurrentExercise,
    student: ClassMember,
    receipt: Receipt,
    shown: Shown,
    files: dict[str, bytes],
) -> dict[str, Any] | None:
    """What has changed since the attempt before."""
    record = record_of(live)
    earlier = list(enumerate(record.attempts.of(student), 1))[: receipt.number - 1]
    for number, attempt in (one for one in reversed(earlier) if one[1].digest):
        old = shown_to(record, student, attempt).result
        fixed, broken = check_changes(old, shown.result) if old and shown.result else ([], [])
        lines = code_changes(record.attempts.submission(attempt.digest).handed_in, files)
        return {"number": number, "fixed": fixed, "broken": broken, "lines": lines}
    return None


def _subjects(live: CurrentExercise, shown: Shown) -> dict[str, str]:
    return regrades.subjects(shown.result, list(live.rules.rubric)) if shown.result else {}
