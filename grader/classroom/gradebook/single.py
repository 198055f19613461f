"""Writing a class's grades to a file: plain CSV, or the LMS's own gradebook."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from grader.base.errors import UserError
from grader.base.files import NO_ROOM, write_file
from grader.classroom.exercise_state import counts_in_term
from grader.classroom.rules.sources import settings_of
from grader.classroom.timetable import is_over
from grader.lms.gradebook.filling import ColumnGrades, fill_gradebook
from grader.lms.gradebook.plain_csv import Grade, grades_csv
from grader.lms.roster.member import ClassMember
from grader.record.record import Record
from grader.scores.result import Result
from grader.text import listed

NOT_IN_GRADEBOOK = "not in the gradebook"
ZERO = "Nothing was handed in."
_ATTENTION = "in need of attention"


@dataclass(frozen=True)
class Exported:
    written: int
    column: str  # where in the gradebook; empty for plain CSV
    left_out: dict[str, list[ClassMember]]  # by reason
    warnings: tuple[str, ...]
    rule: str = ""  # how a term's total is worked out


def export_grades(
    record: Record,
    to: Path,
    gradebook: Path | None,
    column: str | None,
    scale: bool = False,
    late_penalty: bool = True,
    zeros: bool = False,
) -> Exported:
    require_free(to, record, gradebook)
    grades, out = read_grades(record, late_penalty, zeros), record.out
    if gradebook and column is None:
        column = settings_of(record.term).of(record.blank.exercise).column
    graded = [grade for grade in grades if grade[1].status == "graded"]
    if not graded:
        raise UserError(f"Nobody in {out} has a grade yet. See {out / 'index.html'} for why.")
    left_out, warnings = without_grades(grades), attention_warnings(out, grades)
    if gradebook is None:
        write_table(to, grades_csv(graded))
        return Exported(len(graded), "", left_out, warnings)
    filled = write_gradebook(gradebook, to, [ColumnGrades(grades, column, scale)])
    if filled.column.startswith("Canvas"):  # which takes "EX"
        del left_out["excused"]
    return replace(filled, left_out=left_out | filled.left_out, warnings=filled.warnings + warnings)


def read_grades(record: Record, late_penalty: bool = True, zeros: bool = False) -> list[Grade]:
    """Each student has the ids that this exercise's download gave them."""
    if not late_penalty:
        record = record.without_late_penalty()
    seats = record.seats()
    return [
        (
            msgspec.structs.replace(student, lms_ids=student.lms_ids | seats[student.key].lms_ids),
            _or_zero(record, student, result.brief()) if zeros else result.brief(),
        )
        for student, result in record.results(summary=True)
    ]


def _or_zero(record: Record, student: ClassMember, result: Result) -> Result:
    """0 for one who has handed in nothing, once their own due date has passed."""
    if result.status != "missing" or result.attention:
        return result
    due = record.deadline(student)
    if (due.timestamp() > time.time() if due else not is_over(record)) or not counts_in_term(
        record
    ):
        return result
    return msgspec.structs.replace(result, status="graded", notes=(ZERO,))


def without_grades(grades: Sequence[Grade]) -> dict[str, list[ClassMember]]:
    """The students who have no grade, by reason."""
    reasons = {"missing": "nothing handed in", "pending": "waiting for marks", "excused": "excused"}
    found: dict[str, list[ClassMember]] = {r: [] for r in (*reasons.values(), _ATTENTION)}
    for student, result in grades:
        if result.status != "graded":
            reason = _ATTENTION if result.attention else reasons.get(result.status, _ATTENTION)
            found[reason].append(student)
    return found


def attention_warnings(out: Path, grades: Sequence[Grade]) -> tuple[str, ...]:
    flagged = [s.label for s, result in grades if result.status == "graded" and result.attention]
    see = f"See {out / 'index.html'} before you import."
    return (f"These grades need your attention: {listed(flagged)}. {see}",) if flagged else ()


def write_gradebook(gradebook: Path, to: Path, columns: Sequence[ColumnGrades]) -> Exported:
    filled = fill_gradebook(gradebook, *columns)
    graded = {s.id for one in columns for s, result in one.grades if result.status == "graded"}
    if len(filled.unlisted) == len(graded):
        raise UserError(
            f"None of the graded students is in {gradebook}. Check that it is this class's, "
            "or run `grader batch` again with it as a --roster."
        )
    write_table(to, filled.data)
    noun = "columns" if columns[1:] else "column"
    where = f"{filled.system}'s {noun} {', '.join(map(str, filled.columns))}"
    return Exported(filled.written, where, {NOT_IN_GRADEBOOK: [*filled.unlisted]}, filled.warnings)


def require_free(to: Path, record: Record, *others: Path | None) -> None:
    """Refuse to write a table over a file that the grader reads."""
    if to.suffix.lower() in (".xlsx", ".ods"):
        raise UserError(f"The table is written as text, not as a workbook. Use {to.stem}.csv.")
    rules = record.rules
    used = [
        *others,
        record.term.path,
        record.out / "index.html",
        *rules.rosters,
        *rules.worksheets,
        rules.groups,
    ]
    if to.exists() and any(path and Path(path).exists() and to.samefile(path) for path in used):
        raise UserError(f"--to would overwrite {to}, which the grader uses. Give another name.")


def write_table(path: Path, data: bytes) -> None:
    try:
        write_file(path, data, private=True)
    except OSError as error:
        fix = "Make room on that disk" if error.errno in NO_ROOM else "Check its folder"
        fix = "Close any program that has it open" if isinstance(error, PermissionError) else fix
        message = f"Cannot write {path}: {error.strerror}. {fix}, or give --to another name."
        raise UserError(message) from error
