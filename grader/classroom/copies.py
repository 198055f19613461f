"""Copying a whole term while it runs, and going back to a backup or to such a copy."""

import shutil
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker, NotMade
from grader.classroom.lti.course import tied_course
from grader.classroom.terms import open_used
from grader.record.backups import backups_of
from grader.record.ledger import ledger_of
from grader.record.locks import sole_owner
from grader.record.opening import LABEL, is_there
from grader.record.restoring import copy_record, is_whole, put_in_place
from grader.record.schema import LONE_FILE, TERM_FILE
from grader.text import listed, plural

_LEFT_OUT = shutil.ignore_patterns(
    *("*.lock", ".venv", "__pycache__", ".[0-9]*-[0-9]*.*", "*.ledger", "*.sqlite3-journal"),
    *(
        f"{name}{rest}.sqlite3"
        for name in ("term", "grader")
        for rest in ("", ".backup*", ".replaced*")
    ),
)


def copy_term(folder: Path, to: Path) -> list[str]:
    """Return the lines to print."""
    with open_used(folder) as term:
        if to.exists() and (to.is_file() or any(to.iterdir())):
            raise UserError(f"{to} is not empty. Name a new folder for the copy.")
        if to.resolve().is_relative_to(term.folder):
            raise UserError(
                f"{to} is inside the term. Put the copy elsewhere, best on another disk."
            )
        to.mkdir(mode=0o700, parents=True, exist_ok=True)
        with sole_owner(term.folder, "publishing", wait=-1):
            shutil.copytree(term.folder, to, symlinks=True, ignore=_LEFT_OUT, dirs_exist_ok=True)
            to.chmod(0o700)
            copy_record(term, to / term.path.name)  # last, so a copy that was cut short is no term
        used = [term.facts.path("_settings"), *(one.facts.path("course") for one in term.records())]
        outside = {str(path) for path in used if path and not path.is_relative_to(term.folder)}
    lines = [f"Copied {term.folder} to {to}, and checked the copy's record."]
    if outside:
        lines.append(f"These are outside the term, so copy them too: {listed(sorted(outside))}.")
    return lines


def restore(folder: Path, copy: Path | None, asker: Asker) -> list[str]:
    """Put the newest whole backup, or the `copy`, in the record's place. Return lines to print."""
    folder = folder.resolve()
    folder = folder.parent if (folder / LABEL).exists() else folder
    name = next((n for n in (TERM_FILE, LONE_FILE) if is_there((copy or folder) / n)), None)
    if name is None:
        raise UserError(f"{copy or folder} is neither a term nor an OUT. Name the folder of one.")
    path = folder / name
    with ExitStack() as locks:
        for lock in (*folder.glob(".*ing.lock"), *folder.glob("*/.*ing.lock")):
            locks.enter_context(sole_owner(lock.parent, lock.name[1:-5]))
        sources = [copy / name] if copy else backups_of(path)
        if not (source := next(filter(is_whole, sources), None)):
            fix = "Name another copy" if copy else "Name a copy that `grader backup` made"
            raise UserError(
                f"{copy or folder} has no record that is whole. {fix}, with --from DIR."
            )
        when = f"{datetime.fromtimestamp(source.stat().st_mtime):%Y-%m-%d %H:%M}"
        if is_whole(path) and not asker.says_yes:
            question = "The record is not damaged. Marks and changes since then would be lost."
            raise NotMade(Account("", [f"The term goes back to {when}."], [question]))
        has_ledger = ledger_of(path).exists()
        if copy:
            shutil.copytree(
                copy,
                folder,
                symlinks=True,
                ignore=_LEFT_OUT,
                dirs_exist_ok=True,
                copy_function=_if_missing,
            )
        kept = put_in_place(source, path)
    with open_used(folder) as term:
        recovered = term.recovered
        term.history.add(asker.name, f"Restored the record as it was at {when}.")
        term.score_changed()
        is_tied = bool(tied_course(term))
        if not has_ledger:  # which would tell whose grades have gone to the LMS since
            for record in term.records():
                record.deliveries.forget()
    lines = [
        f"The record is as it was at {when}."
        + (f" The one before is kept as {kept.name}." if kept else "")
    ]
    if recovered.hand_ins:
        names = listed(dict.fromkeys(student.label for student in recovered.hand_ins), 1000)
        lines.append(
            f"Recovered {plural(len(recovered.hand_ins), 'later hand-in')}, from: {names}. "
            "The site or the robot grades them when it starts."
        )
    for line in recovered.unplaced:
        lines.append(
            f"{line.student.label} handed in to {line.out}. That work comes back when you "
            "add the exercise again."
        )
    if recovered.emails:
        lines.append(f"Later emails that will not be sent again: {recovered.emails:,}.")
    if copy and not has_ledger:
        lines.append(
            f"This folder had no ledger, so nothing is known of hand-ins or emails after {when}."
        )
    if is_tied:
        lines.append(
            f"When the site starts, it sends the LMS {'each changed' if has_ledger else 'every'} "
            "grade again. If students have joined since then, fetch the class list."
        )
    return [*lines, "Marks, downloads and other changes by staff since then have to be made again."]


def _if_missing(source: str, target: str) -> None:
    if not Path(target).exists():
        shutil.copy2(source, target)
