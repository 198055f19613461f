"""Sign-in links and sessions. Only hashes are stored, so a copy of the file signs nobody in."""

import hashlib
import secrets
import time
from typing import Literal

from grader.record.database import Database

Kind = Literal["link", "session", "launch", "nonce", "invitation"]


class Tokens:
    def __init__(self, record: Database, kind: Kind) -> None:
        self._record, self._kind = record, kind

    def issue(self, holder: str, seconds: float) -> str:
        self.add(token := secrets.token_urlsafe(24), holder, seconds)
        return token

    def add(self, token: str, holder: str, seconds: float) -> bool:
        """False if it is there already."""
        with self._record.transaction():
            self._record.execute("DELETE FROM tokens WHERE expires < ?", time.time())
            row = (_hash(token), self._kind, holder, time.time() + seconds)
            self._record.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)", *row)
            return bool(self._record.value("SELECT changes()"))

    def extend(self, token: str, seconds: float) -> None:
        update = "UPDATE tokens SET expires = ? WHERE hash = ? AND kind = ?"
        with self._record.transaction():
            self._record.execute(update, time.time() + seconds, _hash(token), self._kind)

    def clear(self) -> None:
        with self._record.transaction():
            self._record.execute("DELETE FROM tokens WHERE kind = ?", self._kind)

    def holder(self, token: str) -> str | None:
        """None if the token is unknown, used or expired."""
        query = "SELECT holder FROM tokens WHERE hash = ? AND kind = ? AND expires > ?"
        holder: str | None = self._record.value(query, _hash(token), self._kind, time.time())
        return holder

    def use_up(self, token: str) -> str | None:
        """Like `holder`, but it works only once."""
        with self._record.transaction():
            if (holder := self.holder(token)) is not None:
                self._record.execute("DELETE FROM tokens WHERE hash = ?", _hash(token))
            return holder


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()
