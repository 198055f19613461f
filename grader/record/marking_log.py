"""Every mark and comment that was ever given, with who gave it and when."""

import sys

import msgspec

from grader.record.database import Database, as_json, now
from grader.scores.marking import Marking, Note


class MarkingLog:
    def __init__(self, record: Database) -> None:
        self._record = record

    def add(self, student: str, note: Note, author: str) -> None:
        row = (student, as_json(note), now(), author)
        self._record.execute("INSERT INTO marking VALUES (NULL, ?, ?, ?, ?)", *row)

    def marking(self, student: str, revision: int = sys.maxsize) -> Marking:
        """What is in force for a student, or what was at an earlier `revision`."""
        query = "SELECT id, note FROM marking WHERE student = ? AND id <= ? ORDER BY id"
        rows = self._record.execute(query, student, revision)
        return Marking.replay((n, msgspec.json.decode(text, type=Note)) for n, text in rows)

    def revision(self, student: str) -> int:
        """A number that rises whenever a student's marks or comments change."""
        return self._record.value("SELECT max(id) FROM marking WHERE student = ?", student) or 0

    def author(self, number: int) -> str:
        return self._record.value("SELECT author FROM marking WHERE id = ?", number) or "someone"
