"""Noticing that a new term's class is being graded in last term's OUT."""

from datetime import timedelta

from grader.base.text import listed
from grader.record.marking_log import MarkingLog
from grader.record.record import Record

_TERM_GAP = timedelta(days=45)
_FACT = "carried over"
_CONCERN = (
    "This looks like a new term in an earlier term's folder, and they keep their work, marks or "
    "adjustments from then. To start a term, give --out a new folder inside a new term folder. "
    "If it is the same term, run the command again with --same-term."
)


class Before:
    """The class as it was before a run changed anything."""

    def __init__(self, record: Record) -> None:
        self._record, self._deadline = record, record.rules.deadline
        self._attempts = {student.id: record.attempt(student.id) for student in record.students()}

    def flag_carried_over(self, same_term: bool) -> list[str]:
        """Call it once the new class is enrolled. The flags stay until `same_term` is said."""
        record = self._record
        carried = set(record.fact(_FACT, list[str], []))
        while same_term and carried:
            record.drop_attention(carried.pop(), _CONCERN)
        students = record.students()
        if not same_term and self._is_new_term({student.id for student in students}):
            carried |= {student.id for student in students if self._keeps_something(student.id)}
        record.set_fact(_FACT, sorted(carried))
        flagged = [student for student in students if student.id in carried]
        for student in flagged:
            record.add_attention(student.id, _CONCERN)
        names = listed(student.label for student in flagged)
        return [f"These students seem to be left from an earlier term: {names}."] if flagged else []

    def _is_new_term(self, now: set[str]) -> bool:
        before, deadline = self._attempts.keys(), self._record.rules.deadline
        if not (self._deadline and deadline and deadline > self._deadline and now != before):
            return False
        is_turned_over = bool(now - before) and 2 * len(before - now) >= len(before)
        return is_turned_over or deadline - self._deadline > _TERM_GAP

    def _keeps_something(self, student: str) -> bool:
        record, attempt = self._record, self._record.attempt(student)
        old = self._attempts.get(student)
        has_old_work = (
            attempt and old and (attempt.digest, attempt.refusal) == (old.digest, old.refusal)
        )
        return bool(has_old_work or record.changes(student) or MarkingLog(record).revision(student))
