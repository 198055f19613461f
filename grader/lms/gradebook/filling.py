"""Filling in an LMS's own gradebook file, so that it imports as it is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.text import listed
from grader.lms.gradebook.column import NUMBER, GradeColumn, choose_column, number
from grader.lms.gradebook.plain_csv import Grade, as_plain_cell
from grader.lms.roster.columns import BLACKBOARD_COLUMN, CANVAS_COLUMN
from grader.lms.roster.joining import Mention, join
from grader.lms.roster.member import ClassMember, kind_of, letters_only
from grader.lms.roster.sheet import Sheet, read_sheet
from grader.lms.roster.table import Row, Table
from grader.scores.result import Result, exact, rounded

_ABOVE_MAXIMUM = {
    "Moodle": "Moodle skips a grade above the maximum, so the maximum was written for",
    "Brightspace": 'Brightspace caps grades at the maximum unless "Can Exceed" is set, for',
}


@dataclass(frozen=True)
class Filled:
    data: bytes
    system: str
    column: GradeColumn
    written: int
    unlisted: tuple[ClassMember, ...]  # graded, but without a row in the gradebook
    warnings: tuple[str, ...]


def fill_gradebook(path: Path, grades: Sequence[Grade], title: str | None = None) -> Filled:
    """Keep the identity columns, the assignment's column and the rows of graded students."""
    sheet = _read_gradebook(path)
    table, system = sheet.table, sheet.layout.system
    example = grades[0][1]
    column = choose_column(sheet, title, example)
    warnings = list(table.warnings)
    if column.maximum is not None and column.maximum != exact(example.max_points):
        warnings.append(
            f"The exercise is out of {example.max_points}, but the column is out of "
            f"{rounded(column.maximum)}. The scores were not scaled."
        )
    notes: dict[str, list[str]] = defaultdict(list)  # whom each warning is about
    results, unlisted = _pair(sheet, grades, notes, warnings)
    scores = {}
    for row, result in results.items():
        if score := _score(sheet, row, column, result, notes):
            scores[row] = score

    kept = _kept_columns(sheet, column)
    point = _decimal_mark(table)
    lines = [_line(table, table.header, kept)]
    for row in table.rows:
        if row in scores:
            lines.append(_line(table, row, kept, {column.index: scores[row].replace(".", point)}))
            if any(_harmless(row.cell(i)) != row.cell(i) for i in kept if i != column.index):
                note = "A cell that would be a formula was given a leading apostrophe for"
                notes[note].append(sheet.students[row].label)
        elif _is_canvas_heading(sheet, row) and any(map(row.cell, kept)):
            lines.append(_line(table, row, kept))
    warnings += [f"{note}: {listed(about)}." for note, about in notes.items()]
    data = (("\ufeff" if table.bom else "") + "".join(lines)).encode(table.encoding)
    return Filled(data, system, column, len(scores), unlisted, tuple(warnings))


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
        if mention is None or ours[mention].status != "graded":
            continue
        theirs = [other for other in group if other in rows]
        if not theirs:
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
    sheet: Sheet, row: Row, column: GradeColumn, result: Result, notes: dict[str, list[str]]
) -> str:
    """What to write in the row. Nothing, if the row is to be left out."""
    who, old, score = sheet.students[row].label, row.cell(column.index), exact(result.score)
    system = sheet.layout.system
    if old.casefold() in ("ex", "excused", "exempt", "n/a"):
        notes[f"Left out, because {system} has them as excused or not assigned"].append(who)
        return ""
    cells = dict(zip(map(letters_only, sheet.table.header.cells), row.cells, strict=False))
    if cells.get("gradecanbechanged") == "No":
        notes["Moodle will skip these grades until they are unlocked"].append(who)
    if column.maximum is not None and score > column.maximum and system in _ABOVE_MAXIMUM:
        notes[_ABOVE_MAXIMUM[system]].append(f"{who} with {result.score}")
        score = column.maximum if system == "Moodle" else score
    if number(old) not in (None, score):
        notes["The import will change grades"].append(f"{who} from {old} to {rounded(score)}")
    return str(rounded(score))


def _kept_columns(sheet: Sheet, column: GradeColumn) -> list[int]:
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
    return sorted({*identity, column.index})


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
