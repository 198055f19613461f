"""A student's list of exercises, one exercise's page, and handing in."""

import io
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timezone

from flask import g, redirect, request, url_for
from werkzeug.datastructures import FileStorage
from werkzeug.wrappers import Response

from grader.base.errors import Refused
from grader.classroom.current import CurrentExercise
from grader.classroom.exercise_state import State
from grader.classroom.late_cost import late_cost, slip_days_left
from grader.classroom.receipts import Receipt, attempts_left, receipts, scores_of, take_upload
from grader.classroom.regrades import unread_answers
from grader.classroom.showing import Shown, shown_to
from grader.classroom.timetable import closes_for, state_for
from grader.intake.upload import MAX_BYTES, MB, Entry, is_junk
from grader.web.context import done, exercise, me_in, page, record_of, site, term, user
from grader.web.routes import MEMBERS, STUDENTS, Routes

routes = Routes("student")

_reading = threading.Semaphore(2)  # uploads that are unpacked in memory at once


@dataclass(frozen=True)
class Standing:
    """Where the student stands on one exercise."""

    live: CurrentExercise
    state: State
    due: datetime | None
    closes: datetime | None
    shown: Shown
    receipts: list[Receipt]  # the latest first
    has_new_answer: bool

    @classmethod
    def of(cls, live: CurrentExercise) -> "Standing":
        record, student = record_of(live), me_in(live)
        return cls(
            live,
            state_for(record, student, g.time),
            record.deadline(student),
            closes_for(record, student),
            shown_to(record, student, summary=True),
            receipts(record, student)[::-1],
            unread_answers(record, student),
        )

    @property
    def is_past_due(self) -> bool:
        now = datetime.now(timezone.utc).replace(microsecond=0)
        return bool(self.due and now > self.due)

    @property
    def waiting(self) -> Receipt | None:
        return next((one for one in self.receipts if one.status == "waiting"), None)


@routes.page("/", MEMBERS)
def home() -> str | Response:
    if user().is_staff:
        return redirect(url_for("staff.home"))
    own = (live for live in term().exercises.values() if user().key in live.by_key)
    standings = [Standing.of(live) for live in own if live.is_released]
    days = next((_slip_days(one) for one in standings if one.shown.slip_days), None)
    return page("student/home", standings=standings, slip_days=days)


def _slip_days(standing: Standing) -> int | None:
    live = standing.live
    return slip_days_left(record_of(live), me_in(live)) if standing.shown.slip_days else None


@routes.page("/exercises/<name>", STUDENTS)
def exercise_page(name: str) -> str:
    live = exercise(name)
    record, student = record_of(live), me_in(live)
    if (standing := Standing.of(live)).state == "open":
        site().service.worker.expect(name)
    return page(
        "student/exercise",
        live=live,
        standing=standing,
        scores=scores_of(record, student, standing.receipts, for_student=True),
        slip_days=_slip_days(standing),
        cost=late_cost(record, student, datetime.now(timezone.utc)),
        group=student.group,
        partners=record.members(student)[1:],
        left=attempts_left(record, student, live.limits["site"]),
        megabytes=MAX_BYTES // MB,
    )


@routes.form("/exercises/<name>", STUDENTS, back=exercise_page, megabytes=MAX_BYTES // MB)
def hand_in(name: str) -> Response:
    files = [file for file in request.files.getlist("files") if file.filename]
    return take_files(name, [_entry(file) for file in files if not is_junk(file.filename or "")])


def take_files(name: str, files: Iterable[Entry]) -> Response:
    live = exercise(name)
    if not (files := list(files)):
        raise Refused("No file was chosen, so nothing was handed in. Choose your files first.")
    cost = late_cost(record_of(live), me_in(live), datetime.fromtimestamp(g.time, timezone.utc))
    if cost.lowers_another and request.form.get("cost", "shown") != "shown":
        raise Refused(
            "Nothing was handed in, as that would now lower another score. Read what it costs "
            "below. If you want to go on, choose your files again."
        )
    try:
        with _reading:
            code = take_upload(record_of(live), live.exercise, me_in(live), files, g.time)
    except Refused as error:
        raise Refused(f"Nothing was handed in. {error}") from error
    site().service.worker.wake()
    return done("", "reports.receipt", name=name, code=code)


def _entry(file: FileStorage) -> Entry:
    size = file.stream.seek(0, io.SEEK_END)
    file.stream.seek(0)
    return Entry(file.filename or "", size, file.stream.read)
