"""One file of the student's, and edits to it. Places are counted in bytes, as `ast` does."""

import ast
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from grader.judge.locate.edits.trees import children, walk
from grader.judge.session.code import Function, functions_in

Line = tuple[str, int]  # file and number
Span = tuple[int, int]
Node = ast.expr | ast.stmt | ast.keyword | ast.arg | ast.ExceptHandler
_WHOLE = ast.Name | ast.Constant | ast.Call | ast.Attribute | ast.Subscript | ast.List


class Candidate(NamedTuple):
    """An edit to try."""

    file: str
    start: int
    end: int
    new: str
    line: int  # the one to point at
    kind: str  # a key of `slips.WORDS`
    cost: float  # from 0 to about 7: the lower, the more often it is the real slip
    borrowed: bool = False  # `new` is ours: from a right solution, or a whole step
    more_lines: tuple[int, ...] = ()  # to point at too
    parts: tuple[Any, ...] = ()  # the edits that it is made of, in an order that can be applied

    def applied_to(self, data: bytes) -> bytes:
        return data[: self.start] + self.new.encode("utf-8") + data[self.end :]


class Source:
    def __init__(self, file: str, data: bytes, tree: ast.Module) -> None:
        self.file, self.data, self.tree = file, data, tree
        self.functions: list[Function] = list(functions_in(file, tree))
        self.parents = {kid: node for node in walk(tree) for kid in children(node)}
        self._starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
        self.span, self.indent = cache(self._span), cache(self._indent)
        self.text: Callable[[Node], str] = cache(lambda node: self.cut(*self.span(node)))

    def _span(self, node: Node) -> Span:
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)

    def cut(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    def operand(self, node: ast.expr) -> str:
        """The node's text, with brackets if it needs them beside an operator."""
        return self.text(node) if isinstance(node, _WHOLE) else f"({self.text(node)})"

    def edit(self, span: Span, new: str, line: int, kind: str, cost: float) -> Candidate:
        return Candidate(self.file, *span, new, line, kind, cost)

    def swap(self, node: Node, new: str, kind: str, cost: float) -> Candidate:
        start, end = self.span(node)
        return Candidate(self.file, start, end, new, node.lineno, kind, cost)

    def exchange(self, first: Node, second: Node, kind: str, cost: float) -> Candidate:
        (start, gap), (resume, end) = self.span(first), self.span(second)
        new = self.text(second) + self.cut(gap, resume) + self.text(first)
        return self.edit((start, end), new, first.lineno, kind, cost)

    def rows(self, first: int, last: int) -> Span:
        """The lines with these numbers, and those between."""
        return self._starts[first - 1], self._starts[last]

    def _indent(self, node: ast.stmt) -> str | None:
        """The white space before a statement. None if it does not start its line."""
        before = self.cut(self._starts[node.lineno - 1], self.span(node)[0])
        return None if before.strip() else before

    def lines(self, first: ast.stmt, last: ast.stmt | None = None) -> Span:
        """The whole lines of these statements."""
        return self._starts[first.lineno - 1], self._starts[(last or first).end_lineno or 0]

    def moved(self, first: ast.stmt, last: ast.stmt, indent: str) -> str:
        """The lines of these statements, at another indentation."""
        old = self.indent(first) or ""
        lines = self.cut(*self.lines(first, last)).split("\n")
        return "\n".join(indent + ln.removeprefix(old) if ln.strip() else ln for ln in lines)

    def insert_before(self, node: ast.stmt, text: str, kind: str, cost: float) -> Candidate:
        start = self.lines(node)[0]
        new = _indented(text, self.indent(node) or "")
        return self.edit((start, start), new, node.lineno, kind, cost)

    def insert_after(self, node: ast.stmt, text: str, kind: str, cost: float) -> Candidate:
        end = self.lines(node)[1]
        new = _indented(text, self.indent(node) or "")
        return self.edit((end, end), new, node.end_lineno or 0, kind, cost)


def _indented(text: str, indent: str) -> str:
    return indent + text.replace("\n", f"\n{indent}") + "\n"
