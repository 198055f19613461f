"""One student on one exercise: extensions, changes of score, and requests for a regrade."""

from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom import adjusting, regrades
from grader.classroom.adjusting import AdjustRequest, describe
from grader.classroom.receipts import receipts
from grader.report.outline import outline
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

routes = Routes("students", "/staff/exercises/<name>")


class AdjustForm(Form):  # type: ignore[misc]
    days = Whole("More days", 1, 999)
    due = Text()
    submitted = Text()
    points = Number("Points")
    score = Number("Score")
    excuse = Tick()
    accept = Tick()
    undo = Whole("Number")
    group = Tick()
    reason = Line()
    why = Line()


class AnswerForm(Form):  # type: ignore[misc]
    number = Whole("Number")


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
        due=record.deadline(student),
        receipts=receipts(record, student)[::-1],
        changes=[
            (past, describe(past.change, live.rules))
            for past in record.adjustments.history(student)
        ],
    )


@routes.form("/students/<id>", INSTRUCTORS, back=show)
def adjust(name: str, id: str) -> Response:
    live = exercise(name)
    student = student_in(live, id)
    typed = read(AdjustForm).data
    reason, whole_group = typed.pop("reason") + typed.pop("why"), typed.pop("group")
    wanted = AdjustRequest(
        student.id, **typed, reason=reason, whole_group=whole_group, author=user().name
    )
    if wanted.days and wanted.due:
        raise UserError("Give either more days or a new due date.")
    is_change = bool(wanted.days or wanted.due or wanted.submitted or wanted.excuse)
    is_change |= wanted.points is not None or wanted.score is not None
    if not (is_change or wanted.accept or wanted.undo):
        raise UserError("Fill in what should change.")
    if is_change and not wanted.reason:
        raise UserError("Add the reason. The student will see it.")
    result = adjusting.adjust(record_of(live), wanted)
    lines = ["Saved.", *(f"{line}." for line, _ in result.changed), *dict.fromkeys(result.remarks)]
    return done(" ".join(lines), ".show", name=name, id=id)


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
