"""From what is stored to a student's result: the grade, with marks, rules and adjustments."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt, Style
from grader.record.queue import Task
from grader.scores.adjustments import apply_policy, without_accepted
from grader.scores.hiding import Sight, as_seen
from grader.scores.lateness import lateness, latest
from grader.scores.marking import Marking, code_version, with_marking
from grader.scores.result import Failure, Result
from grader.scores.rules import Accommodation, Allowance
from grader.text import listed

if TYPE_CHECKING:
    from grader.record.record import Record

WAITING = "This work waits to be graded. If nothing is grading it, run `grader regrade OUT`."
DIFFERENT_WORK = (
    "The members of the group {} have different work. Have one of them hand in again, take back "
    "the change of groups, or let each score stand."
)


def result_of(
    record: "Record",
    student: ClassMember,
    attempt: Attempt | None,
    for_student: bool,
    summary: bool,
    sight: Sight | None,
    allowance: Allowance | None = None,
) -> Result:
    """It is for the attempt that counts, unless `attempt` names another.

    `for_student` leaves out marks and comments that staff have not released, or that are about
    other code. A `summary` has the score, but not what only a report needs. With no `sight`, all
    checks are shown, as they are to staff. An `allowance` stands in for the true one.
    """
    counts = record.attempts.counting(student)
    attempt = attempt or counts or Attempt()
    rules = record.rules.for_sections(student.sections)
    result, style = _graded(record, attempt, for_student, summary)
    concerns = [result.attention, record.attention(student)]
    if others := record.members(student)[1:]:
        names = listed(other.name or other.id for other in others)
        note = f"You are in the group {student.group}, with {names}."
        result = replace(result, group=student.group, notes=(*result.notes, note))
        if counts and not concerns[1] and _has_different_work(record, [student, *others]):
            concerns.append(DIFFERENT_WORK.format(student.group))
    result = replace(result, student=student.person, attention=" ".join(filter(None, concerns)))
    marking = record.marking.of(student)
    if for_student and (
        not record.marks_released or marking.outdated(code_version(result.files), rules.rubric)
    ):
        marking = Marking()
    changes, granted = record.changes(student, attempt), allowance or allowance_of(record, student)

    def scored(result: Result) -> Result:
        result = with_marking(result, rules.rubric, marking, record.items.values())
        result = apply_policy(result, style, rules, attempt.arrival, changes, granted)
        return without_accepted(result, changes)

    return as_seen(result, sight, scored) if sight else scored(result)


def _has_different_work(record: "Record", members: list[ClassMember]) -> bool:
    """An attempt that they share may be late for only some, and so count for only some."""
    counting = [one.digest for member in members if (one := record.attempts.counting(member))]
    if len({*counting}) < 2:
        return False
    last = (record.attempts.of(member, ["active"]) for member in members)
    return (
        len({digests[-1] for own in last if (digests := [a.digest for a in own if a.digest])}) > 1
    )


def _graded(
    record: "Record", attempt: Attempt, for_student: bool, summary: bool
) -> tuple[Result, Style]:
    # Half a regrade must never be exported or mailed. A student keeps their report meanwhile.
    is_held = attempt.task == Task.REGRADE and not for_student
    if attempt.digest and not is_held and (grade := record.attempts.grade(attempt, summary)):
        return grade.result, grade.style
    if attempt.digest:
        return replace(record.blank, status="grader_error", problem=None, attention=WAITING), ()
    if refusal := attempt.refusal:
        return replace(record.blank, problem=Failure(refusal), attention=refusal), ()
    return record.blank, ()


def accommodation_of(record: "Record", student: ClassMember) -> Allowance:
    """Without slip days."""
    granted = record.term.accommodation(student)
    return Allowance(_allowance(record, granted, {}).days if granted else 0)


def allowance_of(
    record: "Record", student: ClassMember, supposing: Mapping[int, int] | None = None
) -> Allowance:
    """The days of their accommodation, and the slip days that earlier exercises have left them.

    `supposing` has the slip days spent on some exercises, by id, in place of the true ones.
    """
    granted = record.term.accommodation(student) or Accommodation("")
    spent: dict[str, int] = {}  # by exercise, since a term may hold one twice
    if record.rules.late.slip_days or granted.slip_days:
        times = record.term.unadjusted_times(student) if record.earlier else {}
        for earlier in record.earlier:
            days = (supposing or {}).get(earlier.id)
            if days is None and not _is_by_due_date(earlier, student, times.get(earlier.id)):
                days = _slip_days_spent(earlier, student, _allowance(earlier, granted, spent))
            if days:
                name = earlier.blank.exercise
                spent[name] = max(days, spent.get(name, 0))
    return _allowance(record, granted, spent)


def _allowance(record: "Record", granted: Accommodation, spent: dict[str, int]) -> Allowance:
    due, budget = record.rules.deadline, record.rules.late.slip_days + granted.slip_days
    days = 0 if granted.start and due and due.date() < granted.start else granted.days
    used = sum(days for name, days in spent.items() if name != record.blank.exercise)
    return Allowance(days, max(budget - used, 0) if budget else None)


def _is_by_due_date(record: "Record", student: ClassMember, time: float | None) -> bool:
    """Most work is, and then nothing more has to be read."""
    due = record.rules.for_sections(student.sections).deadline
    return bool(time and due and time <= due.timestamp())


def _slip_days_spent(record: "Record", student: ClassMember, has: Allowance) -> int:
    attempt = record.attempts.counting(student) if has.slip_days else None
    if not (attempt and attempt.digest):
        return 0
    changes = record.changes(student, attempt)
    if latest(changes, "excused"):
        return 0
    rules = record.rules.for_sections(student.sections)
    return lateness(rules, attempt.arrival, changes, has).slip_days
