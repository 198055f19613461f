"""A Jupyter notebook as a Python file, and the files that its cells write."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.base.cells import CELL_MARK
from grader.base.ipynb import SavedCell, read_cells
from grader.course.notebook.cells import Cell, CellReader
from grader.text import one_line, shorten

_MOST_WRITTEN = 100
_MOST_NAMED = 6


class Converted(NamedTuple):
    source: str
    notes: list[str]
    written: dict[str, str]  # the other files that `%%writefile` makes


def as_python(name: str, data: bytes, wanted: str = "") -> Converted:
    return cells_as_python(name, read_cells(name, data), wanted)


def cells_as_python(name: str, saved: Sequence[SavedCell], wanted: str = "") -> Converted:
    """The code cells as one file, each below a line that marks it.

    If cells write the `wanted` file, which is otherwise named like the notebook, only they count.
    """
    title, reader = one_line(posixpath.basename(name)), CellReader()
    cells = {cell.number: reader.read(cell.source) for cell in saved if cell.kind == "code"}
    wanted = posixpath.basename(wanted or f"{posixpath.splitext(name)[0]}.py")
    written = _written(title, cells, wanted)
    if wanted in written:
        return Converted(written.pop(wanted), [], written)
    code = {number: cell.lines for number, cell in cells.items() if cell.writes is None}
    if any(cell.defers_annotations for cell in cells.values()):
        code = {0: ["from __future__ import annotations"]} | code
    source = "".join(_marked(title, number, lines) for number, lines in code.items())
    return Converted(source, _notes(title, cells), written)


def _marked(title: str, number: int, lines: list[str]) -> str:
    body = "\n".join(lines).replace(CELL_MARK, "# ")
    return f"{CELL_MARK}{number} of {title}\n{body}\n"


def _written(title: str, cells: Mapping[int, Cell], wanted: str) -> dict[str, str]:
    files: dict[str, str] = {}
    for number, cell in cells.items():
        if cell.writes is None:
            continue
        name, appends = re.subn(r"(?:^| )(?:-a|--append)(?: |$)", "", cell.writes)
        name = posixpath.normpath(name.strip(" \"'")).removeprefix("/content/")  # Colab's folder
        name = wanted if posixpath.basename(name) == wanted else name
        is_inside = name.isprintable() and not re.search(r"^[/.~]|[\\:]", name)
        if not is_inside or (name not in (*files, wanted) and len(files) >= _MOST_WRITTEN):
            cell.skipped.append(cell.body)
            continue
        text = "\n".join(cell.lines[cell.body :]).removesuffix("\n") + "\n"
        if name.endswith(".py"):
            text = _marked(title, number, [""] * cell.body + cell.lines[cell.body :])
        files[name] = (files.get(name, "") if appends else "") + text
    return files


def _notes(title: str, cells: Mapping[int, Cell]) -> list[str]:
    notes = [
        f"Cell {number} was skipped, because Python cannot read its line {cell.bad_line}. "
        f"{shorten(one_line(cell.error), 200)}".rstrip()
        for number, cell in cells.items()
        if cell.bad_line
    ]
    if more := len(notes[_MOST_NAMED:]):
        notes[_MOST_NAMED:] = [f"Cells that were skipped likewise: {more} more."]
    places = [
        f"cell {n}, line {line}" for n, cell in cells.items() for line in sorted(cell.skipped)
    ]
    if places:
        listed = "; ".join(places[:_MOST_NAMED]) + (" and more" if places[_MOST_NAMED:] else "")
        notes.append(f"Commands that cannot run here were skipped: {title}, {listed}.")
    return notes
