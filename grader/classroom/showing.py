"""What a student may see of their own result."""

from dataclasses import dataclass
from typing import Literal

from grader.classroom.attempts import why_held
from grader.lms.roster.member import ClassMember
from grader.record.record import Attempt, Record
from grader.scores.result import Feedback, Result, SlipDays
from grader.scores.rules import Rules


@dataclass(frozen=True)
class Shown:
    # held: staff have to look first.  ungraded: it has no report by today's checks.
    state: Literal["report", "held", "ungraded", "nothing"]
    slip_days: SlipDays | None
    result: Result | None = None  # only with a report, and without anything that is for staff
    reasons: tuple[str, ...] = ()  # why it is held


def shown_to(
    record: Record,
    student: ClassMember,
    feedback: Feedback,
    attempt: Attempt | None = None,
    rules: Rules | None = None,
) -> Shown:
    """Of the attempt that counts, unless `attempt` names another. The robot mails as much."""
    result = record.result(student, rules, attempt, released_only=True)
    says_too_much = result.checks and result.files and result.feedback == "full" != feedback
    if result.status == "grader_error" or says_too_much:
        return Shown("ungraded", result.slip_days)
    if result.status == "missing":
        refusal = (attempt or record.attempt(student.id) or Attempt()).refusal
        if refusal:
            return Shown("held", result.slip_days, reasons=(refusal,))
        return Shown("nothing", result.slip_days)
    if result.attention:
        return Shown("held", result.slip_days, reasons=tuple(why_held(result)))
    return Shown("report", result.slip_days, result.for_student())
