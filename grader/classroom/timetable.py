"""Whether a student can hand in now, and how much of their result they may see."""

import math
import time
from datetime import datetime, timezone

from grader.classroom.exercise_state import State, feedback_of, opening_of, was_open
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.record.results import accommodation_of
from grader.scores.hiding import Sight
from grader.scores.timetable import own_close

CLOSED = "This exercise is closed. Ask your instructor how to hand in."


def state_for(record: Record, student: ClassMember, now: float) -> State:
    """On the site. An inbox is there even while the site hides the exercise."""
    state = opening_of(record).at(record.rules, now)
    if state == "closed" and not is_closed_for(record, student, now):
        return "open"
    return "hidden" if record.is_removed else state


def is_closed_for(record: Record, student: ClassMember, now: float) -> bool:
    last = _last_second(record, student)
    return last is not None and math.floor(now) > last


def closes_for(record: Record, student: ClassMember) -> datetime | None:
    last = _last_second(record, student)
    return datetime.fromtimestamp(last, timezone.utc) if last else None


def still_open_for(record: Record, now: float) -> list[ClassMember] | None:
    """Those who have more time, once the exercise has closed for the class. Before that, None."""
    if not is_closed_for(record, ClassMember(""), now):
        return None
    return [student for student in record.students() if not is_closed_for(record, student, now)]


def is_over(record: Record) -> bool:
    """Whether nobody can hand in any more, or ever could. It does not look at the whole class."""
    if not was_open(record):
        return True
    now, sections = time.time(), [(), *((name,) for name in record.rules.section_due)]
    return all(
        is_closed_for(record, ClassMember("", sections=one), now) for one in sections
    ) and all(is_closed_for(record, student, now) for student in record.with_more_time())


def sight_of(record: Record, is_mailed: bool = False) -> Sight:
    """Mailing a class's reports publishes them, as releasing the marks does."""
    feedback, has_ended, due = feedback_of(record), is_over(record), record.rules.deadline
    is_full = feedback == "full"
    return Sight(
        "full" if has_ended and feedback == "later" else feedback,
        after_due_date=has_ended or (is_full and bool(due and due.timestamp() < time.time())),
        after_published=(has_ended or is_full) and (is_mailed or record.marks_released),
        hidden=has_ended,
    )


def _last_second(record: Record, student: ClassMember) -> float | None:
    is_closed = opening_of(record).state == "closed"
    if not (is_closed or record.rules.closes):
        return None
    changes = list(record.adjustments.in_force(student).values())
    allowance = accommodation_of(record, student)
    return own_close(record.rules, student.sections, changes, allowance, is_closed)
