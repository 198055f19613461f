"""Writing an OUT's files from the record: the reports, the overview and grades.csv.

Whatever may change a result marks it as stale in the record. This writes what is stale.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.base.errors import UserError
from grader.base.files import NO_ROOM, write_file, write_tree
from grader.base.installation import VERSION
from grader.classroom.downloads.notices import notices
from grader.lms.gradebook.plain_csv import Grade, grades_csv
from grader.lms.roster.member import ClassMember
from grader.record.locks import sole_owner
from grader.record.opening import write_label
from grader.record.record import Record, Written
from grader.record.results import WAITING
from grader.record.term import Term
from grader.report.code import render_code
from grader.report.overview import Overview
from grader.report.render import write_reports
from grader.scores.result import Result
from grader.text import one_line

_AT_ONCE = 20  # reports, before another writer has its turn
_FILES = ("result.json", "report.html", "report.txt", "code.html")
_CONFTEST = '''"""Keeps pytest, and editors that look for tests, from running students' code."""

collect_ignore = ["students"]
'''
Scores = dict[tuple[int, int], str]  # by exercise and person


class ScoreChange(NamedTuple):
    out: str
    student: ClassMember
    before: str
    after: str

    def __str__(self) -> str:
        return one_line(f"{self.out}: {self.student.label}: {self.before} -> {self.after}")


def publish(term: Term) -> None:
    for record in term.stale_records():
        publish_reports(record)
        if record.stale:
            publish_class(record)


def publish_a_few(term: Term) -> None:
    """Write the stale reports, unless there are so many that it would keep someone waiting."""
    records = term.stale_records()
    if sum(len(record.due_reports(False)) for record in records) <= 2 * _AT_ONCE:
        for record in records:
            publish_reports(record)


def publish_reports(record: Record, everyone: bool = False, most: int | None = None) -> int:
    """Write OUT/students/<id>/ where it is stale. With `everyone`, also where it was edited.

    Return how many are left.
    """
    keys = list(record.due_reports(everyone))
    for start in range(0, len(keys[:most]), _AT_ONCE):
        with _writing_in(record):
            due, done = record.due_reports(everyone), []
            chosen = [key for key in keys[:most][start : start + _AT_ONCE] if key in due]
            for key in chosen:
                written = _publish_student(record, key, due[key])
                done += [(key, written)] if written != due[key] or written.stale else []
            record.set_written(done)
    return len(keys) - len(keys[:most])


def publish_class(record: Record) -> Overview:
    """Write grades.csv and index.html."""
    with _writing_in(record):
        stale = record.stale
        overview, grades = read_overview(record)
        _remove_drafts(record.out)
        files = {"index.html": overview.render().encode("utf-8"), "grades.csv": grades_csv(grades)}
        for path, content in ((record.out / name, files[name]) for name in files):
            if record.is_removed:
                path.unlink(missing_ok=True)
            elif not path.is_file() or path.read_bytes() != content or path.stat().st_mode & 0o77:
                write_file(path, content, private=True)
        record.facts.set("_in need of attention", len(overview.attention))
        record.set_fresh(stale)
    return overview


def attention_count(record: Record) -> int:
    """How many students need it. The overview's figure serves while that is up to date."""
    if not record.stale:
        return record.facts.get("_in need of attention", int, 0)
    return sum(bool(r.attention) and WAITING not in r.attention for _, r in record.results(True))


def read_overview(record: Record) -> tuple[Overview, list[Grade]]:
    ignored = record.facts.get("ignored", dict[str, list[str]], {})
    messages = [notice.message for notice in notices(record)]
    overview, grades = Overview(record.blank, record.rules.describe_due(), messages, ignored), []
    for student, result in record.results():
        overview.add(result)
        grades.append((student, result.brief()))
    return overview, grades


def published_scores(term: Term) -> Scores:
    written = ((record.id, record.written()) for record in term.records())
    return {(id, key): one.score for id, own in written for key, one in own.items() if one.score}


def score_changes(term: Term, before: Scores) -> list[ScoreChange]:
    """Publish, and compare with what `published_scores` gave earlier."""
    publish(term)
    now = published_scores(term)
    changed = {seat for seat, score in now.items() if before.get(seat, score) != score}
    return [
        ScoreChange(record.name, student, before[seat], now[seat])
        for record in term.records()
        for student in (record.students() if changed else ())
        if (seat := (record.id, student.key)) in changed
    ]


def score_text(result: Result) -> str:
    """The score, or why there is none."""
    if result.status == "missing" and result.attention:
        return "not graded"
    if result.status == "grader_error" and WAITING in result.attention:
        return "to be graded"
    return str(result.score) if result.status == "graded" else result.status.replace("_", " ")


def _publish_student(record: Record, key: int, written: Written) -> Written:
    student = None if record.is_removed else record.student(key)
    if written.folder not in (None, student and student.id):
        _remove_folder(record, written.folder or "")
    if student is None:
        return Written(None, None, None, written.stale)
    result, folder = record.result(student), record.out / "students" / student.id
    if written.stamp != _stamp(result, folder):
        _remove_drafts(folder)
        write_reports(result, folder, private=True)
        _write_code(result, record.handed_in(student), folder)
    return Written(student.id, _stamp(result, folder), score_text(result), written.stale)


def _remove_folder(record: Record, name: str) -> None:
    """Unless another student has that id now. Some disks ignore letter case."""
    if record.is_removed or not record.has_id(name):
        shutil.rmtree(record.out / "students" / name, ignore_errors=True)


def _write_code(result: Result, files: dict[str, bytes], folder: Path) -> None:
    shutil.rmtree(folder / "code", ignore_errors=True)
    if not files:
        (folder / "code.html").unlink(missing_ok=True)
        return
    if not (guard := folder.parents[1] / "conftest.py").exists():
        write_file(guard, _CONFTEST)
    (folder / "code").mkdir(mode=0o700, exist_ok=True)
    for name, data in files.items():
        try:
            write_tree(folder / "code", {name: data})
        except OSError as error:  # A name that this disk cannot hold must not stop the class.
            if isinstance(error, PermissionError) or error.errno in NO_ROOM:
                raise
    write_file(folder / "code.html", render_code(result, files), private=True)


def _stamp(result: Result, folder: Path) -> str:
    """Changes with the result, and whenever one of its files is edited or deleted."""
    stamp = hashlib.sha256(f"{VERSION}{result.to_json()}".encode())
    for name in (*_FILES, *(f"code/{name}" for name in result.files)):
        with contextlib.suppress(OSError):
            stamp.update((folder / name).read_bytes())
    return stamp.hexdigest()


def _remove_drafts(folder: Path) -> None:
    """Remove the drafts of a `write_file` that was killed."""
    for draft in folder.glob(".[0-9]*-[0-9]*.tmp"):
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def _writing_in(record: Record) -> Iterator[None]:
    """One writer at a time, so the last one to write has seen the last change."""
    try:
        with sole_owner(record.term.folder, "publishing", wait=-1):
            write_label(record)
            record.forget()
            yield
    except PermissionError as error:
        raise UserError(
            f"Cannot write {error.filename}. Close any program that has it open, or make it "
            "writable, then run `grader regrade OUT`. The grades and adjustments are saved."
        ) from error
