"""Passing a term's accommodations and slip days on to its exercises.

The term of an OUT is the folder that it is in. Each record keeps its own copy of what the term
grants, so an OUT has the same scores wherever it is opened.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from grader.classroom.publishing import publish_reports
from grader.lms.roster.member import ClassMember
from grader.lms.roster.people import People
from grader.record.record import Record, outs_in
from grader.record.term_record import Accommodation, TermRecord
from grader.scores.lateness import lateness, latest
from grader.scores.rules import Allowance, Rules

_settling = threading.Lock()


@contextmanager
def open_settled(out: Path) -> Iterator[Record]:
    """Open a record, with its allowances up to date."""
    with Record.open(out) as record:
        settle_around(record)
        yield record


def settle_around(record: Record, publish: bool = True) -> None:
    """Update `record` and the other exercises of its term. Call it outside any transaction.

    With `publish` false, the caller writes this record's own reports.
    """
    own = record.out.resolve()
    with ExitStack() as stack:
        records = [record]
        if record.rules.late.slip_days or TermRecord.exists(own.parent):
            others = (Record.open_if_used(out) for out in outs_in(own.parent) if out != own)
            records += [stack.enter_context(other) for other in others if other]
        settle(own.parent, records, None if publish else record)


def in_order(records: Sequence[Record]) -> list[Record]:
    """By the class's due date. Exercises without one come last."""

    def place(record: Record) -> tuple[float, str]:
        due = record.rules.deadline
        return due.timestamp() if due else math.inf, record.out.resolve().name

    return sorted(records, key=place)


def settle(term: Path, records: Sequence[Record], unpublished: Record | None = None) -> None:
    """Give each student in `records` their allowance, and publish the reports that this changes."""
    with _settling:
        people, granted = People(), None
        if TermRecord.exists(term):
            with TermRecord(term) as stored:
                current = [past.accommodation for past in stored.accommodations() if not past.ended]
            granted = {people.add([one.student])[one.student.id]: one for one in current}
        spent: dict[int, dict[str, int]] = defaultdict(dict)  # by person and exercise
        for record in in_order(records):
            rules, exercise, changed = record.rules, record.blank.exercise, []
            with record.transaction():
                students = record.students()
                numbers = people.add(students)
                for student in students:
                    old, own = record.allowance(student.id), spent[numbers[student.id]]
                    extra = granted.get(numbers[student.id]) if granted else None
                    used = sum(days for name, days in own.items() if name != exercise)
                    budget = rules.late.slip_days + (extra.slip_days if extra else 0)
                    # An OUT that was taken out of its term keeps its accommodations.
                    days = old.days if granted is None else _days(extra, rules)
                    new = Allowance(days, max(budget - used, 0) if budget else None)
                    if new != old:
                        record.set_allowance(student.id, new)
                        changed.append(student)
                    if new.slip_days:
                        days = _slip_days_spent(record, student, rules, new)
                        own[exercise] = max(days, own.get(exercise, 0))
            if changed and record is not unpublished:
                publish_reports(record, changed)


def _days(accommodation: Accommodation | None, rules: Rules) -> int:
    if accommodation is None:
        return 0
    start, due = accommodation.start, rules.deadline
    return 0 if start and due and due.date() < start else accommodation.days


def _slip_days_spent(record: Record, student: ClassMember, rules: Rules, has: Allowance) -> int:
    attempt, changes = record.attempt(student.id), list(record.changes(student.id).values())
    if not (attempt and attempt.digest) or latest(changes, "excused"):
        return 0
    return lateness(rules.for_sections(student.sections), attempt.arrival, changes, has).slip_days
