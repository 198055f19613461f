"""A receipt that turns into the report, earlier attempts, and asking for a regrade."""

import threading
from typing import Any

from flask import abort
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom import regrades
from grader.classroom.receipts import Receipt, receipts
from grader.classroom.showing import Shown, shown_to
from grader.record.regrade_log import RegradeLog
from grader.report.code import code_view
from grader.report.outline import outline
from grader.term.live.exercises import LiveExercise
from grader.web.context import done, exercise, page, record_of, site, typed, user
from grader.web.routes import STUDENTS, Routes

routes = Routes("reports", "/exercises/<name>")

_holding = threading.Semaphore(4)  # requests that wait, each of which takes up a server's thread


@routes.page("/receipts/<code>", STUDENTS)
def receipt(name: str, code: str) -> str:
    live = exercise(name)
    found = _find(live, code=code)
    if found.attempt:
        return _report(live, found)
    return page("student/receipt", live=live, receipt=found, progress=_progress(live, found))


@routes.page("/receipts/<code>/progress", STUDENTS)
def progress(name: str, code: str) -> dict[str, Any]:
    """At the head of the queue the answer waits for the report, so that it shows at once."""
    live = exercise(name)
    news = _progress(live, _find(live, code=code))
    if news.get("wait") != 0:
        return news
    if not _holding.acquire(blocking=False):
        return news | {"wait": 0.5}
    try:
        site().service.answering.wait_for(lambda: _find(live, code=code).status != "waiting", 2)
    finally:
        _holding.release()
    return _progress(live, _find(live, code=code))


@routes.page("/attempts/<int:number>", STUDENTS)
def attempt(name: str, number: int) -> str:
    live = exercise(name)
    return _report(live, _find(live, number=number) if number else abort(404))


@routes.page("/report", STUDENTS)
def report(name: str) -> str:
    """For the attempt that counts. A score can also stand without any."""
    live = exercise(name)
    own = receipts(record_of(live), user().classes[name])
    return _report(live, next((one for one in own if one.counts), None))


@routes.form("/report", STUDENTS, back=report)
def ask_for_regrade(name: str) -> Response:
    live = exercise(name)
    record, student = record_of(live), user().classes[name]
    subject = _subjects(live, shown_to(record, student, live.options.feedback)).get(typed("about"))
    if subject is None:
        raise UserError("Choose what your request is about. The report may have changed meanwhile.")
    regrades.ask(record, student, subject, typed("reason"))
    return done("Your request is with the staff. The answer will be here.", ".report", name=name)


def _find(live: LiveExercise, **wanted: str | int) -> Receipt:
    for one in receipts(record_of(live), user().classes[live.name]):
        if all(getattr(one, field) == value for field, value in wanted.items()):
            return one
    abort(404)


def _progress(live: LiveExercise, receipt: Receipt) -> dict[str, Any]:
    """Whoever is far back in the queue asks seldom, so that a crowd does not slow it."""
    service = site().service
    if receipt.status != "waiting" or not receipt.time:
        return {"done": True}
    if live.name in service.answering.problems:
        text = (
            "Grading is paused until your instructor mends something. Your time of hand-in stands."
        )
        return {"done": False, "text": text, "wait": 10}
    place = service.place_in_queue(receipt.time.timestamp() - 1e-5)
    text = f"You are number {place:,} in the queue."
    text = "You are first in the queue. Your report is on its way." if place == 1 else text
    return {"done": False, "text": text, "wait": 0 if place == 1 else min(place / 4, 15)}


def _report(live: LiveExercise, receipt: Receipt | None) -> str:
    record, student = record_of(live), user().classes[live.name]
    attempt = receipt.attempt if receipt else None
    shown = shown_to(record, student, live.options.feedback, attempt, live.rules)
    files = record.submission(attempt.digest).files if attempt and attempt.digest else {}
    counts = receipt is None or receipt.counts
    return page(
        "student/report",
        live=live,
        receipt=receipt,
        shown=shown,
        outline=outline(shown.result) if shown.result else None,
        view=code_view(shown.result or record.blank, files) if files else None,
        subjects=_subjects(live, shown) if counts else {},
        regrades=RegradeLog(record).requests(student.id) if counts else [],
    )


def _subjects(live: LiveExercise, shown: Shown) -> dict[str, str]:
    return regrades.subjects(shown.result, list(live.rules.rubric)) if shown.result else {}
