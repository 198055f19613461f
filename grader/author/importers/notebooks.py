"""An instructor's notebook: reading it, and writing the students' version of it."""

import ast
import copy
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.author.importers.draft import Files
from grader.base.cells import CELL_MARK
from grader.base.errors import Refused, UserError
from grader.base.ipynb import SavedCell, cells_in, is_ipynb, read_document
from grader.course.notebook.converting import Converted, cells_as_python
from grader.course.notebook.restoring import restored
from grader.course.suite import Cells
from grader.sandbox.inside.cells import split


class Notebook(NamedTuple):
    name: str
    metadata: dict[str, Any]
    cells: Sequence[SavedCell]

    def with_cells(self, cells: Sequence[SavedCell]) -> "Notebook":
        return self._replace(cells=[c._replace(number=n) for n, c in enumerate(cells, 1)])

    def as_python(self, fixed: Cells) -> Converted:
        return cells_as_python(self.name, restored(self.cells, fixed))

    def saved(self, with_outputs: bool = False) -> bytes:
        """Outputs, and the saved state of widgets, could hold answers."""
        metadata = {key: value for key, value in self.metadata.items() if key != "widgets"}
        cells = [_as_json(cell, with_outputs) for cell in self.cells]
        document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
        return (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode(
            "utf-8", "replace"
        )

    def with_code(self, work: bytes, reference: str) -> "Notebook":
        """With the cells that differ between two Python files that were made from it."""
        new, old = _by_number(work.decode("utf-8")), _by_number(reference)
        changed = {
            number: code
            for number, code in new.items()
            if _plain(code) != _plain(old.get(number, ""))
        }
        return self.with_cells(
            [c._replace(source=changed.get(c.number, c.source)) for c in self.cells]
        )

    def fault(self, cell: SavedCell, problem: str) -> UserError:
        return UserError(f"{self.name}, cell {cell.number}: {problem} Nothing was made.")

    def require_python(self) -> None:
        kernel = self.metadata.get("kernelspec")
        language = str(kernel.get("language") or "python") if isinstance(kernel, dict) else "python"
        if "python" not in language.lower():
            raise UserError(f"{self.name} is a notebook for {language}. Only Python can be graded.")


def read_notebook(name: str, data: bytes) -> Notebook:
    try:
        cells = cells_in(name, document := read_document(name, data))
    except Refused as refusal:
        raise UserError(f"{refusal} Nothing was made.") from refusal
    metadata = document.get("metadata")
    return Notebook(name, metadata if isinstance(metadata, dict) else {}, cells)


def notebooks_with(files: Files, words: str) -> list[str]:
    """The names of those in whose text the pattern is found, so of damaged ones too."""
    return [n for n in files if is_ipynb(n) and re.search(words.encode("ascii"), files[n])]


def new_cell(kind: str, source: str, **metadata: Any) -> SavedCell:
    return SavedCell(0, kind, source, metadata, [], {})


def marked_lines(text: str, begin: str, end: str) -> Iterator[tuple[str, str]]:
    """Each line with its role: "begin", "inside", "end" or "outside" of a region.

    Raises `ValueError` if a region does not end, since all below it might be an answer.
    """
    is_inside = False
    for line in text.split("\n"):
        if re.search(begin, line):
            if is_inside:
                break
            is_inside = True
            yield "begin", line
        elif re.search(end, line):
            is_inside = False
            yield "end", line
        else:
            yield "inside" if is_inside else "outside", line
    if is_inside:
        words = (re.sub(r"\\s[*+]|\\|\(\?i\)|[#^$]", " ", one) for one in (begin, end))
        first, last = (" ".join(one.split()) for one in words)
        raise ValueError(f"`{first}` has no `{last}` below it. Add that line.")


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _as_json(cell: SavedCell, with_outputs: bool) -> dict[str, Any]:
    found: dict[str, Any] = {"cell_type": cell.kind, "metadata": copy.deepcopy(cell.metadata)}
    if cell.kind == "code":
        found |= {"execution_count": None, "outputs": cell.outputs if with_outputs else []}
    elif used := {n: data for n, data in cell.attachments.items() if n in cell.source}:
        found["attachments"] = used
    return found | {"source": cell.source.splitlines(keepends=True)}


def _plain(code: str) -> str:
    return ast.dump(ast.parse(code))


def _by_number(code: str) -> Mapping[int, str]:
    cells = (text.partition("\n") for _, text in split(code, CELL_MARK))
    return {int(mark.removeprefix(CELL_MARK).split()[0]): text for mark, _, text in cells}
