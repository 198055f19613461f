"""The users of an LMS who are known here, and which student each is."""

from typing import NamedTuple

from grader.lms.lti.values import LmsUser
from grader.record.database import Database, as_json
from grader.record.facts import raise_version


class Identity(NamedTuple):
    number: int
    user: LmsUser  # with the role that they have here
    person: int | None
    waits: bool  # for an instructor to say who they are


class Identities:
    """Those of one platform."""

    def __init__(self, database: Database, platform: str) -> None:
        self._database, self._platform = database, platform

    def all(self) -> list[Identity]:
        return self._select("1")

    def staff(self) -> list[Identity]:
        return self._select("json_extract(user, '$.role') IN ('assistant', 'instructor')")

    def waiting(self) -> list[Identity]:
        return self._select("waits")

    def of_subject(self, subject: str) -> Identity | None:
        return next(iter(self._select("subject = ?", subject)), None)

    def of_person(self, key: int) -> Identity | None:
        return next(iter(self._select("person = ?", key)), None)

    def save(self, user: LmsUser, person: int | None, waits: bool = False) -> Identity:
        """A person has one identity, so any other that they had is no longer theirs."""
        old, run = self.of_subject(user.subject), self._database.execute
        if old and old[1:] == (user, person, waits):
            return old
        with self._database.transaction():
            own = self._platform, user.subject
            others = "platform = ? AND subject != ? AND person = ?"
            run(f"UPDATE identities SET person = NULL WHERE {others}", *own, person)
            if not self._database.value(
                "SELECT 1 FROM identities WHERE platform = ? AND subject = ?", *own
            ):
                run("INSERT INTO identities (platform, subject) VALUES (?, ?)", *own)
            update = "UPDATE identities SET user = ?, person = ?, waits = ?"
            run(f"{update} WHERE platform = ? AND subject = ?", as_json(user), person, waits, *own)
            run("UPDATE seats SET unsent = unsent + 1 WHERE person = ?", person)
            if user.is_staff or (old and old.user.is_staff):
                raise_version(self._database)
            return self._select("subject = ?", user.subject)[0]

    def _select(self, where: str, *values: object) -> list[Identity]:
        """`user` is empty once the change that added the row has been taken back."""
        query = "SELECT id, user, person, waits FROM identities WHERE platform = ? AND user NOTNULL"
        rows = self._database.execute(f"{query} AND {where} ORDER BY id", self._platform, *values)
        decoded = self._database.decoded
        return [Identity(id, decoded(text, LmsUser), key, bool(w)) for id, text, key, w in rows]
