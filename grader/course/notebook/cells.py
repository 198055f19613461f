"""A notebook's cell as Python that can stand in one file with the others, line for line."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.course.notebook import magics

# IPython's transformer moves lines, and its time grows with the square of its input. So Python's
# parser finds each line that needs it, and the work is counted, in characters parsed.
_BUDGET = 3_000_000
_LONGEST_COMMAND = 2000
_LONGEST_PASTE = 10_000
_PROMPT = re.compile(r"\s*(>>>|In \[\d+\]:)")
_NEWER_F_STRING = re.compile(r"""\bf(["'])[^"']{0,200}\{[^}"']{0,80}(\1|'\\|"\\)""")
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass
class Cell:
    lines: list[str]
    skipped: list[int] = field(default_factory=list)  # lines that cannot run here
    bad_line: int = 0  # if Jupyter could not run the cell either
    error: str = ""  # what Python says of that line
    writes: str | None = None  # the arguments of `%%writefile`
    body: int = 0  # how many lines stand above what it writes
    defers_annotations: bool = False

    def switch_off(self, start: int = 0, end: int | None = None) -> None:
        self.lines[start:end] = [f"# {line}".replace("\0", "") for line in self.lines[start:end]]


class CellReader:
    """Reads the cells of one notebook, which share a limit on the work that they make."""

    def __init__(self) -> None:
        self._budget = _BUDGET

    def read(self, source: str) -> Cell:
        cell = Cell(source.split("\n"))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if self._is_python(cell):
                try:
                    self._make_plain(cell)
                except _UNREADABLE as error:
                    line = min(getattr(error, "lineno", None) or 1, len(cell.lines))
                    cell = Cell(source.split("\n"), bad_line=line)
                    if isinstance(error, SyntaxError):
                        cell.error = f"{type(error).__name__}: {error.msg}"
                    cell.switch_off()
        return cell

    def _affords(self, text: str, longest: int = _LONGEST_COMMAND) -> bool:
        """Whether IPython may be given this text."""
        if len(text) > longest or self._budget < 0:
            return False
        self._budget -= 500 + len(text) ** 2 // 50
        return True

    def _is_python(self, cell: Cell) -> bool:
        """Deals with the `%%magic` lines at the top."""
        for index, line in enumerate(cell.lines):
            if not _is_code(line):
                continue
            if not ("%%" in line and self._affords(line) and (magic := magics.cell_magic(line))):
                break
            name, arguments = magic
            if name in ("writefile", "file"):
                cell.writes, cell.body = arguments, index + 1
                return False
            if not magics.runs_its_cell(name):
                cell.skipped += [] if magics.is_harmless(name) else [index + 1]
                cell.switch_off()
                return False
            cell.switch_off(index, index + 1)
        return True

    def _make_plain(self, cell: Cell) -> None:
        first = next(filter(_is_code, cell.lines), "")
        if _PROMPT.match(first) and self._affords(text := "\n".join(cell.lines), _LONGEST_PASTE):
            blank = next(index for index, line in enumerate(cell.lines) if line == first)
            rest = text.split("\n", blank)[-1]
            cell.lines[blank:] = magics.without_prompts(rest).split("\n")
        indent = _indent(next(filter(_is_code, cell.lines), ""))
        cell.lines = [line.removeprefix(indent) for line in cell.lines]
        for node in reversed([*_only_for_the_cell(self._parsed(cell))]):
            if isinstance(node, ast.ImportFrom):
                cell.defers_annotations |= any(name.name == "annotations" for name in node.names)
            _replace_by_pass(cell.lines, node)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        compile("\n".join([*cell.lines, ""]), "<cell>", "exec", flags, dont_inherit=True)

    def _parsed(self, cell: Cell) -> ast.Module:
        while True:
            text = "\n".join([*cell.lines, ""])
            try:
                return ast.parse(text)
            except SyntaxError as error:
                self._budget -= len(text)
                if not self._translate(cell, min(error.lineno or 1, len(cell.lines)) - 1):
                    raise

    def _translate(self, cell: Cell, index: int) -> bool:
        """Put Python in place of the statement at that line, if it is one of IPython's."""
        lines, start, end = cell.lines, index, index + 1
        while start and lines[start - 1].endswith("\\") and _is_code(lines[start - 1]):
            start -= 1
        while end < len(lines) and lines[end - 1].endswith("\\"):
            end += 1
        indent, text = _indent(lines[start]), "\n".join(lines[start:end]).strip()
        if not self._affords(text):
            return False
        if not (plain := magics.plain_line(text)) and _NEWER_F_STRING.search(text):
            plain = magics.Plain("", is_loss=True)  # it may be right from Python 3.12 on
        if not plain:
            return False
        cell.skipped += [start + 1] if plain.is_loss else []
        cell.switch_off(start, end)
        remark = f"{'pass  ' if indent else ''}# {text.splitlines()[0]}".rstrip("\\")
        lines[start] = indent + (plain.code or remark)
        return True


def _is_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _only_for_the_cell(node: ast.AST) -> Iterator[ast.stmt]:
    """Statements that Python allows only at the top of a file, but Jupyter anywhere."""
    for child in ast.iter_child_nodes(node):
        match child:
            case ast.Global() | ast.ImportFrom(module="__future__"):
                yield child
            case ast.expr() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                pass
            case _:
                yield from _only_for_the_cell(child)


def _replace_by_pass(lines: list[str], node: ast.stmt) -> None:
    first, last = node.lineno - 1, (node.end_lineno or 0) - 1
    if len(lines[first]) <= _LONGEST_COMMAND:
        before = lines[first].encode("utf-8")[: node.col_offset]
        after = lines[last].encode("utf-8")[node.end_col_offset :]
        lines[first : last + 1] = [(before + b"pass" + after).decode("utf-8")] + [""] * (
            last - first
        )
