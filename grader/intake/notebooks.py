"""Reading Jupyter notebooks, and the Python files that are exported from them."""

import posixpath
import re
import warnings
from typing import Any

from grader.base.cells import CELL_MARK
from grader.base.errors import Refused
from grader.text import decode, one_line

_NOTEBOOK_LINE = re.compile(r"([ \t]*)(?:[!%]+ ?[A-Za-z./]|pip3? +install |get_ipython\(\))")
_MOST = 50


def without_magics(source: str) -> tuple[str, list[int]]:
    """The source with `!pip`, `%magic` and `get_ipython()` lines as comments, and their numbers."""
    lines = source.split("\n")
    suspects = {
        n: found for n, line in enumerate(lines, 1) if (found := _NOTEBOOK_LINE.match(line))
    }
    changed: list[int] = []

    def switch_off(number: int) -> None:
        indent = suspects.pop(number)[1]
        lines[number - 1] = f"{indent}{'pass  ' if indent else ''}# {lines[number - 1].strip()}"[
            :120
        ]
        changed.append(number)

    for number in [n for n in suspects if re.fullmatch(r"\s*get_ipython\(\).*\)\s*", lines[n - 1])]:
        switch_off(number)
    # A line that starts with % may be the rest of a sum, or lie in a text. Python knows which.
    while suspects and len(changed) < _MOST and (number := _bad_line(lines)) in suspects:
        switch_off(number)
    return "\n".join(lines), sorted(changed)


def _bad_line(lines: list[str]) -> int:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile("\n".join(lines), "<student>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return getattr(error, "lineno", None) or 0
    return 0


def as_python(name: str, data: bytes) -> tuple[str, list[str]]:
    """A notebook's code cells as one file, each below a line that marks it, and notes on them.

    Cells are numbered from the top, text cells included.
    """
    import nbformat  # slow to import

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
    parts, notes = [], []
    for number, source in code.items():
        source = re.sub("\r\n?", "\n", source).replace(CELL_MARK, "# ")
        is_python = not re.match(r"\s*%%(?!time|capture|prun)", source)
        source = without_magics(source)[0] if is_python else ""
        if line := _bad_line(source.split("\n")):
            notes.append(f"Cell {number} was skipped, because Python cannot read its line {line}.")
            source = re.sub("(?m)^", "# ", source)
        parts.append(f"{CELL_MARK}{number} of {one_line(posixpath.basename(name))}\n{source}\n")
    return "".join(parts), notes
