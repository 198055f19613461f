"""What one `grader mark` does: marks for one hand-in or many, the sheet, or releasing them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.adjusting import whom
from grader.classroom.gradebook.single import require_free, write_table
from grader.classroom.marks.giving import (
    Marks,
    alike,
    criterion_named,
    release_marks,
    save_comment,
    saved_comments,
    sharing_work,
    store_marks,
)
from grader.classroom.marks.rubric import item_named, set_item
from grader.classroom.marks.sheet import read_sheet, write_sheet
from grader.classroom.publishing import score_text
from grader.classroom.terms import open_out
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.scores.marking import CODE_CHANGED, Item
from grader.text import listed, one_line, plural


@dataclass(frozen=True, kw_only=True)
class MarkRequest:
    student: str | None = None
    alike: str | None = None  # the id of a group with the same wrong answers
    alone: bool = False  # not for the rest of the student's group
    marks: Marks = Marks()
    to: Path | None = None
    sheet: Path | None = None
    release: bool | None = None
    save: str | None = None  # a comment that the site offers to markers
    forget: str | None = None
    item: Item | None = None  # to add to the rubric, or to give a new value
    applies: Mapping[str, bool] = field(default_factory=dict)  # items, by name
    author: str = ""


def mark(out: Path, request: MarkRequest) -> list[str]:
    """Return the lines to print."""
    is_marking = request.marks != Marks() or request.applies
    if sum(map(bool, (request.student, request.alike, request.to, request.sheet))) > 1:
        raise UserError("Give only one of STUDENT, --alike, --to and --from.")
    if is_marking and not (request.student or request.alike):
        raise UserError("Say whose work it is: grader mark OUT STUDENT ..., or --alike ID.")
    with open_out(out) as record:
        lines = []
        if item := request.item:
            criterion = criterion_named(record.rules.rubric, item.criterion)
            item = set_item(record, Item(0, criterion, item.text, item.points), request.author)
            lines.append(
                f"{item.text}: -{item.points} from {criterion}, for all who have the item."
            )
        if request.to:
            require_free(request.to, record)
            if request.to.exists():
                raise UserError(f"{request.to} exists, and may hold marks. Give another name.")
            data, rows = write_sheet(record)
            write_table(request.to, data)
            lines.append(f"Wrote {plural(rows, 'row')} to {request.to}. Read it back with --from.")
        elif request.sheet:
            students, warnings = read_sheet(record, request.sheet, request.author)
            lines += [f"Warning: {warning}" for warning in warnings]
            lines.append(f"New marks or comments for {plural(len(students), 'student')}.")
        elif request.alike or request.student:
            students = _mark_some(record, request)
            for student in students:
                result = record.result(student)
                lines.append(f"{student.label}: {score_text(result)}")
                lines += _notes(record, student) if request.student else ()
                lines += [f"  Needs attention: {result.attention}"] if result.attention else []
        for text, keep in ((request.save, True), (request.forget, False)):
            if text is not None:
                save_comment(record, text, keep)
                lines.append(f"Saved comments: {listed(saved_comments(record), 50) or 'none'}")
        if request.release is not None:
            release_marks(record, request.release, request.author)
            seen = "can" if request.release else "cannot"
            lines.append(f"Students {seen} see their marks before you mail them.")
        return [*lines, _progress(record)]


def _mark_some(record: Record, request: MarkRequest) -> list[ClassMember]:
    items = {}
    for text, applies in request.applies.items():
        if not (item := item_named(record, text)):
            known = listed(one.text for one in record.items.values()) or "none"
            raise UserError(
                f"The rubric has no item {text!r}. Add it with --item. It has: {known}."
            )
        items[item.id] = applies
    marks = replace(request.marks, items=items)
    if request.alike:
        if marks.remove or any(comment.line for comment in marks.comments):
            raise UserError("--line and --remove are about one student's work. Leave out --alike.")
        shares = [[student] for student, _ in alike(record, request.alike)]
    else:
        first = whom(record, request.student or "", whole_group=False)[0]
        shares = [[first] if request.alone else sharing_work(record, first)]
    with record.term.transaction():
        for students in shares if marks != Marks() else ():
            store_marks(record, students, marks, request.author)
    return [student for students in shares for student in students]


def _notes(record: Record, student: ClassMember) -> Iterator[str]:
    log = record.marking
    for number, note in log.of(student).notes.items():
        text = f"{note.criterion}: {note.points}"
        if item := record.items.get(note.item):
            text = f"{item.criterion}: {item.text} (-{item.points})"
        if comment := note.comment:
            text = (f"{comment.typed_place}: " if comment.line else "") + comment.text
        yield f"  #{number}  {one_line(text)} (by {log.author(number)})"


def _progress(record: Record) -> str:
    if not record.rules.rubric:
        return "The exercise has no rubric, so no grade waits for marks."
    waiting = [
        student.label
        for student, result in record.results(summary=True)
        if result.status == "pending" or CODE_CHANGED in result.attention
    ]
    return f"Waiting for marks: {listed(waiting)}." if waiting else "All work is marked."
