"""Students' requests for a regrade, and the answers."""

from typing import NamedTuple

from grader.record.database import Database, now


class Regrade(NamedTuple):
    number: int
    student: str
    subject: str  # the cause, mark or comment, in the words that the student saw
    reason: str
    asked: str  # the times are in ISO form
    answer: str
    answered: str
    author: str


class RegradeLog:
    def __init__(self, record: Database) -> None:
        self._record = record

    def add(self, student: str, subject: str, reason: str) -> None:
        insert = "INSERT INTO regrades (student, subject, reason, asked) VALUES (?, ?, ?, ?)"
        self._record.execute(insert, student, subject, reason, now())

    def answer(self, number: int, text: str, author: str) -> None:
        update = "UPDATE regrades SET answer = ?, answered = ?, author = ? WHERE id = ?"
        self._record.execute(update, text, now(), author, number)

    def requests(self, student: str | None = None) -> list[Regrade]:
        """One student's, or everyone's. The oldest comes first."""
        query = "SELECT * FROM regrades WHERE student = coalesce(?, student) ORDER BY id"
        return [Regrade(*row) for row in self._record.execute(query, student)]

    def unanswered(self) -> int:
        return int(self._record.value("SELECT count(*) FROM regrades WHERE answer = ''"))
