"""What a student may see of their own result."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from grader.classroom.timetable import sight_of
from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt
from grader.record.record import Record
from grader.scores.lateness import latest
from grader.scores.result import Result, SlipDays


@dataclass(frozen=True)
class Shown:
    # held: staff have to look first.  ungraded: it has no report yet.
    state: Literal["report", "held", "ungraded", "nothing"]
    slip_days: SlipDays | None
    result: Result | None = None  # only with a report, and without anything that is for staff
    reasons: tuple[str, ...] = ()  # why it is held


def shown_to(
    record: Record,
    student: ClassMember,
    attempt: Attempt | None = None,
    summary: bool = False,
) -> Shown:
    """Of the attempt that counts, unless `attempt` names another. The robot mails as much."""
    result = record.result(
        student, attempt, for_student=True, summary=summary, sight=sight_of(record)
    )
    if result.status == "grader_error":
        return Shown("ungraded", result.slip_days)
    if result.status == "missing":
        refusal = (attempt or record.attempts.counting(student) or Attempt()).refusal
        if refusal:
            return Shown("held", result.slip_days, reasons=(refusal,))
        return Shown("nothing", result.slip_days)
    if result.attention:
        return Shown("held", result.slip_days, reasons=tuple(why_held(result)))
    if result.slip_days:  # a page has the term's one balance, and a report that after its exercise
        notes = (note for note in result.notes if not note.startswith("Slip days: "))
        result = replace(result, notes=tuple(notes))
    return Shown("report", result.slip_days, result.for_student())


def why_not_counting(record: Record, student: ClassMember, attempt: Attempt) -> str:
    counts = record.attempts.counting(student)
    pick = latest(list(record.adjustments.in_force(student).values()), "pick")
    if counts and pick and pick.works[0] == counts.name and attempt.name in pick.works:
        return f"Staff have chosen another attempt to count: {pick.reason}"
    if counts and counts.order < attempt.order:
        return "An earlier attempt still counts, as this one would not raise your score."
    if record.rules.counts == "best":
        return "Your best attempt is the one that counts."
    return "A later attempt is the one that counts."


def why_held(result: Result) -> list[str]:
    """As much as a student may be told of why their work needs attention."""
    return [note for note in result.notes if note in result.attention]
