"""Trying an edit of one expression without compiling the code around it.

That code is compiled once, with a hole in place of the expression. The hole evaluates whichever
edit is being tried, among the variables of the code that reaches it.
"""

import ast
import builtins
import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

HOLE = "(__evaluate__(__edit__))"  # the brackets part it from a keyword, as in `return[x]`
EDIT = "<edit>"  # the name of an edit's code
# These would mean something else outside their function.
_NEEDS_ITS_PLACE = re.compile(rb"\b(for|lambda|yield|await|super)\b|:=|__|[\n#]")
_ONE_WORD = re.compile(rb"\w\w")
_eval = eval


class Hole(NamedTuple):
    start: int  # in bytes
    end: int
    hiding: frozenset[str]  # its function's variables that have the name of something outside


class Holes:
    """Those of one file."""

    def __init__(self, path: str, text: bytes, tree: ast.Module, starts: list[int]) -> None:
        """`starts` gives the place of each line."""
        self._path, self._text, self._starts = path, text, starts
        self._by_line: dict[int, Hole] = {}
        members = [n for top in tree.body if isinstance(top, ast.ClassDef) for n in top.body]
        outside = {*vars(builtins), *_names_set(tree.body)}
        self._add(tree.body, frozenset())
        for node in (*tree.body, *members):
            if isinstance(node, ast.FunctionDef):
                self._add(node.body, frozenset(outside.intersection(_names_set(node.body))))

    def fill(self, start: int, end: int, new: str) -> Hole | None:
        """Have a hole evaluate this edit. None if the edit does not fit in one."""
        if not (hole := self._by_line.get(bisect(self._starts, start))):
            return None
        first, last, text = min(start, hole.start), max(end, hole.end), self._text
        before, after = text[first : hole.start], text[hole.end : last]
        edited = text[first:start] + new.encode("utf-8") + text[end:last]
        if not (edited.startswith(before) and edited.endswith(after)):
            return None
        expression = edited[len(before) : len(edited) - len(after)]
        is_joined = _ONE_WORD.match(text[hole.start - 1 : hole.start] + expression)
        code = None if is_joined and hole.start else _compiled(expression, self._path)
        if not (code and hole.hiding.isdisjoint(code.co_names)):
            return None
        vars(builtins).update(__evaluate__=_eval, __edit__=code)
        return hole

    def _add(self, block: list[ast.stmt], hiding: frozenset[str]) -> None:
        for node in _statements(block):
            parts = (getattr(node, field, None) for field in ("value", "test", "iter"))
            if (part := next(filter(None, parts), None)) and part.lineno == part.end_lineno:
                line = self._starts[part.lineno - 1]
                hole = Hole(line + part.col_offset, line + part.end_col_offset, hiding)
                self._by_line[part.lineno] = hole


def _statements(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With those inside them, but for those of other functions and classes."""
    for node in block:
        yield node
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            for field in ("body", "orelse", "finalbody", "handlers"):
                yield from _statements(getattr(node, field, []))


def _names_set(block: list[ast.stmt]) -> Iterator[str]:
    for node in _statements(block):
        yield getattr(node, "name", "")
        yield from (
            one.asname or one.name for one in getattr(node, "names", ()) if type(one) is ast.alias
        )
        targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
        for target in filter(None, targets):
            parts = getattr(target, "elts", [target])
            yield from (part.id for part in parts if isinstance(part, ast.Name))


@lru_cache(maxsize=4096)
def _compiled(expression: bytes, path: str) -> CodeType | None:
    if _NEEDS_ITS_PLACE.search(expression):
        return None
    try:
        code: CodeType = compile(expression, f"{path}{EDIT}", "eval")
    except SyntaxError:  # it may be a statement
        return None
    return code.replace(co_name=EDIT)
