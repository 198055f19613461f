"""Extensions and changes made by hand. They stay in force through every regrade."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.base.due_dates import show_time
from grader.base.errors import UserError
from grader.base.text import one_line, plural
from grader.classroom.publishing import (
    publish_class,
    publish_student,
    score_text,
    take_score_changes,
)
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.record.record import Record
from grader.scores.result import Points, Result
from grader.scores.rules import Change, Rules


@dataclass(frozen=True)
class AdjustRequest:
    student: str | None  # an id, username, address or name
    days: int | None = None
    due: str | None = None
    submitted: str | None = None
    points: Points | None = None
    reason: str = ""
    undo: int | None = None


@dataclass
class AdjustResult:
    listing: list[str] = field(default_factory=list)  # the adjustments in force, a line each
    remarks: list[str] = field(default_factory=list)
    result: Result | None = None  # the student's new result, if a change was asked for
    score_line: str = ""


def adjust(out: Path, request: AdjustRequest) -> AdjustResult:
    """Make the changes that are asked for, if any, and publish the student's new result."""
    done = AdjustResult()
    with Record.open(out) as record:
        rules, students = record.rules, record.students()
        if request.student is not None:
            students = [Roster(students).require(request.student)]
        changes = _changes(rules, request)
        if changes or request.undo is not None:
            if request.student is None:
                raise UserError("Name the student: grader adjust OUT STUDENT ...")
            [student] = students
            with record.transaction():
                done.remarks += _store(record, student, changes, request.undo)
            done.result = publish_student(record, student)
            publish_class(record)
            moved = [f"{c.before} -> {c.after}" for c in take_score_changes(record, students)]
            score = moved[0] if moved else f"still {score_text(done.result)}"
            done.score_line = f"{one_line(student.label)}: {score}"
        elif request.reason:
            raise UserError("Say what to change, with --days, --due, --submitted or --points.")
        done.listing = [
            f"#{number}  {one_line(student.label)}: {_describe(change, rules)} ({change.reason})"
            for student in students
            for number, change in record.changes(student.id).items()
        ]
    return done


def _changes(rules: Rules, request: AdjustRequest) -> list[Change]:
    if request.days and request.due:
        raise UserError("Give an extension with either --days or --due.")
    changes, reason = [], request.reason
    if request.days:
        changes.append(Change("extension", reason, days=request.days))
    if request.due:
        time = rules.moment(request.due)
        if rules.deadline and time.timestamp() <= rules.deadline.timestamp():
            raise UserError(f"An extension must end after the class's date. {rules.describe_due()}")
        changes.append(Change("extension", reason, time=time))
    if request.submitted:
        if not rules.due:
            raise UserError("The class has no due date. Run `grader batch` with --due first.")
        changes.append(Change("submitted", reason, time=rules.moment(request.submitted)))
    if request.points is not None:
        changes.append(Change("points", reason, points=request.points))
    if changes and not reason:
        raise UserError('Add the reason, which the student will see: --reason "..."')
    return changes


def _store(
    record: Record, student: ClassMember, changes: list[Change], undo: int | None
) -> Iterator[str]:
    """Store the changes, and yield a remark on each that repeats or replaces an earlier one."""
    if undo is not None:
        if undo not in record.changes(student.id):
            raise UserError(
                f"{student.label} has no adjustment #{undo}. `grader adjust OUT` lists them."
            )
        record.undo_change(undo)
    for change in changes:
        earlier, attempt = record.changes(student.id), record.attempt(student.id)
        if change.kind == "points" and not (attempt and attempt.digest):
            change = replace(change, is_grade=True)
        if change in earlier.values():
            yield "That is recorded already, and counts once."
            continue
        for number, old in earlier.items():
            repeated = replace(old, is_grade=change.is_grade) == change
            if repeated or old.kind == change.kind != "points":
                yield f"This replaces #{number}."
                record.undo_change(number)
        record.add_change(student.id, change)


def _describe(change: Change, rules: Rules) -> str:
    if change.kind == "points":
        return f"{change.points:+} points"
    if change.time is None:
        return f"extension of {plural(change.days, 'day')}"
    time = show_time(change.time, rules.zone) if rules.zone else change.time.isoformat()
    return f"extension to {time}" if change.kind == "extension" else f"submitted {time}"
