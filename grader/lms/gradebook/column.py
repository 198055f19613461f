"""Finding the assignment's column in an LMS's gradebook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from grader.base.errors import UserError
from grader.lms.roster.columns import BLACKBOARD_COLUMN, BRIGHTSPACE_COLUMN, CANVAS_COLUMN
from grader.lms.roster.member import folded, letters_only
from grader.lms.roster.sheet import Sheet
from grader.scores.result import Result, exact, rounded
from grader.text import listed

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")
_COURSEWORK = re.compile(r"(?i)assignment|exercise|homework|problem|project|\b(hw|lab|pset|week)")


@dataclass(frozen=True)
class GradeColumn:
    index: int
    title: str
    id: str = ""
    maximum: Fraction | None = None

    def __str__(self) -> str:
        about = [f"id {self.id}"] if self.id else []
        about += [f"out of {rounded(self.maximum)}"] if self.maximum is not None else []
        return f'"{self.title}"' + (f" ({', '.join(about)})" if about else "")


def number(text: str) -> Fraction | None:
    return Fraction(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def choose_column(sheet: Sheet, wanted: str | None, result: Result) -> GradeColumn:
    """The column that `wanted` names, or else the only one that can be meant for `result`."""
    columns = list(_READERS[sheet.layout.system](sheet))
    if not columns:
        raise UserError(
            f"{sheet.table.path} has no column that takes points. Give the assignment a grade in "
            f"points in {sheet.layout.system}, and export the gradebook again with it included."
        )
    if wanted is not None:
        header = sheet.table.header
        fits = [
            column
            for column in columns
            if folded(wanted) in map(folded, (column.title, column.id, header.cell(column.index)))
        ]
        if wanted and len(fits) == 1:
            return fits[0]
        cause = f"has {'several columns' if wanted and fits else 'no column'} {wanted!r} for points"
    else:
        names = {letters_only(result.exercise), letters_only(result.title)}
        named = [c for c in columns if any(letters_only(c.title).endswith(n) for n in names if n)]
        if len(named) == 1:
            return named[0]
        only = columns[0]
        could_be = only.maximum == exact(result.max_points) or not _has_grades(sheet, only)
        could_be = could_be and bool(_COURSEWORK.search(only.title))
        if len(columns) == 1 and (could_be or sheet.layout.system == "Moodle"):
            return only
        cause = f"does not show which column is for {result.exercise}"
    raise UserError(
        f"{sheet.table.path} {cause}. Name one with --column, by its title or id: "
        f"{listed(map(str, columns), 60)}."
    )


def _has_grades(sheet: Sheet, column: GradeColumn) -> bool:
    return any(NUMBER.fullmatch(row.cell(column.index)) for row in sheet.students)


def _canvas(sheet: Sheet) -> Iterator[GradeColumn]:
    others = (row for row in sheet.table.rows if row not in sheet.students)
    possible = next(
        (row for row in others if "pointspossible" in map(letters_only, row.cells)), None
    )
    for index, cell in enumerate(sheet.table.header.cells):
        maximum = possible.cell(index) if possible else ""
        if (found := CANVAS_COLUMN.fullmatch(cell)) and "read only" not in maximum:
            yield GradeColumn(index, found["title"], found["id"], number(maximum))


def _moodle(sheet: Sheet) -> Iterator[GradeColumn]:
    """In a translated worksheet, the grade is left of the maximum, which never changes."""
    titles = [letters_only(cell) for cell in sheet.table.header.cells]
    header = sheet.table.header.cells
    if "grade" in titles and "maximumgrade" in titles:
        pairs = [(titles.index("grade"), titles.index("maximumgrade"))]
    else:
        pairs = [(i - 1, i) for i in range(sheet.layout.fields.get("submitted", 0) - 1, 1, -1)]
    for grade, index in pairs:
        values = {number(row.cell(index)) for row in sheet.students} - {None}
        if len(values) == 1:
            yield GradeColumn(grade, header[grade], maximum=values.pop())
            return


def _blackboard(sheet: Sheet) -> Iterator[GradeColumn]:
    for index, cell in enumerate(sheet.table.header.cells):
        if found := BLACKBOARD_COLUMN.fullmatch(cell):
            about = found["about"] or ""
            if not re.search(r"(?i)up.to|percentage|letter|text|complete", about):
                yield GradeColumn(index, found["title"], found["id"], _first_number(about))


def _brightspace(sheet: Sheet) -> Iterator[GradeColumn]:
    for index, cell in enumerate(sheet.table.header.cells):
        if found := BRIGHTSPACE_COLUMN.fullmatch(cell):
            about = (found["about"] or "").casefold().replace(" ", "")
            maximum = _first_number(about.partition("maxpoints:")[2])
            yield GradeColumn(index, found["title"], maximum=maximum)


def _first_number(text: str) -> Fraction | None:
    found = NUMBER.search(text)
    return number(found[0]) if found else None


_READERS = {
    "Canvas": _canvas,
    "Moodle": _moodle,
    "Blackboard": _blackboard,
    "Brightspace": _brightspace,
}
