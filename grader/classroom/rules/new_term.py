"""Noticing that a new term's class is being graded in last term's OUT.

It looks like one if the class list changes and the due date moves over 45 days later, or moves
later while half the class is replaced. Whoever keeps old work, marks or adjustments then needs
attention, until `--same-term` is given.
"""

from datetime import timedelta

from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.text import listed

_TERM_GAP = timedelta(days=45)
_CONCERN = (
    "This looks like a new term in an earlier term's folder, and they keep their work, marks or "
    "adjustments from then. To start a term, give --out a new folder inside a new term folder. "
    "If it is the same term, run the command again with --same-term."
)


class NewTermCheck:
    def __init__(self, record: Record | None) -> None:
        """Make it before anything is changed."""
        self._deadline = record and record.rules.deadline
        students = record.students() if record and self._deadline else []
        self._work = {student.key: _work_of(record, student) for student in students if record}

    def flag_carried_over(self, record: Record, same_term: bool) -> list[str]:
        """Call it once the new class is enrolled. The flags stay until `same_term` is said."""
        students, seats, flagged = record.students(), record.seats(), []
        is_new = self._is_new_term(record, {student.key for student in students})
        for student in students:
            was_carried = seats[student.key].is_carried_over
            if was_carried or (is_new and self._keeps_something(record, student)):
                record.set_seat(student, is_carried_over=not same_term)
                others = record.attention(student).replace(_CONCERN, "")
                record.set_attention(
                    student, (others if same_term else f"{others.strip()} {_CONCERN}").strip()
                )
                flagged += [] if same_term else [student.label]
        names = listed(flagged)
        return [f"These students seem to be left from an earlier term: {names}."] if flagged else []

    def _is_new_term(self, record: Record, now: set[int]) -> bool:
        before, deadline = self._work.keys(), record.rules.deadline
        if not (self._deadline and deadline and deadline > self._deadline and now != before):
            return False
        is_turned_over = bool(now - before) and 2 * len(before - now) >= len(before)
        return is_turned_over or deadline - self._deadline > _TERM_GAP

    def _keeps_something(self, record: Record, student: ClassMember) -> bool:
        work = _work_of(record, student)
        has_old_work = work and work == self._work.get(student.key)
        return bool(
            has_old_work or record.adjustments.in_force(student) or record.marking.revision(student)
        )


def _work_of(record: Record, student: ClassMember) -> str:
    attempt = record.attempts.counting(student)
    return attempt.digest + attempt.refusal if attempt else ""
