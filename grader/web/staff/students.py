"""One student on one exercise: extensions, changes of score, and requests for a regrade."""

from dataclasses import replace
from datetime import timedelta

from flask import abort, g, request
from werkzeug.wrappers import Response

from grader.base.due_dates import show_time
from grader.base.errors import UserError
from grader.classroom import Record, adjusting, regrades
from grader.classroom.adjusting import AdjustRequest, describe
from grader.classroom.changes import Account, NotMade
from grader.classroom.receipts import receipts, scores_of
from grader.classroom.timetable import closes_for
from grader.lms.roster.member import ClassMember
from grader.report.outline import outline
from grader.scores.lateness import latest
from grader.scores.rules import Change
from grader.web.context import (
    done,
    exercise,
    page,
    record_of,
    student_in,
    user,
)
from grader.web.forms import Form, Line, Number, Text, Tick, Whole, read, read_fields
from grader.web.routes import INSTRUCTORS, STAFF, Routes
from grader.web.student.reports import report_page

routes = Routes("students", "/staff/exercises/<name>")


class AdjustForm(Form):  # type: ignore[misc]
    days = Whole("More days", 1, 999)
    due = Text()
    submitted = Text()
    points = Number("Points")
    score = Number("Score")
    excuse = Tick()
    accept = Tick()
    pick = Whole("Attempt")
    attempt = Whole("Attempt")
    for_student = Tick()
    undo = Whole("Number")
    group = Tick()
    reason = Line()
    why = Line()
    because = Line()


class AnswerForm(Form):  # type: ignore[misc]
    number = Whole("Number")


@routes.page("/students/<id>", STAFF)
def show(name: str, id: str) -> str:
    live = exercise(name)
    record, student = record_of(live), student_in(live, id)
    result, own = record.result(student), receipts(record, student)[::-1]
    return page(
        "staff/student",
        live=live,
        student=student,
        result=result,
        outline=outline(result),
        due=record.deadline(student),
        closes=closes_for(record, student),
        receipts=own,
        scores=scores_of(record, student, own, for_student=False),
        extension=_extension(record, student),
        changes=[
            (past, describe(record, student, past.change))
            for past in record.adjustments.history(student)
        ],
    )


@routes.page("/students/<id>/as-student", STAFF)
def as_student(name: str, id: str) -> str:
    student, number = student_in(live := exercise(name), id), request.args.get("attempt", 0, int)
    own = receipts(record_of(live), student)
    found = next((one for one in own if (one.number == number if number else one.counts)), None)
    return report_page(live, student, found or (abort(404) if number else None))


@routes.form("/students/<id>", INSTRUCTORS, back=show)
def adjust(name: str, id: str) -> Response:
    live = exercise(name)
    student = student_in(live, id)
    typed = read(AdjustForm).data
    reason, whole_group = (
        typed.pop("reason") + typed.pop("why") + typed.pop("because"),
        typed.pop("group"),
    )
    wanted = AdjustRequest(
        student.id, **typed, reason=reason, whole_group=whole_group, author=user().name
    )
    if wanted.days and wanted.due:
        raise UserError("Give either more days or a new due date.")
    is_change = bool(wanted.days or wanted.due or wanted.submitted or wanted.excuse or wanted.pick)
    is_change |= wanted.points is not None or wanted.score is not None
    if not (is_change or wanted.accept or wanted.undo):
        raise UserError("Fill in what should change.")
    if is_change and not wanted.reason:
        raise UserError("Add the reason. The student will see it.")
    record = record_of(live)
    if (
        wanted.submitted
        and live.rules.due
        and live.rules.moment(wanted.submitted).timestamp() > g.time + 86400
    ):
        raise UserError("That time of hand-in is still to come. Check its date.")
    if wanted.days and (earlier := _extension(record, student)):
        wanted = _on_top_of(earlier, wanted, record)
    if wanted.points is not None or wanted.score is not None:
        _ask_if_above_the_maximum(record, wanted)
    result = adjusting.adjust(record, wanted)
    if (wanted.days or wanted.due) and (due := record.deadline(student)) and due.tzinfo:
        result.remarks.append(f"Their due date is {show_time(due, due.tzinfo)}.")
    lines = ["Saved.", *(f"{line}." for line, _ in result.changed), *dict.fromkeys(result.remarks)]
    return done(" ".join(lines), ".show", name=name, id=id)


def _extension(record: Record, student: ClassMember) -> Change | None:
    return latest(list(record.adjustments.in_force(student).values()), "extension")


def _on_top_of(earlier: Change, wanted: AdjustRequest, record: Record) -> AdjustRequest:
    """More days add to the extension that the page showed, so a second click adds none."""
    if request.form.get("extension", str(earlier)) != str(earlier):
        raise UserError(
            "They have been given an extension meanwhile. Look at their due date again."
        )
    assert wanted.days
    if earlier.time is None:
        return replace(wanted, days=earlier.days + wanted.days)
    due = earlier.time.astimezone(record.rules.zone) + timedelta(days=wanted.days)
    return replace(wanted, days=None, due=due.isoformat(timespec="seconds"))


def _ask_if_above_the_maximum(record: Record, wanted: AdjustRequest) -> None:
    with record.term.trial():
        changed = adjusting.adjust(record, wanted).changed
    above = [
        f"{line}. That is above the maximum of {result.max_points}."
        for line, result in changed
        if result.score > result.max_points and (wanted.points or 0) >= 0
    ]
    account = Account("", above, is_undone_in_history=False)
    if above and request.form.get("seen") != account.fingerprint:
        raise NotMade(account)


@routes.page("/regrades", STAFF)
def regrade_requests(name: str) -> str:
    live = exercise(name)
    requests = [one for one in record_of(live).regrades.requests() if one.person in live.by_key]
    return page("staff/regrades", live=live, requests=requests)


@routes.form("/regrades", STAFF, back=regrade_requests)
def answer(name: str) -> Response:
    live, number = exercise(name), read(AnswerForm).number.data or 0
    [text] = read_fields(**{f"answer-{number}": Text()}).values()
    regrades.answer(record_of(live), number, text, user().name)
    return done("The student has your answer.", ".regrade_requests", name=name)
