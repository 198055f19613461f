"""The mail log: what was sent to whom, and what the robot has yet to send.

An email is logged as `unknown` just before its last bytes leave, and as `sent` when the server has
answered. So after a kill, any email in another state can safely be sent.
"""

from typing import Literal, NamedTuple

from grader.record.record import Record

State = Literal["queued", "unknown", "sent", "failed"]

_TABLE = """
CREATE TABLE IF NOT EXISTS mail (
    id INTEGER PRIMARY KEY, student TEXT NOT NULL, address TEXT NOT NULL,
    digest TEXT NOT NULL,  -- of what a report says; empty for the robot's other emails
    state TEXT NOT NULL, detail TEXT NOT NULL DEFAULT '',
    changed TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    letter BLOB,  -- while the robot may have to send it
    basis TEXT NOT NULL DEFAULT '')  -- what a report was made from: see mail/reports.py
"""


class Row(NamedTuple):
    number: int
    address: str
    digest: str
    state: State
    changed: str  # UTC
    basis: str


class MailLog:
    """Whoever sends must hold `sole_owner(out, "mailing")`."""

    def __init__(self, record: Record) -> None:
        self._record = record
        record.execute(_TABLE)

    def last_report(self, student: str, address: str) -> Row | None:
        """The latest report that did not fail, also under an id that the student had before."""
        rows = self._record.execute(
            "SELECT id, address, digest, state, changed, basis FROM mail "
            "WHERE digest != '' AND state != 'failed' AND (student = ? OR address = ? "
            "AND student NOT IN (SELECT id FROM students WHERE enrolled)) ORDER BY id DESC LIMIT 1",
            student,
            address,
        )
        return Row(*rows[0]) if rows else None

    def add(
        self,
        student: str,
        address: str,
        digest: str,
        basis: str,
        state: State,
        email: bytes | None = None,
    ) -> int:
        insert = "INSERT INTO mail (student, address, digest, basis, state, letter) VALUES "
        with self._record.transaction():
            row = (student, address, digest, basis, state, email)
            self._record.execute(f"{insert}(?, ?, ?, ?, ?, ?)", *row)
            return int(self._record.value("SELECT last_insert_rowid()"))

    def without_basis(self) -> list[tuple[int, str, str, str]]:
        """Number, student, address and digest of each last report that the first release logged."""
        query = (
            "SELECT id, student, address, digest FROM mail WHERE basis = '' AND id IN "
            "(SELECT max(id) FROM mail WHERE digest != '' AND state != 'failed' GROUP BY student)"
        )
        return self._record.execute(query)

    def set_basis(self, number: int, basis: str) -> None:
        self._record.execute("UPDATE mail SET basis = ? WHERE id = ?", basis, number)

    def mark(self, number: int, state: State, detail: str = "") -> None:
        """Only the robot's emails can be queued. `grader mail` writes its own again each time."""
        self._record.execute(
            "UPDATE mail SET detail = ?2, changed = CURRENT_TIMESTAMP, "
            "state = CASE WHEN ?1 = 'queued' AND letter IS NULL THEN 'failed' ELSE ?1 END, "
            "letter = CASE WHEN ?1 IN ('queued', 'unknown') THEN letter END WHERE id = ?3",
            state,
            detail,
            number,
        )

    def queue_heads(self) -> dict[str, int]:
        """The number of each student's oldest email that waits, oldest first."""
        query = "SELECT student, min(id) FROM mail WHERE state = 'queued' GROUP BY 1 ORDER BY 2"
        return dict(self._record.execute(query))

    def queued_email(self, number: int) -> bytes | None:
        query = "SELECT letter FROM mail WHERE id = ? AND state = 'queued'"
        email: bytes | None = self._record.value(query, number)
        return email

    def undelivered(self) -> list[str]:
        """The students whose latest email is not known to have gone."""
        query = "SELECT student, state, max(id) FROM mail GROUP BY student"
        return [student for student, state, _ in self._record.execute(query) if state != "sent"]
