"""Backups of the record. Only a copy that has passed every check becomes one."""

import logging
import os
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from grader.base.files import replace_file
from grader.base.formats import require_format
from grader.lms.lti.values import LmsUser
from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt, Style, unpacked
from grader.record.database import Damaged, Database
from grader.record.deliveries import Delivery
from grader.record.record import Seat
from grader.record.schema import FORMAT, TABLES
from grader.scores.marking import Note
from grader.scores.result import Result
from grader.scores.rules import Accommodation, Change, Rules

log = logging.getLogger(__name__)

# For each older backup, how old it must be before the one after it takes its place.
_AGES = {"backup-4": 86_400, "backup-3": 3_600, "backup-2": 0}
_STORED: dict[tuple[str, str], Any] = {
    ("facts", "coalesce(value, 'null')"): Any,
    ("facts", "CASE name WHEN 'rules' THEN coalesce(value, '{}') ELSE '{}' END"): Rules,
    ("people", "member"): ClassMember,
    ("seats", "seat"): Seat,
    ("seats", "delivery"): Delivery,
    ("identities", "coalesce(user, 'null')"): LmsUser | None,
    ("attempts", "attempt"): Attempt,
    ("grades", "style"): Style,
    ("grades", "summary"): Result,
    ("adjustments", "change"): Change,
    ("marking", "note"): Note,
    ("accommodations", "accommodation"): Accommodation,
    ("grades", "result"): bytes,
    ("submissions", "submission"): bytes,
}


def backups_of(record: Path) -> list[Path]:
    """The places of its backups, the newest first."""
    return [record.with_suffix(f".{name}.sqlite3") for name in ("backup", *reversed(_AGES))]


def check_pages(database: Database) -> int:
    """Raise unless SQLite finds the file whole. Return its format, which is 0 for a new file."""
    if (found := database.value("PRAGMA integrity_check(1)")) != "ok":
        raise Damaged(database.path, found)
    version: int = database.value("PRAGMA user_version")
    require_format(version, FORMAT, database.path)
    return version


def check_values(database: Database) -> None:
    """Read all that is stored, so that damage is found before anything is written."""
    for words in (line.split() for line in TABLES.splitlines() if "CREATE TABLE" in line):
        database.execute(f"SELECT * FROM {words[2]} LIMIT 1")
    for (table, column), kind in _STORED.items():
        for first in range(0, database.value(f"SELECT max(rowid) FROM {table}") or 0, 200):
            query = f"SELECT {column} FROM {table} WHERE rowid > ?1 AND rowid <= ?1 + 200"
            for stored in database.column(query, first):
                if (mark := hash((column, stored))) in database.readable:
                    continue
                if kind is bytes:
                    unpacked(database, stored)
                else:
                    database.decoded(stored, kind)
                database.readable.add(mark)


def checked_copy(database: Database, to: Path) -> None:
    """Put a copy at `to`, in one step. Raises `Damaged`, and then leaves `to` as it was."""
    draft = to.with_name(f".{os.getpid()}-{threading.get_ident()}.backup")
    try:
        database.copy_to(draft)
        with closing(Database(draft)) as copy:
            copy.path = database.path  # any damage is the original's
            copy.readable = database.readable
            if check_pages(copy) == FORMAT:
                check_values(copy)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        replace_file(draft, to)
    finally:
        draft.unlink(missing_ok=True)


def back_up(database: Database, at_most_every: float = 0) -> None:
    """Renew the backup if the record has changed since. Raises `Damaged`."""
    places = backups_of(database.path)
    changed, made = database.path.stat().st_mtime_ns, _made(places[0])
    if made == changed or 0 <= time.time() - made / 1e9 < at_most_every:
        return
    new = places[0].with_name(f".{os.getpid()}-{threading.get_ident()}.checked")
    try:
        checked_copy(database, new)
        os.utime(new, ns=(changed, changed))
        for older, newer, age in zip(places[:0:-1], places[-2::-1], _AGES.values(), strict=True):
            if newer.exists() and _made(newer) - _made(older) >= age * 1e9:
                replace_file(newer, older)
        replace_file(new, places[0])
    except OSError as error:
        log.warning("The record is safe, but %s could not be renewed: %s.", places[0], error)
    finally:
        new.unlink(missing_ok=True)


def _made(backup: Path) -> int:
    return backup.stat().st_mtime_ns if backup.exists() else 0
