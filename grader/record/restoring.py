"""Putting a backup or a copy in the record's place."""

import os
import shutil
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from grader.base.files import replace_file
from grader.record.backups import check_pages, check_values, checked_copy
from grader.record.database import Damaged, Database
from grader.record.ledger import ledger_of
from grader.record.schema import FORMAT
from grader.record.term import Term

_FIRST_WITH_LEDGER = 4  # format


def is_whole(path: Path) -> bool:
    try:
        with closing(Database(path)) as database:
            if (found := check_pages(database)) == FORMAT:
                check_values(database)
            return found > 0
    except Damaged:
        return False


def copy_record(term: Term, to: Path) -> None:
    """The ledger is copied after the record, so it lacks nothing that the record has."""
    draft = to.with_name(f".{to.name}")
    checked_copy(term, draft)
    if ledger_of(term.path).exists():
        shutil.copy(ledger_of(term.path), ledger_of(to))
    replace_file(draft, to)


def put_in_place(source: Path, path: Path) -> Path | None:
    """Return where the record that was there is kept. Its ledger is read whole at the next open."""
    kept = path.with_suffix(f".replaced-{datetime.now():%Y-%m-%d-%H%M%S}.sqlite3")
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        with closing(Database(source)) as database:
            checked_copy(database, draft := Path(scratch, path.name))
        with closing(Term(draft)) as term:
            if term.value("PRAGMA user_version") >= _FIRST_WITH_LEDGER:
                term.facts.set("_ledger size", 0)
        if not ledger_of(path).exists() and ledger_of(source).exists():
            shutil.copy(ledger_of(source), ledger_of(path))
        was_there = path.exists()
        # SQLite would play a journal that a kill has left into whichever file has the name.
        for ending in ("", "-journal"):
            if (old := Path(f"{path}{ending}")).exists():
                os.chmod(old, 0o600)
                replace_file(old, Path(f"{kept}{ending}"))
        replace_file(draft, path)
    return kept if was_there else None
