"""Finding the record of an OUT or a term, and opening it once it is known to be whole.

A term's record is in its folder, and each of its OUTs has a label that says so. An OUT that is
in no term has a record of its own, of the same kind.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.base.formats import require_format
from grader.record.backups import back_up, backups_of, check_pages, check_values
from grader.record.database import Damaged
from grader.record.record import Record
from grader.record.recovering import catch_up
from grader.record.schema import FORMAT, LONE_FILE, TERM_FILE
from grader.record.term import Term
from grader.record.upgrading import upgrade

LABEL = ".term.json"
_HEADER_BYTES = 100  # of an SQLite file


class Label(Struct):
    format: int
    term: str
    exercise: int


def is_there(record: Path) -> bool:
    return record.exists() or backups_of(record)[0].exists()


def is_term(folder: Path) -> bool:
    return is_there(folder / TERM_FILE)


def is_out(folder: Path) -> bool:
    return is_there(folder / LONE_FILE) or (folder / LABEL).exists()


def lone_outs_in(folder: Path) -> list[Path]:
    folders = (path for path in sorted(folder.glob("[!.]*")) if path.is_dir())
    return [path for path in folders if _can_see(path) and is_there(path / LONE_FILE)]


@contextmanager
def opened(path: Path) -> Iterator[Term]:
    """Open or start the record at `path`, and back it up at the end."""
    path = path.parent.resolve() / path.name
    _require_not_lost(path)
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    term = Term(path)
    try:
        if check_pages(term) != FORMAT:
            upgrade(term)
        check_values(term)
        term.recovered = catch_up(term)
        yield term
        if term.value("SELECT 1 FROM people") or not term.is_lone:
            back_up(term)
    finally:
        term.close()


def write_label(record: Record) -> None:
    label = msgspec.json.encode(Label(1, record.term.id, record.id)) + b"\n"
    path = record.out / LABEL
    if not record.term.is_lone and not (path.is_file() and path.read_bytes() == label):
        record.out.mkdir(mode=0o700, exist_ok=True)
        write_file(path, label)


def record_in(term: Term, out: Path) -> Record | None:
    """The exercise whose OUT this is, if it has one yet. An OUT that was renamed is followed."""
    if not (label := _read_label(out)) or term.is_lone:
        return term.record_named(out.name)
    if label.term != term.id:
        raise moved(out)
    record = next((one for one in term.records(None) if one.id == label.exercise), None)
    if record and record.name != out.name and not term.record_named(out.name):
        if record.out.exists() and not record.out.samefile(out):
            raise UserError(
                f"{out} is a copy of {record.out}, and holds the same exercise. Use that folder, "
                "or choose a new one."
            )
        record.rename(out.name)
    return term.record_named(out.name)


def moved(out: Path) -> UserError:
    return UserError(
        f"{out} was moved or copied without its term. Its grades are in that term's {TERM_FILE}. "
        "Put it back into the term's folder, or copy the whole term with `grader backup`."
    )


def _read_label(out: Path) -> Label | None:
    try:
        fields = json.loads((out / LABEL).read_bytes())
        require_format(fields["format"], 1, out / LABEL)
        return msgspec.convert(fields, Label)
    except (OSError, ValueError, KeyError, TypeError):  # it is written anew
        return None


def _can_see(folder: Path) -> bool:
    try:
        (folder / LONE_FILE).exists()
    except PermissionError:
        return False
    return True


def _require_not_lost(path: Path) -> None:
    """SQLite would take a missing or emptied file for a new record."""
    has_backup = backups_of(path)[0].exists()
    if has_backup and not path.exists():
        raise Damaged(path, "the file is missing")
    was_used = has_backup or (path.name == LONE_FILE and path.with_name("grades.csv").exists())
    if was_used and path.exists() and path.stat().st_size < _HEADER_BYTES:
        raise Damaged(path, "the file has been emptied")
