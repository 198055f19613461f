"""Working out which of a student's stored attempts counts, by the rule in `scores/counting.py`."""

from typing import TYPE_CHECKING

from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt
from grader.record.queue import Task
from grader.record.results import accommodation_of, allowance_of
from grader.scores.adjustments import apply_policy
from grader.scores.counting import in_the_running
from grader.scores.lateness import lateness, latest
from grader.scores.marking import Marking, with_marking
from grader.scores.result import Points

if TYPE_CHECKING:
    from grader.record.record import Record


def contenders(record: "Record", student: ClassMember) -> list[Attempt]:
    """The attempts that could count, the latest first."""
    is_best, log = record.rules.counts == "best", record.attempts
    attempts = log.of(student, ("active", "earlier") if is_best else ("active",))
    pick = latest(list(record.adjustments.in_force(student).values()), "pick")
    picked = [one for one in log.of(student) if one.name == pick.works[0]] if pick else []
    if pick and picked:  # it stands in for all that staff could choose from
        attempts = [one for one in attempts if one.name not in pick.works]
    elif not attempts[1:]:
        return attempts
    rules, granted = record.rules.for_sections(student.sections), accommodation_of(record, student)

    def is_late(attempt: Attempt) -> bool:
        changes = record.changes(student, attempt)
        return lateness(rules, attempt.arrival, changes, granted).days > 0

    return in_the_running(attempts, is_late, is_best, next(iter(picked), None))


def which_counts(record: "Record", student: ClassMember, attempts: list[Attempt]) -> Attempt | None:
    """Of the `contenders`. The latest counts until it has a grade to compare."""
    if not attempts[1:] or attempts[0].state != "graded":
        return next(iter(attempts), None)
    rules, allowance = record.rules.for_sections(student.sections), allowance_of(record, student)

    def worth(attempt: Attempt) -> tuple[Points, int]:
        """With full marks, where lateness costs most. So marking never changes which counts."""
        if not (grade := record.attempts.grade(attempt, summary=True)):
            if not attempt.task:  # an earlier release did not keep it
                record.term.queue.add(attempt.id, Task.REGRADE)
            return -1, 0
        marked = with_marking(grade.result, rules.rubric, Marking.full(rules.rubric))
        changes = [c for c in record.changes(student, attempt) if c.kind not in ("set", "excused")]
        result = apply_policy(marked, grade.style, rules, attempt.arrival, changes, allowance)
        spent = result.slip_days.spent if result.slip_days else 0
        return result.score, 0 if rules.rubric else -spent

    return max((one for one in attempts if one.state == "graded"), key=worth)
