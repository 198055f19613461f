"""Opening a term, or the term of an OUT, for one command. Its files are up to date at the end."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.publishing import publish
from grader.record.locks import sole_owner
from grader.record.merging import take_in_lone_outs
from grader.record.opening import LABEL, is_out, is_term, lone_outs_in, moved, opened, record_in
from grader.record.record import Record
from grader.record.schema import LONE_FILE, TERM_FILE
from grader.record.term import Term

__all__ = ["is_out", "is_term", "sole_owner"]


@contextmanager
def open_term(folder: Path) -> Iterator[Term]:
    """The folder becomes a term if it is none yet, with the lone OUTs that are in it."""
    if is_out(folder):
        raise UserError(f"{folder} is one exercise's OUT. Name the term's folder, which holds it.")
    with opened(folder / TERM_FILE) as term:
        take_in_lone_outs(term)
        yield term
        publish(term)


@contextmanager
def open_used(folder: Path) -> Iterator[Term]:
    """The term that this folder is, holds or belongs to. It must have been used."""
    if is_out(folder):
        with open_term_of(folder) as term:
            yield term
    elif holds_grades(folder):
        with open_term(folder) as term:
            yield term
    else:
        raise _no_grades(folder)


@contextmanager
def open_term_of(out: Path, with_others: bool = False) -> Iterator[Term]:
    """The term of an OUT, which may be new. `with_others` makes its folder a term."""
    out = out.resolve()
    if is_term(out):
        raise UserError(f"{out} is a term's folder. Name the OUT of one exercise, inside it.")
    if (out / LABEL).exists() and not is_term(out.parent):
        raise moved(out)
    if not (with_others or is_term(out.parent)):
        with opened(out / LONE_FILE) as term:
            if not any(shares_slip_days(out, one.rules.late.slip_days) for one in term.records()):
                yield term
                publish(term)
                return
    with open_term(out.parent) as term:
        yield term


@contextmanager
def open_out(out: Path) -> Iterator[Record]:
    if not (is_out(out) or is_term(out) or is_term(out.resolve().parent)):
        raise _no_grades(out)
    with open_term_of(out) as term:
        record = record_in(term, out.resolve())
        if record is None or not term.people():
            raise _no_grades(out)
        if record.is_removed:
            raise UserError(f"{out} was removed from its term. `grader history` can bring it back.")
        yield record


@contextmanager
def open_records(paths: Sequence[Path], as_terms: bool = True) -> Iterator[list[Record]]:
    """Any OUTs and terms, each of which must hold grades."""
    with ExitStack() as stack:
        found: dict[Path, Record] = {}
        for path in paths:
            if is_term(path) or (as_terms and not is_out(path) and holds_grades(path)):
                records = stack.enter_context(open_term(path)).records()
            else:
                outs = [] if is_out(path) else lone_outs_in(path)
                records = [stack.enter_context(open_out(out)) for out in outs or [path]]
            if not records:
                raise _no_grades(path)
            found |= {record.out: record for record in records if record.out not in found}
        yield list(found.values())


def holds_grades(folder: Path) -> bool:
    """Whether it is a term, or could become one."""
    return is_term(folder) or bool(lone_outs_in(folder))


def shares_slip_days(out: Path, slip_days: int) -> bool:
    """Slip days are spent across the OUTs of one folder, so they make it a term."""
    out = out.resolve()
    return bool(slip_days) and any(other != out for other in lone_outs_in(out.parent))


def _no_grades(folder: Path) -> UserError:
    return UserError(f"{folder} holds no grades. Name the --out folder of a `grader batch`.")
