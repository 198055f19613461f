"""A Jupyter notebook as a Python file, and the files that its cells write."""

import posixpath
import re
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from grader.base.cells import CELL_MARK
from grader.base.errors import Refused
from grader.intake.cells import Cell, CellReader
from grader.intake.choosing import MAX_FILE_BYTES
from grader.text import decode, one_line

_MOST_CELLS = 5000
_MOST_BRACKETS = 500_000  # each becomes an object as the notebook is read
_MOST_WRITTEN = 100
_MOST_NAMED = 6


class Converted(NamedTuple):
    source: str
    notes: list[str]
    written: dict[str, str]  # the other files that `%%writefile` makes


def as_python(name: str, data: bytes, wanted: str = "") -> Converted:
    """The code cells as one file, each below a line that marks it.

    If cells write the `wanted` file, which is otherwise named like the notebook, only they count.
    """
    title, reader = one_line(posixpath.basename(name)), CellReader()
    cells = {number: reader.read(source) for number, source in _code_cells(name, data).items()}
    wanted = posixpath.basename(wanted or f"{posixpath.splitext(name)[0]}.py")
    written = _written(title, cells, wanted)
    if wanted in written:
        return Converted(written.pop(wanted), [], written)
    code = {number: cell.lines for number, cell in cells.items() if cell.writes is None}
    if any(cell.defers_annotations for cell in cells.values()):
        code = {0: ["from __future__ import annotations"]} | code
    source = "".join(_marked(title, number, lines) for number, lines in code.items())
    return Converted(source, _notes(title, cells), written)


def _code_cells(name: str, data: bytes) -> dict[int, str]:
    """Cells are numbered from the top, text cells included."""
    import nbformat  # slow to import

    too_large = f"{one_line(name)} is too large. Clear its outputs, and remove what is not needed."
    if (
        data.count(b"{") + data.count(b"[") > _MOST_BRACKETS
        or data.count(b'"cell_type"') > _MOST_CELLS
    ):
        raise Refused(too_large)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            reader: Any = nbformat
            cells = reader.convert(reader.reader.reads(decode(data)[0]), 4).cells
        code = {n: "".join(c.source) for n, c in enumerate(cells, 1) if c.cell_type == "code"}
    except Exception as error:  # nbformat has no one class for a bad file
        raise Refused(
            f"{one_line(name)} cannot be read as a notebook. Save it again in Jupyter or Colab."
        ) from error
    if len(cells) > _MOST_CELLS or sum(map(len, code.values())) > MAX_FILE_BYTES:
        raise Refused(too_large)
    return {
        number: re.sub("\r\n?", "\n", source).encode("utf-8", "replace").decode("utf-8")
        for number, source in code.items()
    }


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
        f"Cell {number} was skipped, because Python cannot read its line {cell.bad_line}."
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
