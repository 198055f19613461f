"""The kind of value that an expression has, as far as a run has shown its variables.

Most edits that put a text where a number must be, or the like, are not worth trying.
"""

import ast
from collections.abc import Mapping, Set
from functools import cache

from grader.judge.locate.edits.habits import call_name
from grader.sandbox.inside.sights import NUMBER, OTHER, ROW, TABLE, TEXT

ANY = frozenset({NUMBER, TEXT, ROW, TABLE, OTHER})
HOLDERS = frozenset({TEXT, ROW, TABLE})
_TYPES: dict[str, type] = {NUMBER: float, TEXT: str, ROW: list, TABLE: dict}
_GIVES = dict.fromkeys(["int", "float", "len", "round", "abs", "count"], NUMBER)
_GIVES |= dict.fromkeys(
    ["str", "input", "strip", "lower", "upper", "title", "join", "format", "readline"], TEXT
)
_GIVES |= dict.fromkeys(["list", "tuple", "sorted", "split", "readlines", "range"], ROW)


class Kinds:
    def __init__(self, seen: Mapping[str, Set[str]]) -> None:
        self._seen, self.of = seen, cache(self._of)

    def of_name(self, name: str) -> Set[str]:
        found = self._seen.get(name, ANY)
        return ANY if OTHER in found else found

    def _of(self, node: ast.AST) -> Set[str]:
        match node:
            case ast.Constant(int() | float()):
                return {NUMBER}
            case ast.Constant(str()) | ast.JoinedStr():
                return {TEXT}
            case ast.List() | ast.Tuple() | ast.ListComp():
                return {ROW}
            case ast.Subscript(whole, ast.Slice()):
                return self.of(whole)
            case ast.Name() | ast.Subscript():
                return self.of_name(_path(node))
            case ast.Call() if call_name(node) in _GIVES and OTHER not in self._of_owner(node):
                return {_GIVES[call_name(node)]}
            case ast.BinOp(left, _, right):
                both = self.of(left) | self.of(right)
                return ANY if OTHER in both else both
        return ANY

    def may_be(self, node: ast.AST, kinds: Set[str]) -> bool:
        return not self.of(node).isdisjoint(kinds)

    def may_have(self, node: ast.AST, attribute: str) -> bool:
        return any(kind == OTHER or hasattr(_TYPES[kind], attribute) for kind in self.of(node))

    def _of_owner(self, call: ast.Call) -> Set[str]:
        """A method of any other object, such as a table's `count`, may give anything."""
        return self.of(call.func.value) if isinstance(call.func, ast.Attribute) else set()


def _path(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        return f"{_path(node.value)}[]"
    return node.id if isinstance(node, ast.Name) else "?"
