"""Keeping the class list: who joins, who leaves, and whose id has changed."""

from collections.abc import Callable, Sequence

from grader.lms.roster.member import ClassMember
from grader.record.record import Record

Successor = Callable[[ClassMember], ClassMember | None]


def enrol(
    record: Record, students: Sequence[ClassMember], successor: Successor, source: str = "roster"
) -> list[str]:
    """Make `students` the class list, and return what the instructor should be told.

    `successor` says who a student from the old list is on the new one. If that is a new id, all
    their work, adjustments and mail move to it. The data of those who left is kept.
    """
    before = record.students()
    listed = {student.id for student in students}
    newcomers = listed - {student.id for student in before}
    remarks, moved = [], []
    with record.transaction():
        for student in students:
            record.enrol(student)
        for student in (student for student in before if student.id not in listed):
            same = successor(student)
            if same and same.id in newcomers:
                newcomers.remove(same.id)
                record.move(student.id, same.id)
                moved.append(f"{student.label} is now {same.id}")
            else:
                record.unenrol(student.id)
                remarks.append(f"{student.label} is no longer in the {source}, and was taken off.")
    if moved:
        more = f", and {len(moved) - 1:,} more have a new id" if moved[1:] else ""
        remarks.append(f"{moved[0]}{more}. Their work and adjustments have followed them.")
    return remarks
