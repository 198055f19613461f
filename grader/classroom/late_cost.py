"""What handing in now would cost a student, their partners and their other exercises."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from grader.classroom.timetable import sight_of
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.record.results import allowance_of, result_of
from grader.scores.adjustments import late_percent
from grader.scores.lateness import Lateness, lateness
from grader.scores.result import rounded
from grader.scores.rules import Arrival
from grader.text import plural


class LateCost(NamedTuple):
    lines: list[str]
    lowers_another: bool  # exercise's score


def late_cost(record: Record, student: ClassMember, now: datetime) -> LateCost:
    """Nothing, if it would be on time for the whole group."""
    lines, lowered = [], list[str]()
    for member in record.members(student):
        late = _lateness(record, member, now)
        if not (days := late.days + late.slip_days):
            continue
        price = _price(record, late)
        if member.key != student.key:
            name = member.name or member.id
            lines.append(f"For {name} it would be {plural(days, 'day')} late{price}.")
            if any(_later_exercises(record, member, late.slip_days)):
                lowered.append(f"It could also lower the score of {name} on a later exercise.")
            continue
        lines.append(f"What you hand in now is {plural(days, 'day')} late{price}.")
        lowered += _later_exercises(record, student, late.slip_days)
    if lines and any(record.attempts.counting(member) for member in record.members(student)):
        lines.append("Whoever would get a lower score here keeps their earlier attempt.")
    return LateCost(lines + lowered, bool(lowered))


def slip_days_left(record: Record, student: ClassMember) -> int | None:
    """For the whole term."""
    last = [one for one in record.term.records() if one.student(student.key)][-1]
    days = last.result(student, summary=True).slip_days
    return days.left if days else None


def _lateness(record: Record, student: ClassMember, now: datetime) -> Lateness:
    changes = [c for c in record.adjustments.in_force(student).values() if c.kind == "extension"]
    rules = record.rules.for_sections(student.sections)
    return lateness(rules, Arrival(now), changes, allowance_of(record, student))


def _price(record: Record, late: Lateness) -> str:
    percent = rounded(late_percent(late.days, record.rules.late))
    parts = [plural(late.slip_days, "slip day")] if late.slip_days else []
    parts += [f"{percent}% of its points"] if percent else []
    return f", which costs {' and '.join(parts)}" if parts else ""


def _later_exercises(record: Record, student: ClassMember, spent: int) -> Iterator[str]:
    """Slip days are spent in order of due date, so this one would take them from a later one."""
    for other in record.term.records() if spent else ():
        own = other.student(student.key)
        if not own or record.id not in [one.id for one in other.earlier]:
            continue
        less = allowance_of(other, own, {record.id: spent})
        if less != allowance_of(other, own) and other.attempts.counting(own):
            now, then = (
                result_of(other, own, None, True, True, sight_of(other), allowance).score
                for allowance in (None, less)
            )
            if then < now:
                yield (
                    f"{other.blank.title} would then lack a slip day that pays for it now, and its "
                    f"score would fall from {now} to {then}."
                )
