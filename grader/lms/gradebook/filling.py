"""Filling in an LMS's own gradebook file, so that it imports as it is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.lms.gradebook.column import NUMBER, GradeColumn, choose_column, number
from grader.lms.gradebook.plain_csv import Grade, as_plain_cell
from grader.lms.roster.columns import BLACKBOARD_COLUMN, CANVAS_COLUMN
from grader.lms.roster.joining import Mention, join
from grader.lms.roster.member import ClassMember, kind_of, letters_only
from grader.lms.roster.sheet import Sheet, read_sheet
from grader.lms.roster.table import Row, Table
from grader.scores.result import Result, exact, rounded
from grader.text import listed

_ABOVE_MAXIMUM = {
    "Moodle": "Moodle skips a grade above the maximum, so the maximum was written for",
    "Brightspace": 'Brightspace caps grades at the maximum unless "Can Exceed" is set, for',
}
_LATE_TWICE = (
    "If the course has a late policy in Canvas, it will deduct for lateness a second time. Switch "
    "it off, or export with --no-late-penalty. Points are already deducted for"
)


@dataclass(frozen=True)
class ColumnGrades:
    """The grades for one column."""

    grades: Sequence[Grade]
    title: str | None = None  # None to find the column by the exercise's name
    scale: bool = False  # to the column's maximum


@dataclass(frozen=True)
class Filled:
    data: bytes
    system: str
    columns: tuple[GradeColumn, ...]
    written: int
    unlisted: tuple[ClassMember, ...]  # graded, but without a row in the gradebook
    warnings: tuple[str, ...]


def fill_gradebook(path: Path, *wanted: ColumnGrades) -> Filled:
    """Keep the identity columns, the wanted columns and the rows of graded students.

    Where such a row has no grade for a column, its cell stays as the LMS has it.
    """
    sheet = _read_gradebook(path)
    table, system = sheet.table, sheet.layout.system
    if wanted[1:] and system == "Moodle":
        raise UserError(
            f"{path} is Moodle's worksheet of one assignment. Export each OUT into its own, or "
            "leave out --gradebook and import the table under Grades > Import."
        )
    columns: dict[GradeColumn, str] = {}
    warnings = list(table.warnings)
    cells: dict[Row, dict[int, str]] = defaultdict(dict)
    unlisted: dict[str, ClassMember] = {}
    point = _decimal_mark(table)
    for one in wanted:
        example = one.grades[0][1]
        column = choose_column(sheet, one.title, example)
        if column in columns:
            both = f"{columns[column]} and {example.exercise}"
            raise UserError(f"{both} would both go into {column}. Give each its own --column.")
        columns[column] = example.exercise
        notes: dict[str, list[str]] = defaultdict(list)  # whom each warning is about
        results, rowless = _pair(sheet, one.grades, notes, warnings)
        unlisted |= {student.id: student for student in rowless}
        factor, about_scale = _scale(column, example, one.scale)
        for row, result in results.items():
            if score := _score(sheet, row, column, result, factor, notes):
                cells[row][column.index] = score.replace(".", point)
        own = [*about_scale, *(f"{note}: {listed(about)}." for note, about in notes.items())]
        warnings += [f"{example.exercise}: {text}" if wanted[1:] else text for text in own]

    kept = _kept_columns(sheet, columns)
    lines, quoted = [_line(table, table.header, kept)], []
    for row in table.rows:
        if row in cells:
            lines.append(_line(table, row, kept, cells[row]))
            if any(_harmless(row.cell(i)) != row.cell(i) for i in kept if i not in cells[row]):
                quoted.append(sheet.students[row].label)
        elif _is_canvas_heading(sheet, row) and any(map(row.cell, kept)):
            lines.append(_line(table, row, kept))
    if quoted:
        note = "A cell that would be a formula was given a leading apostrophe for"
        warnings.append(f"{note}: {listed(quoted)}.")
    data = (("\ufeff" if table.bom else "") + "".join(lines)).encode(table.encoding)
    written, told = sum(map(len, cells.values())), tuple(dict.fromkeys(warnings))
    return Filled(data, system, tuple(columns), written, tuple(unlisted.values()), told)


def _scale(column: GradeColumn, example: Result, scale: bool) -> tuple[Fraction, list[str]]:
    """What to multiply the scores by, and what to say of it."""
    ours, theirs = exact(example.max_points), column.maximum
    if scale and not (theirs and ours):
        raise UserError(f"Scores cannot be scaled to {column}, which shows no maximum. Set one.")
    if theirs is None or theirs == ours:
        return Fraction(1), []
    both = f"The exercise is out of {rounded(ours)}, but the column is out of {rounded(theirs)}."
    if scale:
        return theirs / ours, [f"{both} Written: score x {rounded(theirs)} / {rounded(ours)}."]
    return Fraction(1), [f"{both} The scores were not scaled: --scale does that."]


def _read_gradebook(path: Path) -> Sheet:
    sheet = read_sheet(path)
    if not sheet.layout.system or sheet.layout.fields.get("canvas", 1) not in (1, 2):
        raise UserError(
            f"{path} is not a gradebook as Canvas, Moodle, Blackboard or Brightspace exports it. "
            "Export it again, with its columns unchanged (from Moodle, the assignment's grading "
            "worksheet), or leave out --gradebook for plain CSV."
        )
    if not sheet.table.delimiter:
        raise UserError(
            f"{path} is a workbook. Export the gradebook as CSV, which can be imported."
        )
    return sheet


def _pair(
    sheet: Sheet, grades: Sequence[Grade], notes: dict[str, list[str]], warnings: list[str]
) -> tuple[dict[Row, Result], tuple[ClassMember, ...]]:
    """The result for each row of a graded student, and the graded students who have no row."""
    rows = {
        Mention(student, str(sheet.table.path), row.line): row
        for row, student in sheet.students.items()
    }
    ours = {Mention(_identified(student), "the batch"): result for student, result in grades}
    results, unlisted = {}, []
    for group in join([*ours, *rows], warnings):
        mention = next((mention for mention in group if mention in ours), None)
        if mention is None or ours[mention].status not in ("graded", "excused"):
            continue
        theirs = [other for other in group if other in rows]
        if not theirs and ours[mention].status == "graded":
            unlisted.append(mention.student)
        for other in theirs:
            results[rows[other]] = ours[mention]
            participants = {r.student.lms_ids.get("moodle") for r in (mention, other)} - {None}
            if len(participants) > 1:
                raise UserError(
                    f"{sheet.table.path} numbers {mention.student.label} differently from the "
                    "submissions, so it belongs to another assignment. Download this one's."
                )
            if ours[mention].attention:
                notes["Written, but still in need of attention"].append(mention.student.label)
    return results, tuple(unlisted)


def _identified(student: ClassMember) -> ClassMember:
    """A student graded without a roster is known only by the name of their entry."""
    if student.identifiers():
        return student
    return replace(student, **{kind_of(student.id): student.id})


def _score(
    sheet: Sheet,
    row: Row,
    column: GradeColumn,
    result: Result,
    factor: Fraction,
    notes: dict[str, list[str]],
) -> str:
    """What to write in the row. Nothing, if the row is to be left out."""
    who, old = sheet.students[row].label, row.cell(column.index)
    system, score = sheet.layout.system, exact(rounded(exact(result.score) * factor))
    if result.status == "excused" and system == "Canvas":
        return "EX"
    if result.status == "excused":
        notes[f"{system} cannot import an excuse, so enter it there for"].append(who)
        return ""
    if old.casefold() in ("ex", "excused", "exempt", "n/a"):
        notes[f"Left out, because {system} has them as excused or not assigned"].append(who)
        return ""
    if system == "Canvas" and any(a.kind == "late" and a.points for a in result.adjustments):
        notes[_LATE_TWICE].append(who)
    cells = dict(zip(map(letters_only, sheet.table.header.cells), row.cells, strict=False))
    if cells.get("gradecanbechanged") == "No":
        notes["Moodle will skip these grades until they are unlocked"].append(who)
    if column.maximum is not None and score > column.maximum and system in _ABOVE_MAXIMUM:
        notes[_ABOVE_MAXIMUM[system]].append(f"{who} with {rounded(score)}")
        score = column.maximum if system == "Moodle" else score
    if number(old) not in (None, score):
        notes["The import will change grades"].append(f"{who} from {old} to {rounded(score)}")
    return str(rounded(score))


def _kept_columns(sheet: Sheet, columns: Iterable[GradeColumn]) -> list[int]:
    header, fields = sheet.table.header.cells, sheet.layout.fields
    titles = [letters_only(cell) for cell in header]
    identity: Sequence[int] = range(len(header))
    if sheet.layout.system == "Canvas":
        first = next(index for index, cell in enumerate(header) if CANVAS_COLUMN.fullmatch(cell))
        identity = range(titles.index("section") + 1 if "section" in titles else first)
    elif sheet.layout.system == "Blackboard":
        identity = [index for index in identity if not BLACKBOARD_COLUMN.fullmatch(header[index])]
    elif sheet.layout.system == "Brightspace":
        identity = [fields[field] for field in ("student_id", "username") if field in fields]
        identity += [index for index, title in enumerate(titles) if title == "endoflineindicator"]
    return sorted({*identity, *(column.index for column in columns)})


def _is_canvas_heading(sheet: Sheet, row: Row) -> bool:
    """Whether this is the row on posting or on points possible."""
    id = sheet.layout.fields.get("canvas")
    return id is not None and not row.cell(id) and row not in sheet.students


def _decimal_mark(table: Table) -> str:
    """The mark that the file's own numbers use, or else the one that goes with its delimiter."""
    marks = {
        found[1]
        for row in table.rows
        for cell in row.cells
        if (found := re.fullmatch(r"\d+([.,])\d{1,2}", cell))
    }
    return marks.pop() if len(marks) == 1 else "," if table.delimiter == ";" else "."


def _line(table: Table, row: Row, kept: list[int], changes: dict[int, str] | None = None) -> str:
    """The row as it was written, quotes included, but for `changes` and possible formulas."""
    delimiter = re.escape(table.delimiter)
    cell = rf'((?: *"(?:[^"]|"")*")?[^{delimiter}]*){delimiter}'
    raw = re.findall(cell, row.raw.rstrip("\r\n") + table.delimiter)
    raw += [""] * (len(table.header.cells) - len(raw))
    for index in kept:
        text = (changes or {}).get(index, _harmless(row.cell(index)))
        if text != row.cell(index):
            plain = not raw[index].startswith('"') and not re.search(f'["\r\n{delimiter}]', text)
            raw[index] = text if plain else '"' + text.replace('"', '""') + '"'
    end = table.header.raw[len(table.header.raw.rstrip("\r\n")) :]
    return table.delimiter.join(raw[index] for index in kept) + end


def _harmless(cell: str) -> str:
    return (
        cell
        if cell == "-" or NUMBER.fullmatch(cell) or cell[:1] not in "=+-@"
        else as_plain_cell(cell)
    )
