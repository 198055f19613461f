"""The cells of a notebook, in the Python file that is made from it."""

import ast
import re

CELL_MARK = "# %% Cell "  # starts the line above each cell, which goes on "3 of NAME.ipynb"
CHECK_CALL = re.compile(r"""(?m)^[^#\n]*?\.(?:check|grade)\(\s*['"](?:tests/)?(.+?)(?:\.py)?['"]""")
_MARK = re.compile(rf"{CELL_MARK}(\d{{1,5}}) of (.{{1,300}})")
TEST_MARK = "# Test here: "  # starts a line in the cell after which a test runs, and names that


def is_notebook(source: bytes) -> bool:
    return source.startswith(CELL_MARK.encode())


def code_lines(text: str) -> list[str]:
    """Without comments and empty lines, so also without the lines that mark cells."""
    return [line.rstrip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]


def marked_cells(source: bytes) -> dict[int, tuple[str, int]]:
    """By the line that marks each cell: the notebook's name, and the cell's number."""
    lines = enumerate(source.decode("utf-8", "replace").split("\n"), 1)
    return {n: (mark[2], int(mark[1])) for n, line in lines if (mark := _MARK.fullmatch(line))}


def line_name(line: int | None, cell: int | None) -> str:
    """As in "line 2" or "cell 3, line 2"."""
    return f"cell {cell}, line {line}" if cell else f"line {line}"


def written_back(tree: ast.Module, source: str) -> str:
    """A changed tree as text. A notebook keeps the lines that mark its cells and its tests."""
    if not source.startswith(CELL_MARK):
        return ast.unparse(tree)
    lines = enumerate(source.split("\n"), 1)
    parts = [(number, line) for number, line in lines if line.startswith((CELL_MARK, TEST_MARK))]
    parts += [(getattr(node, "lineno", 1), ast.unparse(node)) for node in tree.body]
    return "\n".join(text for _, text in sorted(parts, key=lambda part: part[0]))
