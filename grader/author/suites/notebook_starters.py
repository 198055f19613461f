"""The starter of an exercise whose solution is a notebook: that notebook, without the answers."""

import ast
import json
import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path
from typing import Any

from grader.base.cells import marked_cells
from grader.base.errors import Refused, UserError
from grader.base.ipynb import SavedCell, read_cells
from grader.course.stubs import Public, defined_name, first_line, stub_of
from grader.intake.upload import folder_entries

_TO_WRITE = "*Your answer here.*"
_MARKED_ANSWER = re.compile(r"(?ims)^[^\n]*BEGIN SOLUTION.*?(?:END SOLUTION[^\n]*|\Z)")
_LABELLED_ANSWER = re.compile(
    r"(?ims)^([#>*_ \t]*(?:(?:model|sample|my|our) )?(?:answer|solution)s?(?: \d+)?[*_ ]*"
    r"(?::[*_]*|\.[*_]+|$))\s*\S.*"
)
_WRITING = re.compile(r"\s*%%(?:write)?file .*")
_SHORT = 15  # a line of code with so few characters gives nothing away
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def notebooks_in(source: Path) -> dict[str, bytes]:
    """The instructor's notebooks, each under the name of the Python file that it stands for."""
    entries = (e for e in folder_entries(source) if e.name.endswith(".ipynb") and not e.link)
    return {f"{entry.name.removesuffix('.ipynb')}.py": entry.read() for entry in entries}


def starter_notebook(file: str, notebook: bytes, source: str, public: Public) -> bytes:
    """`source` is the notebook as Python. Code cells keep only what a Python starter would."""
    stub = stub_of(Path(file), source, public)
    pieces = _by_cell(source, stub)
    secret = secret_lines(source, stub)
    try:
        cells = read_cells(file, notebook)
    except Refused as refusal:
        raise UserError(str(refusal)) from refusal
    made = [
        _code_cell(cell, file, pieces[cell.number])
        if cell.kind == "code"
        else _text_cell(cell, secret)
        for cell in cells
    ]
    metadata = {"kernelspec": _KERNEL}
    document = {"cells": made, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode("utf-8", "replace")


def secret_lines(solution: str, starter: str) -> set[str]:
    lines = {line for line in _stripped(solution) - _stripped(starter) if len(line) > _SHORT}
    return {line for line in lines if not line.startswith(("#", "import ", "from ", "def "))}


def _stripped(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")}


def _by_cell(source: str, stub: str) -> dict[int, list[str]]:
    """Each statement of the stub, in the cell where the solution has it."""
    marks = {line: cell for line, (_, cell) in marked_cells(source.encode("utf-8")).items() if cell}
    starts = list(marks)
    homes: dict[str, list[int]] = defaultdict(list)
    for node in ast.parse(source).body:
        cell = marks[starts[max(bisect_right(starts, node.lineno) - 1, 0)]]
        homes[defined_name(node)].append(cell)
    lines, pieces = stub.split("\n"), defaultdict(list)
    for node in ast.parse(stub).body:
        name = defined_name(node)
        cell = homes[name].pop(0) if name and homes[name] else marks[starts[0]]
        pieces[cell].append("\n".join(lines[first_line(node) - 1 : node.end_lineno]))
    return pieces


def _code_cell(cell: SavedCell, file: str, pieces: list[str]) -> dict[str, Any]:
    text = ""
    for before, piece in zip(["", *pieces], pieces, strict=False):
        text += ("\n\n\n" if "\n" in before + piece else "\n") * bool(before) + piece
    if (writing := _WRITING.match(cell.source)) and posixpath.basename(file) in writing[0]:
        text = f"{writing[0].strip()}\n{text}"
    return _cell("code", text) | {"execution_count": None, "outputs": []}


def text_for_students(cell: SavedCell, secret: set[str]) -> str:
    """Without what is labelled as an answer, and without lines that quote the solution."""
    text = _MARKED_ANSWER.sub(_TO_WRITE, cell.source)
    text = _LABELLED_ANSWER.sub(rf"\1\n\n{_TO_WRITE}", text)
    for line in sorted(secret, key=lambda line: (-len(line), line)):
        text = text.replace(line, "...")
    if re.search("(?i)solution|answer", str(cell.metadata.get("tags"))):
        text = _TO_WRITE
    return text


def _text_cell(cell: SavedCell, secret: set[str]) -> dict[str, Any]:
    text = text_for_students(cell, secret)
    pictures = {name: data for name, data in cell.attachments.items() if f":{name}" in text}
    return _cell(cell.kind, text) | ({"attachments": pictures} if pictures else {})


def _cell(kind: str, text: str) -> dict[str, Any]:
    return {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}
