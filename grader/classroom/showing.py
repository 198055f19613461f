"""What a student may see of their own result."""

from dataclasses import dataclass
from typing import Literal

from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt
from grader.record.record import Record
from grader.scores.hiding import with_hints_only
from grader.scores.result import Feedback, Result, SlipDays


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
    feedback: Feedback,
    attempt: Attempt | None = None,
    summary: bool = False,
) -> Shown:
    """Of the attempt that counts, unless `attempt` names another. The robot mails as much."""
    result = record.result(student, attempt, for_student=True, summary=summary)
    if result.status == "grader_error":
        return Shown("ungraded", result.slip_days)
    if result.status == "missing":
        refusal = (attempt or record.attempts.counting(student) or Attempt()).refusal
        if refusal:
            return Shown("held", result.slip_days, reasons=(refusal,))
        return Shown("nothing", result.slip_days)
    if result.attention:
        return Shown("held", result.slip_days, reasons=tuple(why_held(result)))
    if feedback == "hints" and not summary:
        result = with_hints_only(result)
    return Shown("report", result.slip_days, result.for_student())


def why_held(result: Result) -> list[str]:
    """As much as a student may be told of why their work needs attention."""
    return [note for note in result.notes if note in result.attention]
