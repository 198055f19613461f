"""Students' requests for a regrade on one exercise, and the answers."""

from typing import TYPE_CHECKING, NamedTuple

from grader.lms.roster.member import ClassMember
from grader.record.database import now

if TYPE_CHECKING:
    from grader.record.term import Term


class Regrade(NamedTuple):
    number: int
    person: int
    subject: str  # the cause, mark or comment, in the words that the student saw
    reason: str
    asked: str  # the times are in ISO form
    answer: str
    answered: str
    author: str


class RegradeLog:
    def __init__(self, term: "Term", exercise: int) -> None:
        self._term, self._exercise = term, exercise

    def add(self, student: ClassMember, subject: str, reason: str) -> None:
        row = {"subject": subject, "reason": reason, "asked": now()}
        self._term.add_numbered("regrades", self._exercise, student, **row)

    def answer(self, number: int, text: str, author: str) -> None:
        self._term.execute(
            "UPDATE regrades SET answer = ?, answered = ?, author = ? "
            "WHERE exercise = ? AND number = ?",
            *(text, now(), author, self._exercise, number),
        )

    def requests(self, *students: ClassMember) -> list[Regrade]:
        """Those of some students, or the whole class's. The oldest comes first."""
        keys = ", ".join(str(student.key) for student in students) or "person"
        rows = self._term.execute(
            "SELECT r.* FROM regrades r JOIN people ON key = person WHERE enrolled "
            f"AND exercise = ? AND person IN ({keys}) ORDER BY number",
            self._exercise,
        )
        return [Regrade(*row[1:]) for row in rows]
