"""Leaving out the statements of a notebook that fail as it is imported."""

import ast
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from grader.base.cells import CELL_MARK
from grader.judge.session.code import parse
from grader.judge.session.explain import tidy
from grader.scores.result import Failure
from grader.text import one_line, shorten

_MOST = 2000
_MOST_LISTED = 6


class Skipped(NamedTuple):
    """Where a statement starts, or one name of an `import`."""

    line: int
    column: int | None = None  # None stands for every statement that reaches the line
    error: str = ""


def reported(value: Any) -> list[Skipped]:
    """What the student process says has failed, if that has the right form."""
    try:
        return msgspec.convert(value, list[Skipped])[:_MOST]
    except msgspec.ValidationError:
        return []


def skipped_note(file: str, first: Failure, others: Sequence[Skipped]) -> str:
    lines = ["A statement that fails here was skipped. The rest of its cell was run."]
    lines += [first.as_text(), *(["These failed too, and were skipped:"] if others else [])]
    # Most missing names only follow from an earlier error.
    telling = sorted(others, key=lambda each: each.error.startswith("NameError"))[:_MOST_LISTED]
    for each in sorted(telling, key=lambda each: each.line):
        lines.append(f"{file}, line {each.line}: {tidy(shorten(one_line(each.error), 120))}")
    if more := len(others) - len(telling):
        lines.append(f"and {more} more")
    return "\n".join(lines)


def without_statements(source: bytes, skipped: Sequence[Skipped]) -> bytes:
    """Every line keeps its number. Cells are parsed singly, since the whole may be too large."""
    cells, above = re.split(f"(?m)^(?={re.escape(CELL_MARK)})".encode(), source), 0
    for index, cell in enumerate(cells):
        end = above + cell.count(b"\n")
        if places := {(s.line - above, s.column) for s in skipped if above < s.line <= end}:
            cells[index] = _without(cell, places)
        above = end
    return b"".join(cells)


def _without(cell: bytes, places: set[tuple[int, int | None]]) -> bytes:
    lines, tree = cell.split(b"\n"), parse(cell)
    for node in reversed(tree.body if tree else []):
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        last, names = node.end_lineno or 0, node.names if isinstance(node, ast.Import) else []
        kept = [name for name in names if (name.lineno, name.col_offset) not in places]
        is_reached = any((line, None) in places for line in range(first, last + 1))
        if kept != names or is_reached or (node.lineno, node.col_offset) in places:
            new = ast.unparse(ast.Import(kept)) if kept and kept != names else "pass"
            before, after = (
                lines[first - 1][: node.col_offset],
                lines[last - 1][node.end_col_offset :],
            )
            lines[first - 1 : last] = [before + new.encode("utf-8") + after] + [b""] * (
                last - first
            )
    return b"\n".join(lines)


def names_lost(before: bytes, after: bytes) -> set[str]:
    """The variables that the code no longer sets."""

    def names(source: bytes) -> set[str]:
        nodes = ast.walk(tree) if (tree := parse(source)) else ()
        return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}

    return names(before) - names(after)
