"""A connection to an SQLite file that threads and processes share."""

import re
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from grader.base.errors import UserError
from grader.text import one_line, shorten

T = TypeVar("T")

_WAIT_SECONDS = 120  # for another program that is writing
_DAMAGE = re.compile("no such (table|column)|Could not decode|malformed")
# SQLite makes a waiting writer sleep and try again. With these, a process's threads take turns.
_writers: dict[Path, threading.RLock] = defaultdict(threading.RLock)


class Damaged(UserError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} is damaged: {shorten(one_line(str(cause)), 200)}. Nothing was changed. To go "
            f"back to its last backup, run `grader restore {path.parent}`."
        )


class Database:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        self.readable: set[int] = set()  # hashes of values that have passed the check for damage
        if not path.is_file():
            raise Damaged(path, "the file is missing")
        try:
            self._connection = sqlite3.connect(
                path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._unusable(error) from error

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def execute(self, sql: str, *values: object) -> list[Any]:
        """Run one statement and return all its rows. Outside a transaction it commits at once."""
        with self._lock:
            try:
                return self._connection.execute(sql, values).fetchall()
            except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
                raise
            except sqlite3.DatabaseError as error:
                raise self._unusable(error) from error

    def run_script(self, script: str) -> None:
        for statement in script.split(";\n"):
            self.execute(statement)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, *values)
        return rows[0][0] if rows else None

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.execute(sql, *values)]

    def insert(self, table: str, **row: object) -> int:
        """Add a row, and return its id."""
        with self.transaction():
            marks = ", ".join("?" * len(row))
            self.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())
            return int(self.value("SELECT last_insert_rowid()"))

    def decoded(self, stored: str | bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(stored, type=kind)
        except (msgspec.DecodeError, UnicodeError, TypeError) as error:
            raise Damaged(self.path, f"a stored value cannot be read ({error})") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with every other writer kept waiting. Transactions may nest."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with _writers[self.path]:
                self.execute("BEGIN IMMEDIATE")
                try:
                    yield
                    self.execute("COMMIT")
                finally:
                    self._connection.rollback()

    @contextmanager
    def trial(self) -> Iterator[None]:
        """A transaction that is never committed."""
        with self.transaction():
            yield
            self._connection.rollback()
            self.execute("BEGIN")

    def copy_to(self, path: Path) -> None:
        """Write a whole copy, which only its owner can read."""
        path.touch(0o600)
        copy = sqlite3.connect(path)
        try:
            with self._lock:
                self._connection.backup(copy)
        except sqlite3.DatabaseError as error:
            raise self._unusable(error) from error
        finally:
            copy.close()

    def _unusable(self, error: sqlite3.Error) -> UserError:
        if not isinstance(error, sqlite3.OperationalError) or _DAMAGE.search(str(error)):
            return Damaged(self.path, error)
        fixes = {
            "locked": "Another program has it open and locked, or this disk has no file locks. "
            "Close that program, or use a folder on a local disk.",
            "full": "Make room on that disk.",
            "I/O error": "The disk may be full, or may be a network drive without file locks. "
            "Make room, or use a folder on a local disk.",
        }
        others = "Check that you may write to the file and to its folder."
        fix = next((fixes[words] for words in fixes if words in str(error)), others)
        return UserError(f"Cannot use {self.path}: {error}. {fix}")


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode("utf-8")


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")
