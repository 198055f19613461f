"""An SQLite file that is shared by threads and by processes, and its backup."""

import logging
import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import msgspec

from grader.base.errors import UserError
from grader.base.files import replace_file
from grader.base.formats import require_format
from grader.base.text import one_line, shorten

_WAIT_SECONDS = 120  # for another writer, such as a batch that is reading its download
_BACKUP_SECONDS = 600
_DAMAGE = re.compile("no such (table|column)|Could not decode|malformed")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schema:
    """One kind of file. Scripts are SQL statements with semicolons between them."""

    tables: str  # as the newest format has them
    upgrades: Sequence[Callable[["Database"], None]] = ()  # from format 1, from format 2, ...

    @property
    def format(self) -> int:
        return len(self.upgrades) + 1


class Database:
    def __init__(self, path: Path, schema: Schema | None) -> None:
        """Without a `schema` the file is not checked. That is for one that was checked lately."""
        self.path, self.is_damaged = path, False
        self._lock = threading.RLock()
        self._next_backup, self._backed_up = 0.0, 0
        if schema is None and not path.is_file():
            raise damaged(path, "the file is missing")
        try:
            self._connection = sqlite3.connect(
                path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        try:
            if schema:
                self._prepare(schema)
        except BaseException:
            self.close()
            raise

    def _prepare(self, schema: Schema) -> None:
        if (found := self.value("PRAGMA quick_check(1)")) != "ok":
            raise self.damaged(found)
        if self.value("PRAGMA user_version") == schema.format:
            return
        with self.transaction():
            found = self.value("PRAGMA user_version")
            require_format(found, schema.format, self.path)
            if found == 0:
                self.run_script(schema.tables)
            for upgrade in schema.upgrades[found - 1 :] if found else ():
                upgrade(self)
            self.execute(f"PRAGMA user_version = {schema.format}")

    def run_script(self, script: str) -> None:
        for statement in script.split(";"):
            self.execute(statement)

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
        backup = backup_of(self.path)
        draft = backup.with_name(f".{os.getpid()}-{threading.get_ident()}.backup")
        try:
            with self._lock, closing(sqlite3.connect(draft)) as copy:
                self._connection.backup(copy)
                self._backed_up = self._connection.total_changes
            replace_file(draft, backup)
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

    def back_up_if_older(self, seconds: float = _BACKUP_SECONDS) -> None:
        """For a file that many connections write to. Its backup may lag by `seconds`."""
        backup = backup_of(self.path)
        made = backup.stat().st_mtime if backup.exists() else 0
        if made < self.path.stat().st_mtime and made + seconds <= time.time():
            self.back_up()

    def damaged(self, cause: object) -> UserError:
        self.is_damaged = True
        return damaged(self.path, cause)

    def _unusable(self, error: sqlite3.Error) -> UserError:
        if not isinstance(error, sqlite3.OperationalError) or _DAMAGE.search(str(error)):
            return self.damaged(error)
        return _cannot_use(self.path, error)


def backup_of(path: Path) -> Path:
    return path.with_suffix(".backup.sqlite3")


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode("utf-8")


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def damaged(path: Path, cause: object) -> UserError:
    backup = backup_of(path)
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
