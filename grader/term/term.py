"""A term: a folder with one OUT for each exercise."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.allowances import in_order, settle, settle_around
from grader.classroom.origins import course_of, settings_of
from grader.course.settings import FILE as SETTINGS_FILE
from grader.course.settings import Settings, load_settings
from grader.record.record import Record, is_out, outs_in


def require_term(folder: Path) -> None:
    if is_out(folder):
        raise UserError(f"{folder} is one exercise's OUT. Name the term's folder, which holds it.")


@contextmanager
def open_term(term: Path) -> Iterator[list[Record]]:
    """The term's records in order of due date. It may have none yet."""
    with ExitStack() as stack:
        used = filter(None, map(Record.open_if_used, outs_in(term)))
        yield in_order([stack.enter_context(record) for record in used])


@contextmanager
def open_records(paths: Sequence[Path]) -> Iterator[list[Record]]:
    """Open any OUTs and terms, each of which must hold grades."""
    with ExitStack() as stack:
        found: dict[Path, Record] = {}
        for path in paths:
            records = [] if is_out(path) else stack.enter_context(open_term(path))
            for record in records or [stack.enter_context(Record.open(path))]:
                found.setdefault(record.out.resolve(), record)
        yield list(found.values())


def settle_all(records: Sequence[Record]) -> None:
    """Bring the accommodations and slip days of these records up to date."""
    by_term = defaultdict(list)
    for record in records:
        by_term[record.out.resolve().parent].append(record)
    for term, own in by_term.items():
        if len(own) == len(outs_in(term)):
            settle(term, own)
        else:
            settle_around(next((record for record in own if record.rules.late.slip_days), own[0]))


def term_settings(
    paths: Sequence[Path], records: Sequence[Record], course: Path | None
) -> Settings:
    """course.toml from --course, from the term's folder, or as the last exercise found it."""
    folder = course or next((path for path in paths if (path / SETTINGS_FILE).is_file()), None)
    if not records:
        return load_settings(folder)
    return settings_of(records[-1], folder or course_of(records[-1]))
