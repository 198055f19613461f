"""`grader adjust`: extensions and manual changes, which outlast every regrade."""

import re
from fractions import Fraction
from pathlib import Path

import click
from msgspec.structs import replace

from grader.cli.shared import course_option
from grader.errors import UserError
from grader.lms.roster import Roster
from grader.lms.student import Student
from grader.policy import Change, Rules
from grader.policy.times import show_time
from grader.publish import publish_class, publish_student, standing, take_moves
from grader.record import Record
from grader.result import Points, rounded
from grader.text import one_line, plural


def _points(_: click.Context, __: click.Parameter, text: str | None) -> Points | None:
    if text is None:
        return None
    number = text.strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d{1,6}(\.\d\d?)?|\.\d\d?)", number):
        raise click.BadParameter("write the change with at most two decimals, as in +2 or -1.5.")
    return rounded(Fraction(number))


@click.command("adjust")
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("who", metavar="[STUDENT]", required=False)
@click.option("--days", type=click.IntRange(1, 999), help="Extend the class's due date by days.")
@click.option("--due", metavar="TIME", help="Extend the due date to this time.")
@click.option("--submitted", metavar="TIME", help="Record when the work really came in.")
@click.option("--points", metavar="+N|-N", callback=_points, help="Add or take away points.")
@click.option("--reason", help="Why. The student's report shows it.")
@click.option("--undo", type=int, metavar="NUMBER", help="Take back a listed adjustment.")
@course_option
def command(
    out: Path,
    who: str | None,
    days: int | None,
    due: str | None,
    submitted: str | None,
    points: Points | None,
    reason: str | None,
    undo: int | None,
    course: Path | None,
) -> None:
    """Grant an extension or change a score. With no change given, list those made so far.

    OUT is the --out folder of `grader batch`. STUDENT is an id, username, address or name.
    """
    with Record.open(out) as record:
        rules, students = record.rules, record.students()
        if who is not None:
            students = [Roster(students).require(who)]
        changes = _changes(rules, days, due, submitted, points, one_line(reason or ""))
        if changes or undo is not None:
            if who is None:
                raise UserError("Name the student: grader adjust OUT STUDENT ...")
            _apply(record, students[0], changes, undo)
        elif reason:
            raise UserError("Say what to change, with --days, --due, --submitted or --points.")
        listing = [
            f"#{number}  {one_line(student.label)}: {_describe(change, rules)} ({change.reason})"
            for student in students
            for number, change in record.changes(student.id).items()
        ]
        click.echo("\n".join(listing) or "No adjustments.")


def _changes(
    rules: Rules,
    days: int | None,
    due: str | None,
    submitted: str | None,
    points: Points | None,
    reason: str,
) -> list[Change]:
    if days and due:
        raise UserError("Give an extension with either --days or --due.")
    changes = []
    if days:
        changes.append(Change("extension", reason, days=days))
    if due:
        time = rules.moment(due)
        if rules.deadline and time.timestamp() <= rules.deadline.timestamp():
            raise UserError(f"An extension must end after the class's date. {rules.describe_due()}")
        changes.append(Change("extension", reason, time=time))
    if submitted:
        if not rules.due:
            raise UserError("The class has no due date. Run `grader batch` with --due first.")
        changes.append(Change("submitted", reason, time=rules.moment(submitted)))
    if points is not None:
        changes.append(Change("points", reason, points=points))
    if changes and not reason:
        raise UserError('Add the reason, which the student will see: --reason "..."')
    return changes


def _apply(record: Record, student: Student, changes: list[Change], undo: int | None) -> None:
    with record.transaction():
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
                click.echo("That is recorded already, and counts once.")
                continue
            for number, old in earlier.items():
                repeated = replace(old, is_grade=change.is_grade) == change
                if repeated or old.kind == change.kind != "points":
                    click.echo(f"This replaces #{number}.")
                    record.undo_change(number)
            record.add_change(student.id, change)
    result = publish_student(record, student)
    publish_class(record)
    moves = [f"{move.before} -> {move.after}" for move in take_moves(record, [student])]
    click.echo(f"{one_line(student.label)}: {moves[0] if moves else f'still {standing(result)}'}")
    for adjustment in result.adjustments:
        click.echo(f"  {adjustment.kind}: {adjustment.reason}")


def _describe(change: Change, rules: Rules) -> str:
    if change.kind == "points":
        return f"{change.points:+} points"
    if change.time is None:
        return f"extension of {plural(change.days, 'day')}"
    time = show_time(change.time, rules.zone) if rules.zone else change.time.isoformat()
    return f"extension to {time}" if change.kind == "extension" else f"submitted {time}"
