"""Marking one hand-in after another. Several people can mark at once."""

import time
from collections import defaultdict
from collections.abc import Container

from flask import abort, g, redirect, request, url_for
from msgspec import UNSET
from msgspec.structs import replace
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom import Record
from grader.classroom.current import CurrentExercise
from grader.classroom.marks.giving import (
    Clash,
    Marks,
    Seen,
    files_of,
    followed,
    release_marks,
    save_comment,
    saved_comments,
    seen_now,
    sharing_work,
    store_marks,
    unmarked,
)
from grader.classroom.marks.rubric import former_names
from grader.classroom.progress import code_changes
from grader.lms.roster.member import ClassMember
from grader.report.code import code_view
from grader.report.outline import outline
from grader.scores.marking import Marking
from grader.scores.result import Comment, Points, read_points
from grader.text import listed
from grader.web.context import (
    done,
    exercise,
    name_of,
    page,
    record_of,
    student_in,
    user,
)
from grader.web.forms import Form, Text, Tick, Whole, read
from grader.web.pictures import pictures_address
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
    cell = Whole("Cell", 1, 10**6)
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
    is_new_code = bool(g.problem) and request.form.get("version") != seen.version
    if g.problem and not isinstance(g.error, Clash):  # so the next save still meets any clash
        seen = seen._replace(revision=min(_revision(), seen.revision))
    marking, files = log.of(student, seen.revision), record.handed_in(student)
    view, attempt = (
        code_view(replace(result, comments=()), files),
        record.attempts.counting(student),
    )
    outdated, comments = marking.outdated(seen.version, live.rules.rubric), defaultdict(list)
    for number in marking.comments:
        comment = followed(record, student, marking.notes[number], seen.version)
        line = view.line_at(comment.file, comment.cell or None, comment.line)
        place = (comment.file, line.cell, line.number) if line else None
        comments[place].append((number, comment, log.author(number), number in outdated))
    marked_files = files_of(record, student, [*outdated.values()][-1].version) if outdated else {}
    marks, items = _typed(record, student) if g.problem else ({}, {})
    _looking[str(live.out), user().name] = id, time.monotonic()
    return page(
        "staff/marking",
        live=live,
        student=student,
        sharing=sharing_work(record, student),
        result=result,
        outline=outline(result),
        view=view,
        pictures=pictures_address(live, student, attempt.digest) if attempt else "",
        seen=seen,
        marks=_shown_marks(record, marking, outdated),
        typed_marks=marks,
        items=[
            item
            for item in record.items.values()
            if item.points and item.criterion in live.rules.rubric
        ],
        applied={
            id for id, applies in (dict.fromkeys(marking.items, True) | items).items() if applies
        },
        changes=code_changes(marked_files, files) if marked_files else [],
        is_new_code=is_new_code,
        rubric=_rubric(live),
        comments=dict(comments),
        is_outdated=bool(outdated),
        saved=saved_comments(record),
        place=_place(record, hand_ins, student) + 1,
        count=len(hand_ins),
        to_mark=len(unmarked(record, hand_ins)),
        others=[marker for marker, at in _others(live).items() if at == id],
        regrades=[
            one for one in record.regrades.requests(*record.members(student)) if not one.answer
        ],
    )


@routes.form("/mark/<id>", STAFF, back=show)
def save(name: str, id: str) -> Response:
    """Every button on the page saves, so that moving on never loses a mark."""
    live = exercise(name)
    record, student = record_of(live), student_in(live, id)
    form = read(MarkingForm)
    if form.forget.data:  # this one leaves what was typed unsaved
        save_comment(record, form.forget.data, keep=False)
        raise UserError(
            "That comment is forgotten. What you have typed is still here, not saved yet."
        )
    seen, text, line = (
        Seen(form.revision.data or 0, form.version.data),
        form.comment.data,
        form.line.data,
    )
    typed, items = _typed(record, student)
    if gone := [
        f"{name!r} ({text})" for name, text in typed.items() if name not in live.rules.rubric
    ]:
        raise Clash(f"The rubric no longer has {listed(gone)}. Look at it again, and then save.")
    points = {name: read_points(text) for name, text in typed.items()}
    if wrong := [name for name, text in typed.items() if text and points[name] is None]:
        raise UserError(
            f"{listed(wrong)}: write a number with at most two decimals, such as 2 or 1.5."
        )
    if any(points.values()) and request.form.get("rubric", _rubric(live)) != _rubric(live):
        raise Clash("The rubric has changed meanwhile. Check your marks below, and save again.")
    marks = Marks(
        points=points,
        comments=[Comment(text, form.file.data or None, line, cell=form.cell.data or UNSET)]
        if text
        else [],
        remove=[form.remove.data] if form.remove.data else [],
        confirm=form.confirm.data,
        seen=seen,
        items=items,
    )
    count = 0
    if marks != Marks(seen=seen, comments=[], remove=[]):
        count = store_marks(record, sharing_work(record, student), marks, user().name)
    if text and form.keep.data:
        save_comment(record, text)
    message = f"Saved for {name_of(student)}." if count else ""
    if count and (now := seen_now(record, student)) and now.version != seen.version:
        message += " They have handed in other code meanwhile, so it is in the queue again."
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


def _revision() -> int:
    return max(min(request.form.get("revision", 0, int), 10**9), 0)


def _rubric(live: CurrentExercise) -> str:
    return ascii(live.rules.rubric)


def _typed(record: Record, student: ClassMember) -> tuple[dict[str, str], dict[int, bool]]:
    """The marks and items that were changed. One left alone must not undo another's change."""
    before, former, rubric = (
        record.marking.of(student, _revision()),
        former_names(record),
        record.rules.rubric,
    )
    texts = {key[5:]: text.strip() for key, text in request.form.items() if key.startswith("mark:")}
    marks = {
        name if name in rubric else former.get(name, name): text
        for name, text in texts.items()
        if text != str(before.marks.get(name, ""))
    }
    ticked, offered = ({*request.form.getlist(field, int)} for field in ("item", "offered"))
    return marks, {
        id: id in ticked for id in offered | ticked if (id in ticked) != (id in before.items)
    }


def _shown_marks(
    record: Record, marking: Marking, outdated: Container[int]
) -> dict[str, tuple[Points, str, bool]]:
    """By criterion: the points, their author, and whether they are for earlier code."""
    numbers = {name: marking.number_of(name) for name in marking.marks}
    return {
        name: (marking.marks[name], record.marking.author(number), number in outdated)
        for name, number in numbers.items()
    }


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
