"""The mail log: what was sent to whom on one exercise, and what waits in the outbox.

An email is logged as `unknown` just before its last bytes leave, and as `sent` when the server has
answered. So after a kill, any email in another state can safely be sent.
"""

import secrets
from typing import TYPE_CHECKING, NamedTuple

from grader.lms.roster.member import ClassMember
from grader.record.ledger import Mailing, MailState

if TYPE_CHECKING:
    from grader.record.term import Term

RECOVERED = "from the ledger"


class Row(NamedTuple):
    number: int
    address: str
    digest: str
    state: MailState
    changed: str  # UTC
    basis: str
    detail: str


class MailLog:
    """Whoever sends must hold `sole_owner(out, "mailing")`."""

    def __init__(self, term: "Term", exercise: int, out: str) -> None:
        self._term, self._exercise, self._out = term, exercise, out

    def last_reports(self, student: ClassMember) -> list[Row]:
        """The latest report that did not fail. If a restore has set the record back, all."""
        rows = self._term.execute(
            "SELECT id, address, digest, state, changed, basis, detail FROM mail "
            "WHERE person = ? AND exercise = ? AND digest != '' AND state != 'failed' "
            "ORDER BY id DESC",
            *(student.key, self._exercise),
        )
        found = [Row(*row) for row in rows]
        return found if found and found[0].detail == RECOVERED else found[:1]

    def add(self, student: ClassMember, mailing: Mailing, letter: bytes | None = None) -> int:
        """An email that is about the same as an earlier one is not added."""
        about = mailing.about or secrets.token_hex(8)
        with self._term.transaction():
            if known := self._term.value("SELECT id FROM mail WHERE about = ?", about):
                return int(known)
            row = {name: getattr(mailing, name) for name in mailing.__struct_fields__}
            row |= {"about": about, "exercise": self._exercise, "person": student.key}
            number = self._term.insert("mail", **row, letter=letter)
            if mailing.state != "queued":
                self._to_ledger(number)
            return number

    def mark(self, number: int, state: MailState, detail: str = "") -> None:
        """Only an email that is stored whole can be queued. Any other is written anew each time."""
        with self._term.transaction():
            before = self._term.value("SELECT state FROM mail WHERE id = ?", number)
            self._term.execute(
                "UPDATE mail SET detail = ?2, changed = CURRENT_TIMESTAMP, "
                "state = CASE WHEN ?1 = 'queued' AND letter IS NULL THEN 'failed' ELSE ?1 END, "
                "letter = CASE WHEN ?1 IN ('queued', 'unknown') THEN letter END WHERE id = ?3",
                *(state, detail, number),
            )
            if state != before:
                self._to_ledger(number)

    def queue_heads(self) -> dict[int, int]:
        """By person, the number of their oldest email that waits. The oldest is first."""
        query = "SELECT person, min(id) FROM mail WHERE state = 'queued' AND exercise = ?"
        return dict(self._term.execute(f"{query} GROUP BY 1 ORDER BY 2", self._exercise))

    def queued_email(self, number: int) -> bytes | None:
        query = "SELECT letter FROM mail WHERE id = ? AND state = 'queued'"
        email: bytes | None = self._term.value(query, number)
        return email

    def count(self) -> int:
        return int(self._term.value("SELECT count(*) FROM mail WHERE exercise = ?", self._exercise))

    def undelivered(self) -> list[ClassMember]:
        """Those whose latest email is not known to have gone."""
        query = "SELECT person, state, max(id) FROM mail WHERE exercise = ? GROUP BY person"
        rows = self._term.execute(query, self._exercise)
        return [self._term.person(key) for key, state, _ in rows if state != "sent"]

    def _to_ledger(self, number: int) -> None:
        query = "SELECT person, about, address, digest, basis, state FROM mail WHERE id = ?"
        [(key, *fields)] = self._term.execute(query, number)
        self._term.ledger.add(self._out, self._term.person(key), Mailing(*fields))
