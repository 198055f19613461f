"""One roster or gradebook file, read as students."""

import re
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.lms_times import day_comes_first, read_time
from grader.lms.roster.columns import (
    ADDRESS,
    PARTICIPANT,
    Layout,
    find_layout,
    header_score,
    no_header,
)
from grader.lms.roster.member import ClassMember, kind_of, letters_only
from grader.lms.roster.table import Row, Table, read_table, repaired
from grader.text import listed, one_line

_BLANK = re.compile(r"[-–—?]*|(?i:#?n/a)|NULL|NA|NaN|None")
_LMS_IDS = ("canvas", "moodle", "blackboard", "github")
_FOOTER = re.compile(r"(?i)\W+|#.*|(grand )?(totals?|count|sum|average|mean)\b:?( .*)?")
_NO_GROUP = re.compile(
    "(?i)default (group|team)|(not a )?member of .* group.*|standard-?gruppe|groupe par défaut"
    "|grupo (por defecto|predeterminado)"
)
_SUFFIX = re.compile(r"(?i)(jr|sr|ii|iii|iv)\.?")
_MOODLE_STATES = {
    "draft": "has only a draft from these students, and drafts are graded",
    "extension": "shows an extension, which counts only once `grader adjust` has it, for",
}


@dataclass(frozen=True)
class Sheet:
    table: Table
    layout: Layout
    students: dict[Row, ClassMember]  # each with a provisional id, until rosters are joined
    warnings: tuple[str, ...]


def read_sheet(path: Path, zone: tzinfo | None = None) -> Sheet:
    table = read_table(path, header_score, errors_as_empty=True)
    if table is None:
        raise no_header(path)
    layout = find_layout(table)
    warnings = [*table.warnings, *layout.warnings]
    students = {}
    for row in table.rows:
        try:
            if student := _student(row, layout, f"{path}, line {row.line}", warnings):
                students[row] = student
        except ValueError as error:
            raise table.error(row, str(error)) from error
    if not students:
        raise UserError(f"{path} lists no students below its header on line {table.header.line}.")
    if "submitted" in layout.fields:
        _add_times(table, layout.fields["submitted"], students, zone)
    if layout.system == "Moodle":
        warnings += _moodle_states(table, students)
    return Sheet(table, layout, students, tuple(warnings))


def is_test_student(name: str, username: str = "") -> bool:
    """Whether this is the account with which an instructor sees the course as a student."""
    known = ("teststudent", "studenttest", "zzdemozzstudent", "zzstudentzzdemo")
    return letters_only(name) in known or username.endswith("_previewuser")


def provisional_id(student: ClassMember) -> str:
    lms_id = student.lms_ids[min(student.lms_ids)] if student.lms_ids else ""
    return student.student_id or student.username or lms_id or student.email


def _student(row: Row, layout: Layout, where: str, warnings: list[str]) -> ClassMember | None:
    cells = {field: row.cell(index) for field, index in layout.fields.items()}
    cells = {field: "" if _BLANK.fullmatch(cell) else cell for field, cell in cells.items()}
    if layout.system == "Brightspace":
        cells = {field: cell.removeprefix("#") for field, cell in cells.items()}
    has_roster_name = layout.is_github_classroom and kind_of(cells["identifier"]) == "name"
    if has_roster_name:
        cells["name"] = cells["identifier"]
    elif identifier := cells.get("identifier"):
        cells[kind_of(identifier)] = cells.get(kind_of(identifier)) or identifier
    if participant := PARTICIPANT.fullmatch(cells.get("moodle", "")):
        cells["moodle"] = participant[1]
    email = cells.get("email", "").removeprefix("mailto:").lower()
    if bracketed := re.fullmatch(r".*<(.+)>", email):
        email = bracketed[1]
    student = ClassMember(
        id="",
        name=_name(cells),
        email=email if ADDRESS.fullmatch(email) else "",
        username=plain_id(cells.get("username", "")),
        student_id=plain_id(cells.get("student_id", "")),
        lms_ids={system: plain_id(cells[system]) for system in _LMS_IDS if cells.get(system)},
        sections=tuple(filter(None, [one_line(cells.get("section", ""))])),
        group="" if _NO_GROUP.fullmatch(group := one_line(cells.get("group", ""))) else group,
    )
    student = replace(student, id=provisional_id(student))
    if has_roster_name:  # also if they have not linked an account yet
        return replace(student, id=student.id or student.name)
    if layout.system == "Canvas" and not student.id:
        return None  # the rows on posting and on points possible
    if layout.system and not student.student_id and is_test_student(student.name, student.username):
        return None
    filled = [cell for cell in row.cells if cell]
    only_words = len(filled) == 1 and " " in filled[0] and not student.lms_ids
    if not student.id or only_words or (_FOOTER.fullmatch(student.id) and not student.email):
        warnings.append(
            f"{where} has no id, username or address, and is left out: {listed(filled)}"
        )
        return None
    if email and not student.email:
        warnings.append(f"{where}: {email!r} is not one address, so {student.label} gets no mail.")
    return student


def _name(cells: dict[str, str]) -> str:
    name = cells.get("name", "")
    last, comma, first = name.rpartition(",")
    if comma and not _SUFFIX.fullmatch(first.strip()):
        name = f"{first} {last}"
    parts = f"{cells.get('first', '')} {cells.get('last', '')}"
    both = cells.get("first") and cells.get("last")
    return " ".join(repaired(parts if both else name or parts).split())


def plain_id(cell: str) -> str:
    """An id without what spreadsheets add to numbers, or what people add to prevent that."""
    cell = re.sub(r"""^(?:="(.*)"|'(\d+))$""", r"\1\2", cell)
    if found := re.fullmatch(r"(?i)(\d)(?:[.,](\d+))?e\+(\d+)", cell):
        digits = found[1] + (found[2] or "")
        if len(digits) != int(found[3]) + 1 or len(digits) > 15:
            raise ValueError(
                f"a spreadsheet has rounded the id {cell!r}. Export the file again and do not "
                "save it from a spreadsheet, or format the column as text and put the ids back."
            )
        return digits
    if found := re.fullmatch(r"([1-9]\d{0,2}(?:[,.'’\s]\d{3})+|\d+)(?:[.,]0{1,2})?", cell):
        return re.sub(r"\D", "", found[1])
    return cell


def _add_times(
    table: Table, index: int, students: dict[Row, ClassMember], zone: tzinfo | None
) -> None:
    day_first = day_comes_first(table.column(index))
    for row, student in students.items():
        if _BLANK.fullmatch(text := row.cell(index)):
            continue
        try:
            students[row] = replace(student, submitted_at=read_time(text, zone, day_first))
        except ValueError as error:
            doubt = (
                f"Lateness is not known. {table.path.name}, line {row.line}: the time {text!r} "
                f"cannot be read, as {error}. Download the worksheet again, in English, or write "
                "the time as 2026-10-02 23:59."
            )
            students[row] = replace(student, time_doubt=doubt)


def _moodle_states(table: Table, students: dict[Row, ClassMember]) -> list[str]:
    titles = [letters_only(cell) for cell in table.header.cells]
    warnings = []
    for word, meaning in _MOODLE_STATES.items() if "status" in titles else ():
        rows = [row for row in students if word in row.cell(titles.index("status")).casefold()]
        if rows:
            warnings.append(f"Moodle {meaning}: {listed(students[row].label for row in rows)}.")
    return warnings
