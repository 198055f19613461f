"""One student on one exercise: extensions, changes of score, and requests for a regrade."""

from functools import partial

from flask import request, url_for
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.base.text import one_line
from grader.classroom import regrades
from grader.classroom.adjusting import AdjustRequest, adjust_in, describe
from grader.classroom.receipts import receipts
from grader.record.regrade_log import RegradeLog
from grader.report.outline import outline
from grader.term.live.letters import letter
from grader.web.context import (
    done,
    exercise,
    note_event,
    page,
    record_of,
    site,
    student_in,
    typed,
    typed_number,
    typed_points,
    user,
)
from grader.web.routes import INSTRUCTORS, STAFF, Routes

routes = Routes("students", "/staff/exercises/<name>")


@routes.page("/students/<id>", STAFF)
def show(name: str, id: str) -> str:
    live = exercise(name)
    record, student = record_of(live), student_in(live, id)
    result = record.result(student)
    return page(
        "staff/student",
        live=live,
        student=student,
        result=result,
        outline=outline(result),
        due=record.deadline(student, live.rules),
        receipts=receipts(record, student)[::-1],
        changes=[(past, describe(past.change, live.rules)) for past in record.change_history(id)],
    )


@routes.form("/students/<id>", INSTRUCTORS, back=show)
def adjust(name: str, id: str) -> Response:
    live = exercise(name)
    student = student_in(live, id)
    wanted = AdjustRequest(
        student.id,
        days=typed_number("days", "More days", 1, 999),
        due=typed("due") or None,
        submitted=typed("submitted") or None,
        points=typed_points("points", "Points"),
        score=typed_points("score", "Score"),
        excuse="excuse" in request.form,
        accept="accept" in request.form,
        undo=typed_number("undo", "Number", 1, 10**9 - 1),
        whole_group="group" in request.form,
        reason=one_line(typed("reason") or typed("why"))[:500],
        author=user().name,
    )
    if wanted.days and wanted.due:
        raise UserError("Give either more days or a new due date.")
    is_change = bool(wanted.days or wanted.due or wanted.submitted or wanted.excuse)
    is_change |= wanted.points is not None or wanted.score is not None
    if not (is_change or wanted.accept or wanted.undo):
        raise UserError("Fill in what should change.")
    if is_change and not wanted.reason:
        raise UserError("Add the reason. The student will see it.")
    result = adjust_in(record_of(live), wanted)
    if wanted.undo:
        note_event(f"Took back adjustment #{wanted.undo} of {name}, for {student.label}.")
    lines = ["Saved.", *(f"{line}." for line, _ in result.changed), *dict.fromkeys(result.remarks)]
    return done(" ".join(lines), ".show", name=name, id=id)


@routes.page("/regrades", STAFF)
def regrade_requests(name: str) -> str:
    live = exercise(name)
    students = {student.id: student for student in live.students}
    requests = [one for one in RegradeLog(record_of(live)).requests() if one.student in students]
    return page("staff/regrades", live=live, requests=requests, students=students)


@routes.form("/regrades", STAFF, back=regrade_requests)
def answer(name: str) -> Response:
    live, number = exercise(name), typed_number("number", "Number", 1, 10**9 - 1) or 0
    asked = regrades.answer(record_of(live), number, typed(f"answer-{number}"), user().name)
    student = next((one for one in live.students if one.id == asked.student), None)
    if student and (letters := site().service.letters):
        link = site().url + url_for("reports.report", name=name).removeprefix(request.script_root)
        subject, text = f"{live.title}: your regrade request", "It has an answer. Read it here:"
        letters.post(partial(letter, student.name, student.email, subject, text, link))
    return done("The student has your answer.", ".regrade_requests", name=name)
