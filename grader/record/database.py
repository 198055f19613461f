"""The SQLite file in OUT, shared by threads and by processes, and its backup."""

import logging
import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.base.errors import UserError
from grader.base.formats import require_format
from grader.base.text import one_line, shorten

FORMAT = 2
FILE = "grader.sqlite3"
BACKUP = "grader.backup.sqlite3"
_WAIT_SECONDS = 120  # for another writer, such as a batch that is reading its download
_BACKUP_SECONDS = 600
_DAMAGE = re.compile("no such (table|column)|Could not decode|malformed")

log = logging.getLogger(__name__)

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
        self.path, self.is_damaged = path, False
        self._lock = threading.RLock()
        self._next_backup, self._backed_up = 0.0, 0
        try:
            self._connection = sqlite3.connect(
                path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        if (found := self.value("PRAGMA quick_check(1)")) != "ok":
            raise self.damaged(found)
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

    @property
    def has_news(self) -> bool:
        """Whether this process has written to the record since its last backup."""
        return self._connection.total_changes > self._backed_up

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

    def back_up(self) -> None:
        """Replace the backup with a copy of the record, in one step."""
        backup = self.path.with_name(BACKUP)
        draft = backup.with_name(f".{os.getpid()}-{threading.get_ident()}.backup")
        try:
            with self._lock, closing(sqlite3.connect(draft)) as copy:
                self._connection.backup(copy)
                self._backed_up = self._connection.total_changes
            os.replace(draft, backup)
        except (sqlite3.Error, OSError) as error:
            log.warning("The record is safe, but %s could not be renewed: %s.", backup, error)
        finally:
            draft.unlink(missing_ok=True)

    def back_up_now_and_then(self) -> None:
        """For a command that runs for days."""
        with self._lock:
            is_due = self.has_news and time.monotonic() > self._next_backup
            if is_due and not self._connection.in_transaction:
                self._next_backup = time.monotonic() + _BACKUP_SECONDS
                self.back_up()

    def damaged(self, cause: object) -> UserError:
        self.is_damaged = True
        return damaged(self.path, cause)

    def _unusable(self, error: sqlite3.Error) -> UserError:
        if not isinstance(error, sqlite3.OperationalError) or _DAMAGE.search(str(error)):
            return self.damaged(error)
        return _cannot_use(self.path, error)


def damaged(path: Path, cause: object) -> UserError:
    backup = path.with_name(BACKUP)
    fix = "There is no backup beside it, so restore a copy of your own, or use a new --out folder."
    if backup.is_file():
        when = datetime.fromtimestamp(backup.stat().st_mtime)
        fix = f"To restore a copy from {when:%Y-%m-%d %H:%M}, copy {backup} over it."
    return UserError(f"{path} is damaged: {shorten(one_line(str(cause)), 200)}. {fix}")


def _cannot_use(path: Path, error: sqlite3.Error) -> UserError:
    fixes = {
        "locked": "Another program has it open and locked, or this disk has no file locks. Close "
        "that program, or use a folder on a local disk.",
        "full": "Make room on that disk.",
        "I/O error": "The disk may be full, or may be a network drive without file locks. Make "
        "room, or use a folder on a local disk.",
    }
    others = "Check that you may write to the file and to its folder."
    fix = next((fixes[words] for words in fixes if words in str(error)), others)
    return UserError(f"Cannot use {path}: {error}. {fix}")
