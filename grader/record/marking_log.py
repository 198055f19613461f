"""Every mark and comment that was ever given on one exercise, with who gave it and when."""

import sys
from typing import TYPE_CHECKING

from grader.lms.roster.member import ClassMember
from grader.record.database import as_json, now
from grader.scores.marking import Marking, Note

if TYPE_CHECKING:
    from grader.record.term import Term

_THEIRS = "FROM marking INDEXED BY marking_by_person WHERE person = ? AND exercise = ?"


class MarkingLog:
    def __init__(self, term: "Term", exercise: int) -> None:
        self._term, self._exercise = term, exercise

    def add(self, student: ClassMember, note: Note, author: str) -> None:
        row = {"note": as_json(note), "recorded": now(), "author": author}
        with self._term.transaction():
            self._term.add_numbered("marking", self._exercise, student, **row)
            self._term.score_changed(student.key, self._exercise)

    def of(self, student: ClassMember, revision: int = sys.maxsize) -> Marking:
        """What is in force for a student, or what was at an earlier `revision`."""
        query = f"SELECT number, note {_THEIRS} AND number <= ? ORDER BY number"
        rows = self._term.execute(query, student.key, self._exercise, revision)
        return Marking.replay((n, self._term.decoded(text, Note)) for n, text in rows)

    def revision(self, student: ClassMember) -> int:
        """A number that rises whenever a student's marks or comments change."""
        return self._term.value(f"SELECT max(number) {_THEIRS}", student.key, self._exercise) or 0

    def author(self, number: int) -> str:
        query = "SELECT author FROM marking WHERE exercise = ? AND number = ?"
        return self._term.value(query, self._exercise, number) or "someone"
