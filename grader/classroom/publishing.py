"""Writing the reports, the overview and grades.csv from the record. Unchanged files are left alone.

Each function holds the record's write lock, so the last one to write has seen the last change.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from grader.base.errors import UserError
from grader.base.files import NO_ROOM, write_file, write_tree
from grader.base.installation import VERSION
from grader.classroom.notices import notices
from grader.lms.gradebook.plain_csv import Grade, grades_csv
from grader.lms.roster.member import ClassMember
from grader.record.published import Published
from grader.record.record import Record
from grader.report.code import render_code
from grader.report.overview import Overview
from grader.report.render import write_reports
from grader.scores.result import Result

_FILES = ("result.json", "report.html", "report.txt", "code.html")
_CONFTEST = '''"""Keeps pytest, and editors that look for tests, from running students' code."""

collect_ignore = ["students"]
'''


class ScoreChange(NamedTuple):
    student: ClassMember
    before: str
    after: str


def publish_student(record: Record, student: ClassMember) -> Result:
    """Write OUT/students/<id>/ and return the result that it shows."""
    folder = record.out / "students" / student.id
    with record.transaction():
        result = record.result(student)
        published = Published(record)
        if published.stamp(student.id) != _stamp(result, folder):
            with _writing(folder):
                _remove_drafts(folder)
                write_reports(result, folder)
                _write_code(result, graded_files(record, student.id), folder)
            published.save(student.id, _stamp(result, folder), score_text(result))
    return result


def publish_class(record: Record) -> Overview:
    """Write grades.csv and index.html, and remove the reports of those who left the class."""
    with record.transaction():
        overview, grades = read_overview(record)
        _remove_drafts(record.out)
        _refresh(record.out / "index.html", overview.render().encode("utf-8"))
        _refresh(record.out / "grades.csv", grades_csv(grades))
        enrolled = {student.id.casefold() for student, _ in grades}
        for gone in record.former_ids():
            if gone.casefold() not in enrolled:  # Some disks ignore letter case.
                shutil.rmtree(record.out / "students" / gone, ignore_errors=True)
    return overview


def publish_reports(record: Record, students: Iterable[ClassMember]) -> Overview:
    """Write these students' reports, and then the files of the class."""
    for student in students:
        publish_student(record, student)
    return publish_class(record)


def read_overview(record: Record) -> tuple[Overview, list[Grade]]:
    ignored = record.fact("ignored", dict[str, list[str]], {})
    messages = [notice.message for notice in notices(record)]
    overview, grades = Overview(record.blank, record.rules.describe_due(), messages, ignored), []
    for student, result in record.results():
        overview.add(result)
        grades.append((student, result.brief()))
    return overview, grades


def take_score_changes(record: Record, students: list[ClassMember]) -> list[ScoreChange]:
    """The scores that have changed since the instructor was last told. Each is given once."""
    published = Published(record)
    with record.transaction():
        changed = published.unannounced()
        changes = [ScoreChange(s, *changed[s.id]) for s in students if s.id in changed]
        for change in changes:
            published.mark_announced(change.student.id)
    return changes


def score_text(result: Result) -> str:
    """The score, or why there is none."""
    if result.status == "missing" and result.attention:
        return "not graded"
    return str(result.score) if result.status == "graded" else result.status.replace("_", " ")


def graded_files(record: Record, student: str) -> dict[str, bytes]:
    attempt = record.attempt(student)
    return record.submission(attempt.digest).files if attempt and attempt.digest else {}


def _write_code(result: Result, files: dict[str, bytes], folder: Path) -> None:
    shutil.rmtree(folder / "code", ignore_errors=True)
    if not files:
        (folder / "code.html").unlink(missing_ok=True)
        return
    if not (guard := folder.parents[1] / "conftest.py").exists():
        write_file(guard, _CONFTEST)
    for name, data in files.items():
        try:
            write_tree(folder / "code", {name: data})
        except OSError as error:  # A name that this disk cannot hold must not stop the class.
            if isinstance(error, PermissionError) or error.errno in NO_ROOM:
                raise
    write_file(folder / "code.html", render_code(result, files))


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


def _refresh(path: Path, content: bytes) -> None:
    with _writing(path):
        if not path.is_file() or path.read_bytes() != content:
            write_file(path, content)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise UserError(
            f"Cannot write {path}. Close any program that has it open, or make it writable, then "
            "run `grader batch` again. The grades and adjustments so far are saved."
        ) from error
