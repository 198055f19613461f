"""The ledger: a file beside the record that only grows, with a line for each hand-in and message.

A backup lacks what came after it. From the ledger, a restored record gets back the work that has
a receipt, and learns which emails have gone, and whose grades have gone to an LMS.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt
from grader.record.database import Database
from grader.record.facts import Facts

FORMAT = 1
MailState = Literal["queued", "unknown", "sent", "failed"]


class HandIn(Struct, tag="hand-in"):
    attempt: Attempt
    signature: str
    files: bytes  # as the table `submissions` has them


class Mailing(Struct, tag="mail"):
    about: str
    address: str
    digest: str
    basis: str
    state: MailState


class Passback(Struct, tag="grade"):
    """An LMS has taken the student's grade."""

    time: float


class Line(Struct):
    term: str
    out: str
    student: ClassMember
    what: HandIn | Mailing | Passback
    format: int = FORMAT


class Recovered(Struct):
    """What the ledger had, and the record lacked."""

    hand_ins: list[ClassMember] = []  # whose, once for each
    emails: int = 0
    unplaced: list[Line] = []  # hand-ins to an exercise that is not there


def ledger_of(record: Path) -> Path:
    return record.with_suffix(".ledger")


class Ledger:
    def __init__(self, database: Database, facts: Facts) -> None:
        self._database, self._facts, self._path = database, facts, ledger_of(database.path)
        self.is_replaying = False

    def add(self, out: str, student: ClassMember, what: HandIn | Mailing | Passback) -> None:
        """Within the transaction that stores the same in the record."""
        if self.is_replaying:
            return
        line = msgspec.json.encode(Line(self._facts.get("_id", str, ""), out, student, what))
        self._path.touch(0o600)
        with self._path.open("ab") as file:
            file.write(b"\n" + line)  # on a line of its own, even after one that was cut short
            file.flush()
            os.fsync(file.fileno())
            self._facts.set("_ledger size", file.tell())

    @property
    def is_ahead(self) -> bool:
        return self._size() != self._facts.get("_ledger size", int, 0)

    def unseen(self, everything: bool) -> Iterator[Line]:
        """Within a transaction: the lines that the record may lack."""
        size, start = self._size(), self._facts.get("_ledger size", int, 0)
        if size:
            with self._path.open("rb") as file:
                file.seek(0 if everything or start > size else start)
                for text in file:
                    with contextlib.suppress(msgspec.DecodeError):  # cut short, so never answered
                        line = msgspec.json.decode(text, type=Line)
                        if line.term == self._facts.get("_id", str, ""):
                            yield line
        self._facts.set("_ledger size", size)

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0
