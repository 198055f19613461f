"""The SQLite file in OUT, shared by threads and by processes, and the lock on OUT itself."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from grader.base.errors import UserError
from grader.base.formats import require_format

FORMAT = 2
FILE = "grader.sqlite3"

_TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE students (
    id TEXT PRIMARY KEY, student TEXT NOT NULL, enrolled INTEGER NOT NULL DEFAULT 1,
    attempt INTEGER, attention TEXT NOT NULL DEFAULT '');
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY, student TEXT NOT NULL, attempt TEXT NOT NULL, recorded TEXT NOT NULL);
CREATE INDEX attempts_by_student ON attempts (student);
CREATE TABLE submissions (digest TEXT PRIMARY KEY, submission BLOB NOT NULL);
CREATE TABLE grades (
    student TEXT, digest TEXT, key TEXT NOT NULL, status TEXT NOT NULL,
    style TEXT NOT NULL, result TEXT NOT NULL, PRIMARY KEY (student, digest));
CREATE TABLE adjustments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, student TEXT NOT NULL, change TEXT NOT NULL,
    recorded TEXT NOT NULL, undone TEXT);
CREATE INDEX adjustments_by_student ON adjustments (student);
CREATE TABLE published (
    student TEXT PRIMARY KEY, stamp TEXT NOT NULL, score TEXT NOT NULL, announced TEXT)
"""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                path, timeout=120, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        if self.value("PRAGMA user_version") == 0:
            with self.transaction():
                if self.value("PRAGMA user_version") == 0:
                    for statement in _TABLES.split(";"):
                        self.execute(statement)
                    self.execute(f"PRAGMA user_version = {FORMAT}")
        require_format(self.value("PRAGMA user_version"), FORMAT, self.path)
        if self.value("PRAGMA user_version") == 1:
            self._upgrade_from_1()

    def _upgrade_from_1(self) -> None:
        """Version 2 adds the column `basis` to the mail log."""
        with self.transaction():
            columns = [row[1] for row in self.execute("PRAGMA table_info(mail)")]
            if columns and "basis" not in columns:
                self.execute("ALTER TABLE mail ADD COLUMN basis TEXT NOT NULL DEFAULT ''")
            self.execute("PRAGMA user_version = 2")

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

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with every other writer kept waiting. Transactions may nest."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def _unusable(self, error: sqlite3.Error) -> UserError:
        return UserError(
            f"Cannot use {self.path}: {error}. Close any program that has it open, and check that "
            "the disk has room and the folder is writable. If it is damaged, restore a copy."
        )


@contextmanager
def sole_owner(out: Path, name: str = "grading") -> Iterator[None]:
    """Be the only process to do `name` in `out`. The lock goes when its process does."""
    out.mkdir(parents=True, exist_ok=True)
    path = out / f".{name}.lock"
    path.touch()
    # SQLite's file locks work alike on every system.
    with closing(sqlite3.connect(path, timeout=0.2, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise UserError(
                f"Another grader command is {name} in {out}. Wait for it to end, or stop it."
            ) from error
        yield
