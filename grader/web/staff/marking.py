"""Marking one hand-in after another. Several people can mark at once."""

import time
from collections import defaultdict

from flask import abort, g, redirect, request, url_for
from msgspec.structs import replace
from werkzeug.wrappers import Response

from grader.classroom.marking import (
    Marks,
    Seen,
    save_comment,
    saved_comments,
    seen_now,
    sharing_work,
    store_marks,
    unmarked,
)
from grader.classroom.publishing import graded_files, publish_student, take_score_changes
from grader.lms.roster.member import ClassMember
from grader.record.marking_log import MarkingLog
from grader.record.record import Record
from grader.record.regrade_log import RegradeLog
from grader.report.code import code_view
from grader.report.outline import outline
from grader.scores.result import Comment, Points
from grader.term.live.exercises import LiveExercise
from grader.web.context import (
    done,
    exercise,
    note_event,
    page,
    record_of,
    student_in,
    typed,
    typed_number,
    typed_points,
    user,
)
from grader.web.routes import INSTRUCTORS, STAFF, Routes

routes = Routes("marking", "/staff/exercises/<name>")

_PRESENT_SECONDS = 600
_looking: dict[tuple[str, str], tuple[str, float]] = {}  # by OUT and marker: at whom, and since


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
    result, log, hand_ins = record.result(student), MarkingLog(record), _hand_ins(record)
    marking = log.marking(id, seen.revision)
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
        view=code_view(replace(result, comments=()), graded_files(record, id)),
        seen=seen,
        marks={
            n: (points, log.author(marking.number_of(n))) for n, points in marking.marks.items()
        },
        typed_marks=_typed_marks(live, record, id) if g.problem else {},
        comments=dict(comments),
        is_outdated=bool(outdated),
        saved=saved_comments(record),
        place=_place(record, hand_ins, student) + 1,
        count=len(hand_ins),
        to_mark=len(unmarked(record, hand_ins)),
        others=[marker for marker, at in _others(live).items() if at == id],
        regrades=[one for one in RegradeLog(record).requests(id) if not one.answer],
    )


@routes.form("/mark/<id>", STAFF, back=show)
def save(name: str, id: str) -> Response:
    """Every button on the page saves, so that moving on never loses a mark."""
    live = exercise(name)
    record, student = record_of(live), student_in(live, id)
    seen = Seen(typed_number("revision", "Revision", 0, 10**9 - 1) or 0, typed("version"))
    line, removed = typed_number("line", "Line", 1, 10**6), typed_number("remove", "", 1, 10**9 - 1)
    marks = Marks(
        points=_changed_marks(live, record, id),
        comments=[Comment(typed("comment"), typed("file") or None, line)] * bool(typed("comment")),
        remove=[removed] if removed else [],
        confirm="confirm" in request.form,
        seen=seen,
    )
    students, count = sharing_work(record, student), 0
    if marks != Marks(seen=seen, comments=[], remove=[]):
        count = store_marks(record, students, marks, user().name)
        for member in students:
            publish_student(record, member)
        take_score_changes(record, students)
    if typed("comment") and "keep" in request.form:
        save_comment(record, typed("comment"))
    if typed("forget"):
        save_comment(record, typed("forget"), keep=False)
    message = f"Saved for {student.name or id}." if count else ""
    if (go := typed("go")) and (following := _following(live, student, go)):
        return done(message, ".show", name=name, id=following.id)
    if go:
        message += " Nothing else is free to mark." if go == "unmarked" else " The list ends here."
    view = {"_anchor": typed("anchor")} if marks.comments and line and not go else {}
    return done(message, ".show", name=name, id=id, **view)


@routes.form("/release", INSTRUCTORS, back=lambda name: abort(400))
def release(name: str) -> Response:
    live, is_released = exercise(name), typed("released") == "yes"
    record_of(live).set_fact("marks released", is_released)
    note_event(f"{'Released' if is_released else 'Withheld'} the marks of {name}.")
    message = f"Students {'can' if is_released else 'cannot'} see their marks and comments now."
    if is_released and not live.is_released:
        message = "The marks are released. Students see them once the exercise is no longer hidden."
    return done(message, "insight.overview", name=name)


def _typed_marks(live: LiveExercise, record: Record, id: str) -> dict[str, str]:
    """The fields that were changed. One left alone must not undo another marker's change."""
    revision = int(typed("revision")[:9]) if typed("revision").isdecimal() else 0
    before = MarkingLog(record).marking(id, revision).marks
    texts = {name: typed(f"mark:{name}") for name in live.rules.rubric}
    return {name: text for name, text in texts.items() if text and text != str(before.get(name))}


def _changed_marks(live: LiveExercise, record: Record, id: str) -> dict[str, Points]:
    return {
        name: typed_points(f"mark:{name}", name) or 0 for name in _typed_marks(live, record, id)
    }


def _hand_ins(record: Record) -> list[ClassMember]:
    """One student for each, since a group's is marked once."""
    firsts: dict[str, ClassMember] = {}
    for student in record.with_work():
        firsts.setdefault(f"/{student.group}" if student.group else student.id, student)
    return list(firsts.values())


def _place(record: Record, hand_ins: list[ClassMember], student: ClassMember) -> int:
    ids = {member.id for member in record.members(student)}
    return next((number for number, one in enumerate(hand_ins) if one.id in ids), 0)


def _following(live: LiveExercise, student: ClassMember, go: str) -> ClassMember | None:
    hand_ins = _hand_ins(record_of(live))
    here = _place(record_of(live), hand_ins, student)
    if go == "unmarked":
        return _next_unmarked(live, hand_ins[here + 1 :] + hand_ins[:here])
    place = here + (-1 if go == "previous" else 1)
    return hand_ins[place] if 0 <= place < len(hand_ins) else None


def _next_unmarked(live: LiveExercise, hand_ins: list[ClassMember]) -> ClassMember | None:
    """It passes over those that another marker has open."""
    taken = set(_others(live).values())
    return next((one for one in unmarked(record_of(live), hand_ins) if one.id not in taken), None)


def _others(live: LiveExercise) -> dict[str, str]:
    """Whose work each other marker has open."""
    return {
        marker: id
        for (out, marker), (id, since) in _looking.copy().items()
        if out == str(live.out)
        and marker != user().name
        and time.monotonic() < since + _PRESENT_SECONDS
    }
