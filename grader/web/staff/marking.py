"""Marking one hand-in after another. Several people can mark at once."""

import time
from collections import defaultdict

from flask import abort, g, redirect, request, url_for
from msgspec.structs import replace
from werkzeug.wrappers import Response

from grader.classroom import Record
from grader.classroom.current import CurrentExercise
from grader.classroom.marks.giving import (
    Marks,
    Seen,
    release_marks,
    save_comment,
    saved_comments,
    seen_now,
    sharing_work,
    store_marks,
    unmarked,
)
from grader.lms.roster.member import ClassMember
from grader.report.code import code_view
from grader.report.outline import outline
from grader.scores.result import Comment
from grader.web.context import (
    done,
    exercise,
    page,
    record_of,
    student_in,
    user,
)
from grader.web.forms import Form, Number, Text, Tick, Whole, read, read_fields
from grader.web.routes import INSTRUCTORS, STAFF, Routes

routes = Routes("marking", "/staff/exercises/<name>")

_PRESENT_SECONDS = 600
_looking: dict[tuple[str, str], tuple[str, float]] = {}  # by OUT and marker: at whom, and since


class MarkingForm(Form):  # type: ignore[misc]
    revision = Whole("Revision", 0)
    version = Text()
    comment = Text()
    file = Text()
    line = Whole("Line", 1, 10**6)
    keep = Tick()
    remove = Whole("Number")
    confirm = Tick()
    forget = Text()
    go = Text()
    anchor = Text()


class ReleaseForm(Form):  # type: ignore[misc]
    released = Text()


@routes.page("/mark", STAFF)
def start(name: str) -> str | Response:
    live = exercise(name)
    if not (hand_ins := _hand_ins(record_of(live))):
        return page("staff/nothing_to_mark", live=live)
    student = _next_unmarked(live, hand_ins) or hand_ins[0]
    return redirect(url_for(".show", name=name, id=student.id))


@routes.page("/mark/<id>", STAFF)
def show(name: str, id: str) -> str | Response:
    live = exercise(name)
    record, student = record_of(live), student_in(live, id)
    # What is stored after this look is a conflict, and not something that the marker has seen.
    if (seen := seen_now(record, student)) is None:
        return redirect(url_for("students.show", name=name, id=id))
    result, log, hand_ins = record.result(student), record.marking, _hand_ins(record)
    marking = log.of(student, seen.revision)
    outdated, comments = marking.outdated(seen.version, live.rules.rubric), defaultdict(list)
    for number, comment in marking.comments.items():
        place = (comment.file, comment.line) if comment.line and number not in outdated else None
        comments[place].append((number, comment, log.author(number)))
    _looking[str(live.out), user().name] = id, time.monotonic()
    return page(
        "staff/marking",
        live=live,
        student=student,
        sharing=sharing_work(record, student),
        result=result,
        outline=outline(result),
        view=code_view(replace(result, comments=()), record.files(student)),
        seen=seen,
        marks={
            n: (points, log.author(marking.number_of(n))) for n, points in marking.marks.items()
        },
        typed_marks=_typed_marks(live, record, student) if g.problem else {},
        comments=dict(comments),
        is_outdated=bool(outdated),
        saved=saved_comments(record),
        place=_place(record, hand_ins, student) + 1,
        count=len(hand_ins),
        to_mark=len(unmarked(record, hand_ins)),
        others=[marker for marker, at in _others(live).items() if at == id],
        regrades=[one for one in record.regrades.requests(student) if not one.answer],
    )


@routes.form("/mark/<id>", STAFF, back=show)
def save(name: str, id: str) -> Response:
    """Every button on the page saves, so that moving on never loses a mark."""
    live = exercise(name)
    record, student = record_of(live), student_in(live, id)
    form = read(MarkingForm)
    seen, text, line = (
        Seen(form.revision.data or 0, form.version.data),
        form.comment.data,
        form.line.data,
    )
    changed = read_fields(
        **{f"mark:{name}": Number(name) for name in _typed_marks(live, record, student)}
    )
    marks = Marks(
        points={field.removeprefix("mark:"): points for field, points in changed.items()},
        comments=[Comment(text, form.file.data or None, line)] if text else [],
        remove=[form.remove.data] if form.remove.data else [],
        confirm=form.confirm.data,
        seen=seen,
    )
    count = 0
    if marks != Marks(seen=seen, comments=[], remove=[]):
        count = store_marks(record, sharing_work(record, student), marks, user().name)
    if text and form.keep.data:
        save_comment(record, text)
    if form.forget.data:
        save_comment(record, form.forget.data, keep=False)
    message = f"Saved for {student.name or id}." if count else ""
    if (go := form.go.data) and (following := _following(live, student, go)):
        return done(message, ".show", name=name, id=following.id)
    if go:
        message += " Nothing else is free to mark." if go == "unmarked" else " The list ends here."
    view = {"_anchor": form.anchor.data} if marks.comments and line and not go else {}
    return done(message, ".show", name=name, id=id, **view)


@routes.form("/release", INSTRUCTORS, back=lambda name: abort(400))
def release(name: str) -> Response:
    live, is_released = exercise(name), read(ReleaseForm).released.data == "yes"
    release_marks(record_of(live), is_released, user().name)
    message = f"Students {'can' if is_released else 'cannot'} see their marks and comments now."
    if is_released and not live.is_released:
        message = "The marks are released. Students see them once the exercise is no longer hidden."
    return done(message, "insight.overview", name=name)


def _typed_marks(live: CurrentExercise, record: Record, student: ClassMember) -> dict[str, str]:
    """The fields that were changed. One left alone must not undo another marker's change."""
    before = record.marking.of(student, min(request.form.get("revision", 0, int), 10**9)).marks
    typed = read_fields(**{f"mark:{name}": Text() for name in live.rules.rubric})
    texts = {field.removeprefix("mark:"): text for field, text in typed.items()}
    return {name: text for name, text in texts.items() if text and text != str(before.get(name))}


def _hand_ins(record: Record) -> list[ClassMember]:
    """One student for each, since a group's is marked once."""
    students = record.with_work()
    return [
        s for s in students if not s.group or s.id == min(one.id for one in sharing_work(record, s))
    ]


def _place(record: Record, hand_ins: list[ClassMember], student: ClassMember) -> int:
    ids = {member.id for member in sharing_work(record, student)}
    return next((number for number, one in enumerate(hand_ins) if one.id in ids), 0)


def _following(live: CurrentExercise, student: ClassMember, go: str) -> ClassMember | None:
    hand_ins = _hand_ins(record_of(live))
    here = _place(record_of(live), hand_ins, student)
    if go == "unmarked":
        return _next_unmarked(live, hand_ins[here + 1 :] + hand_ins[:here])
    place = here + (-1 if go == "previous" else 1)
    return hand_ins[place] if 0 <= place < len(hand_ins) else None


def _next_unmarked(live: CurrentExercise, hand_ins: list[ClassMember]) -> ClassMember | None:
    """It passes over those that another marker has open."""
    taken = set(_others(live).values())
    return next((one for one in unmarked(record_of(live), hand_ins) if one.id not in taken), None)


def _others(live: CurrentExercise) -> dict[str, str]:
    """Whose work each other marker has open."""
    return {
        marker: id
        for (out, marker), (id, since) in _looking.copy().items()
        if out == str(live.out)
        and marker != user().name
        and time.monotonic() < since + _PRESENT_SECONDS
    }
