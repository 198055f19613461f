"""Keeping the files in OUT true to the record. What is already right is left untouched.

Each function holds the record's write lock, so that the last writer has seen the last change.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from grader import __version__
from grader.deliver.export import grades_csv
from grader.errors import UserError
from grader.lms.student import Student
from grader.record import Record
from grader.report import write_reports
from grader.report.overview import Overview
from grader.result import Result
from grader.storage import write_file

_FILES = ("result.json", "report.html", "report.txt")


class Move(NamedTuple):
    student: Student
    before: str
    after: str


def publish_student(record: Record, student: Student) -> Result:
    """Write OUT/students/<id>/ and return the result that it shows."""
    folder = record.out / "students" / student.id
    with record.transaction():
        result = record.result(student)
        published = record.value("SELECT stamp FROM published WHERE student = ?", student.id)
        if published != _stamp(result, folder):
            with _writing(folder):
                _sweep(folder)
                write_reports(result, folder)
            row = (student.id, _stamp(result, folder), standing(result), standing(result))
            record.execute(
                "INSERT INTO published VALUES (?, ?, ?, ?) ON CONFLICT (student) "
                "DO UPDATE SET stamp = excluded.stamp, score = excluded.score",
                *row,
            )
    return result


def publish_class(record: Record) -> Overview:
    """Write grades.csv and index.html, and remove the reports of those who left the class."""
    with record.transaction():
        ignored = record.fact("ignored", dict[str, list[str]], {})
        overview = Overview(record.blank, record.rules.describe_due(), record.notices, ignored)
        grades = []
        for student, result in record.results():
            overview.add(result)
            grades.append((student, replace(result, checks=(), style=(), problem=None)))
        _sweep(record.out)
        _refresh(record.out / "index.html", overview.render().encode("utf-8"))
        _refresh(record.out / "grades.csv", grades_csv(grades))
        enrolled = {student.id.casefold() for student, _ in grades}
        for (gone,) in record.execute("SELECT id FROM students WHERE NOT enrolled"):
            if gone.casefold() not in enrolled:  # Some disks ignore letter case.
                shutil.rmtree(record.out / "students" / gone, ignore_errors=True)
    return overview


def take_moves(record: Record, students: list[Student]) -> list[Move]:
    """Those whose published score is not the one that the instructor was last told."""
    with record.transaction():
        query = "SELECT student, announced, score FROM published WHERE announced != score"
        moved = {student: (before, after) for student, before, after in record.execute(query)}
        moves = [Move(student, *moved[student.id]) for student in students if student.id in moved]
        for move in moves:
            record.execute("UPDATE published SET announced=score WHERE student=?", move.student.id)
    return moves


def standing(result: Result) -> str:
    """The score, or why there is none."""
    if result.status == "missing" and result.attention:
        return "not graded"
    return str(result.score) if result.status == "graded" else result.status.replace("_", " ")


def _stamp(result: Result, folder: Path) -> str:
    """Changes with the result, and whenever one of its files is edited or deleted."""
    stamp = hashlib.sha256(f"{__version__}{result.to_json()}".encode())
    for name in _FILES:
        with contextlib.suppress(OSError):
            stamp.update((folder / name).read_bytes())
    return stamp.hexdigest()


def _sweep(folder: Path) -> None:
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
