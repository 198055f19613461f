"""Writing a class's grades to a file: plain CSV, or the LMS's own gradebook."""

from dataclasses import dataclass
from pathlib import Path

from grader.base.errors import UserError
from grader.base.files import NO_ROOM, write_file
from grader.base.text import listed
from grader.lms.gradebook.filling import fill_gradebook
from grader.lms.gradebook.plain_csv import grades_csv
from grader.lms.roster.member import ClassMember
from grader.record.record import Record

NOT_IN_GRADEBOOK = "not in the gradebook"


@dataclass(frozen=True)
class Exported:
    written: int
    column: str  # where in the gradebook; empty for plain CSV
    left_out: dict[str, list[ClassMember]]  # by reason
    warnings: tuple[str, ...]


def export_grades(out: Path, to: Path, gradebook: Path | None, column: str | None) -> Exported:
    if column is not None and gradebook is None:
        raise UserError("--column names a column of the LMS's gradebook: add --gradebook FILE.")
    if to.suffix.lower() in (".xlsx", ".ods"):
        raise UserError(f"The grades are written as text, not as a workbook. Use {to.stem}.csv.")
    with Record.open(out) as record:
        grades = list(record.results())
        used = [gradebook, record.path, out / "index.html", *map(Path, record.rules.rosters)]
        if to.exists() and any(path and path.exists() and to.samefile(path) for path in used):
            raise UserError(f"--to would overwrite {to}, which the grader uses. Give another name.")
    graded = [grade for grade in grades if grade[1].status == "graded"]
    held = [s for s, r in grades if r.status != "graded" and (r.attention or r.status != "missing")]
    left_out = {
        "nothing handed in": [s for s, r in grades if r.status == "missing" and not r.attention],
        "in need of attention": held,
    }
    if not graded:
        raise UserError(f"Nobody in {out} has a grade yet. See {out / 'index.html'} for why.")

    warnings: tuple[str, ...] = ()
    if flagged := [student.label for student, result in graded if result.attention]:
        see = f"See {out / 'index.html'} before you import."
        warnings = (f"These grades need your attention: {listed(flagged)}. {see}",)
    if gradebook is None:
        _write(to, grades_csv(graded))
        return Exported(len(graded), "", left_out, warnings)
    filled = fill_gradebook(gradebook, grades, column)
    if len(filled.unlisted) == len(graded):
        raise UserError(
            f"None of the graded students is in {gradebook}. Check that it is this class's, "
            "or run `grader batch` again with it as a --roster."
        )
    _write(to, filled.data)
    left_out[NOT_IN_GRADEBOOK] = list(filled.unlisted)
    where = f"{filled.system}'s column {filled.column}"
    return Exported(filled.written, where, left_out, filled.warnings + warnings)


def _write(path: Path, data: bytes) -> None:
    try:
        write_file(path, data)
    except OSError as error:
        fix = "Make room on that disk" if error.errno in NO_ROOM else "Check its folder"
        fix = "Close any program that has it open" if isinstance(error, PermissionError) else fix
        message = f"Cannot write {path}: {error.strerror}. {fix}, or give --to another name."
        raise UserError(message) from error
