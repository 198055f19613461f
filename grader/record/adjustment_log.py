"""Every adjustment that was ever made on one exercise, with who made it and when."""

from typing import TYPE_CHECKING, NamedTuple

from grader.lms.roster.member import ClassMember
from grader.record.database import as_json, now
from grader.scores.rules import Change

if TYPE_CHECKING:
    from grader.record.term import Term


class PastChange(NamedTuple):
    number: int
    change: Change
    recorded: str  # the times are in ISO form
    author: str
    undone: str | None
    replaced_by: int | None


class AdjustmentLog:
    def __init__(self, term: "Term", exercise: int) -> None:
        self._term, self._exercise = term, exercise

    def in_force(self, student: ClassMember) -> dict[int, Change]:
        """By number, oldest first."""
        return {past.number: past.change for past in self.history(student) if not past.undone}

    def history(self, student: ClassMember) -> list[PastChange]:
        rows = self._term.execute(
            "SELECT number, change, recorded, author, undone, replaced_by FROM adjustments "
            "INDEXED BY adjustments_by_person WHERE person = ? AND exercise = ? ORDER BY number",
            *(student.key, self._exercise),
        )
        return [PastChange(n, self._term.decoded(text, Change), *rest) for n, text, *rest in rows]

    def add(self, student: ClassMember, change: Change, author: str = "") -> int:
        row = {"change": as_json(change), "recorded": now(), "author": author}
        with self._term.transaction():
            self._changed(student)
            return self._term.add_numbered("adjustments", self._exercise, student, **row)

    def undo(self, student: ClassMember, number: int, replaced_by: int | None = None) -> None:
        update = "UPDATE adjustments SET undone = ?, replaced_by = ? WHERE exercise=? AND number=?"
        self._term.execute(update, now(), replaced_by, self._exercise, number)
        self._changed(student)

    def _changed(self, student: ClassMember) -> None:
        with self._term.transaction():
            self._term.score_changed(student.key, self._exercise)
            self._term.slip_days_changed(student.key)
