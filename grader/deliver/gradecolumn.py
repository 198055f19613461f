"""Finding the assignment's column in an LMS's gradebook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from grader.errors import UserError
from grader.lms.columns import BLACKBOARD_COLUMN, BRIGHTSPACE_COLUMN, CANVAS_COLUMN
from grader.lms.sheet import Sheet
from grader.lms.student import folded, listed, squashed
from grader.result import Result, exact, rounded

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")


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
        names = {squashed(result.exercise), squashed(result.title)}
        named = [c for c in columns if any(squashed(c.title).endswith(n) for n in names if n)]
        worth = [column for column in columns if column.maximum == exact(result.max_points)]
        unused = [c for c in worth if all(number(r.cell(c.index)) is None for r in sheet.students)]
        for fits in (columns, named, unused if len(worth) == 1 and not named else []):
            if len(fits) == 1:
                return fits[0]
        cause = "has several assignments"
    raise UserError(
        f"{sheet.table.path} {cause}. Name one with --column, by its title or id: "
        f"{listed(map(str, columns), 60)}."
    )


def _canvas(sheet: Sheet) -> Iterator[GradeColumn]:
    others = (row for row in sheet.table.rows if row not in sheet.students)
    possible = next((row for row in others if "pointspossible" in map(squashed, row.cells)), None)
    for index, cell in enumerate(sheet.table.header.cells):
        maximum = possible.cell(index) if possible else ""
        if (found := CANVAS_COLUMN.fullmatch(cell)) and "read only" not in maximum:
            yield GradeColumn(index, found["title"], found["id"], number(maximum))


def _moodle(sheet: Sheet) -> Iterator[GradeColumn]:
    """The grade is left of the maximum, which is known by its title or by never changing."""
    titles = [squashed(cell) for cell in sheet.table.header.cells]
    for index in reversed(range(2, sheet.layout.fields.get("submitted", len(titles)))):
        values = {number(row.cell(index)) for row in sheet.students}
        titled = titles[index] == "maximumgrade" or "grade" not in titles
        if titled and len(values) == 1 and (maximum := values.pop()):
            grade = titles.index("grade") if "grade" in titles else index - 1
            yield GradeColumn(grade, sheet.table.header.cells[grade], maximum=maximum)
            return


def _blackboard(sheet: Sheet) -> Iterator[GradeColumn]:
    for index, cell in enumerate(sheet.table.header.cells):
        if found := BLACKBOARD_COLUMN.fullmatch(cell):
            about = found["about"] or ""
            if not re.search("up to|Percentage|Letter|Text|Complete", about):
                yield GradeColumn(index, found["title"], found["id"], _first_number(about))


def _brightspace(sheet: Sheet) -> Iterator[GradeColumn]:
    for index, cell in enumerate(sheet.table.header.cells):
        if found := BRIGHTSPACE_COLUMN.fullmatch(cell):
            maximum = _first_number((found["about"] or "").partition("MaxPoints:")[2])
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
