"""Reading a Jupyter notebook's file. Nothing in it is trusted."""

import contextlib
import hashlib
import json
import posixpath
import re
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

from grader.base.errors import Refused
from grader.base.filetypes import holds_notebook
from grader.text import decode, one_line, source_lines

_MOST_CELLS = 5000
_MOST_BRACKETS = 500_000  # each becomes an object as the notebook is read
_MOST_CODE = 2**20  # characters

Spot = tuple[int | None, int]  # a cell, if the file is a notebook, and a line


class SavedCell(NamedTuple):
    number: int  # from the top, text cells included
    kind: str  # "code", "markdown" or "raw"
    source: str
    metadata: dict[str, Any]
    outputs: list[Any]
    attachments: dict[str, Any]  # pictures that were pasted into a text cell


def notebook_name(file: str) -> str:
    """The notebook that may stand for a Python file."""
    return f"{posixpath.splitext(file)[0]}.ipynb"


def is_ipynb(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def read_cells(name: str, data: bytes) -> list[SavedCell]:
    """Raises `Refused` for a file that is damaged or too large."""
    return cells_in(name, read_document(name, data))


def read_document(name: str, data: bytes) -> Any:
    """The file's JSON, in today's version of the format."""
    if data.count(b"{") + data.count(b"[") > _MOST_BRACKETS:
        raise _too_large(name)
    try:
        text = decode(data)[0]
        document = json.loads(text)
        if "worksheets" in document:  # as IPython saved it until 2015
            import nbformat  # slow to import

            library: Any = nbformat
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                document = library.convert(library.reader.reads(text), 4)
    except Exception as error:  # nbformat has no one class for a bad file
        raise _unreadable(name) from error
    return document


def cells_in(name: str, document: Any) -> list[SavedCell]:
    try:
        if len(listed := document["cells"]) > _MOST_CELLS:
            raise _too_large(name)
        cells = [_cell(number, cell) for number, cell in enumerate(listed, 1)]
    except (TypeError, LookupError, AttributeError) as error:
        raise _unreadable(name) from error
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > _MOST_CODE:
        raise _too_large(name)
    return cells


def written_digest(cells: Iterable[SavedCell]) -> str:
    """A hash of what is written in the cells. Running or saving the notebook leaves it alone."""
    written = [text for cell in cells if (text := cell.source.strip())]
    return hashlib.sha256(json.dumps(written).encode("ascii")).hexdigest()


NOTHING = written_digest([])


def saved_text(value: object) -> str:
    """The format stores a text whole, or as a list of lines. Anything else gives none."""
    parts = value if isinstance(value, list) else [value]
    text = "".join(part for part in parts if isinstance(part, str))
    return text.encode("utf-8", "replace").decode("utf-8")


def output_text(output: object) -> str:
    """What one saved output says in plain text."""
    match output:
        case {"text": text} | {"data": {"text/plain": text}}:
            return saved_text(text)
        case {"ename": kind, "evalue": message}:
            return f"{saved_text(kind)}: {saved_text(message)}"
    return ""


def _cell(number: int, cell: Any) -> SavedCell:
    def part(key: str, kind: type) -> Any:
        return cell[key] if isinstance(cell.get(key), kind) else kind()

    source = re.sub("\r\n?", "\n", saved_text("".join(cell["source"])))
    kind = str(cell["cell_type"])
    if kind not in ("markdown", "raw") and "outputs" in cell:  # only code has those
        kind = "code"
    return SavedCell(
        *(number, kind, source),
        *(part("metadata", dict), part("outputs", list), part("attachments", dict)),
    )


def _too_large(name: str) -> Refused:
    return Refused(
        f"{one_line(name)} is too large. Clear its outputs, and remove what is not needed."
    )


def _unreadable(name: str) -> Refused:
    return Refused(
        f"{one_line(name)} cannot be read as a notebook. Save it again in Jupyter or Colab."
    )


def shown_cells(name: str, data: bytes) -> list[SavedCell] | None:
    """The cells of a file that was handed in. None if it is no notebook that can be read."""
    with contextlib.suppress(Refused):
        if is_ipynb(name) or holds_notebook(data):
            return read_cells(name, data)
    return None


def numbered_lines(name: str, data: bytes) -> dict[Spot, str]:
    """The lines of any file that was handed in, counted as reports count them."""
    if (cells := shown_cells(name, data)) is None:
        return {(None, n): line for n, line in enumerate(source_lines(data), 1)}
    return {(c.number, n): line for c in cells for n, line in enumerate(c.source.split("\n"), 1)}
