"""Copies of a submission that behave as it might in the other sandbox, or with another Python.

- Code that goes through a set in order, or computes with `hash()`, gets up to three other orders
  or hashes.
- Code that ends in `RecursionError` has only its own calls counted. Python 3.11 counts some twice.
- Code that natively stops at a type hint leaves hints unread, as the guest's Python 3.14 does.
"""

import ast
import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from grader.base.cells import written_back
from grader.course.exercise import Exercise
from grader.judge.process.set_order import Sets
from grader.judge.session.code import Code, is_text, parse
from grader.sandbox.inside import varying
from grader.text import listed

Files = dict[str, bytes]


@dataclass(frozen=True)
class Difference:
    """One thing that is not the same everywhere."""

    find: Callable[[Code], Collection[ast.AST]]  # the places that it could affect
    change: Callable[[ast.AST, int], ast.AST]  # a place, in one of the ways. Way 0 is no change
    ways: int
    words: str  # for a student whose score depends on it

    def variant(self, files: Mapping[str, bytes], way: int) -> Files:
        code = Code(files)  # its own trees, since they get changed
        changer = _Changer(set(self.find(code)), lambda node: self.change(node, way))
        changed = {}
        for name, tree in code.trees.items():
            with contextlib.suppress(ValueError):  # Python 3.11 cannot write every f-string back
                ast.fix_missing_locations(changer.visit(tree))
                text = written_back(tree, files[name].decode("utf-8", "replace"))
                changed[name] = text.encode("utf-8")
        return changed

    def explained(self, code: Code) -> str:
        places = set(self.find(code))
        lines = sorted({(f, getattr(n, "lineno", 1)) for f, n in code.nodes() if n in places})
        return self.words.format(listed([f"line {line} of {file}" for file, line in lines]))


class _Changer(ast.NodeTransformer):
    def __init__(self, places: set[ast.AST], change: Callable[[ast.AST], ast.AST]) -> None:
        self._places, self._change = places, change

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        return self._change(node) if node in self._places else node


def _helper(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(varying.NAME, ast.Load()), name, ast.Load())


def _through(helper: str, node: ast.AST, way: int) -> ast.AST:
    assert isinstance(node, ast.expr)
    return ast.Call(_helper(helper), [node, ast.Constant(way)], [])


@cache
def _given_sets(checks: Path) -> set[str]:
    trees = (parse(path.read_bytes()) for path in checks.rglob("*.py"))
    return Sets(filter(None, trees)).receivers()


def set_order(exercise: Exercise) -> Difference:
    given = _given_sets(exercise.folder / "checks").intersection(exercise.given_names)
    return Difference(
        lambda code: Sets(code.trees.values(), given).read_in_order(),
        partial(_through, "reordered"),
        3,
        "Which checks your code passes depends on the order of a set. Look at {}. That order is "
        "not the same on every computer. Sort the set, break ties, or use a list.",
    )


def _hash_calls(code: Code) -> list[ast.AST]:
    """Those outside `__hash__`, whose result the code can compute with."""
    calls = [(file, node) for file, node in code.nodes() if isinstance(node, ast.Call)]
    return [
        call
        for file, call in calls
        if getattr(call.func, "id", "") == "hash"
        and not ((owner := code.function_at(file, call.lineno)) and owner.node.name == "__hash__")
    ]


HASHES = Difference(
    _hash_calls,
    partial(_through, "rehashed"),
    3,
    "Which checks your code passes depends on the numbers that `hash()` gives. Look at {}. They "
    "are not the same on every computer, so the code must be right with any.",
)


def _functions(code: Code) -> list[ast.AST]:
    """Not generators, which would count as running while they wait."""
    return [
        node
        for _, node in code.nodes()
        if isinstance(node, ast.FunctionDef)
        and not any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node))
    ]


def _counted(node: ast.AST, way: int) -> ast.AST:
    assert isinstance(node, ast.FunctionDef)
    if way and (rest := node.body[is_text(node.body[0]) :]):
        node.body[-len(rest) :] = [ast.With([ast.withitem(_helper("call"))], rest)]
    return node


DEPTH = Difference(
    _functions,
    _counted,
    1,
    "Your recursion does end, but it goes deeper than the Python that graded it allows. Some "
    "versions count a call twice if it goes through a cache, a class or a comprehension. A loop "
    "works with all of them.",
)


def _hints(tree: ast.AST) -> Iterator[object]:
    return (getattr(n, "annotation", None) or getattr(n, "returns", None) for n in ast.walk(tree))


def _with_late_hints(node: ast.AST, way: int) -> ast.AST:
    assert isinstance(node, ast.Module)
    if way:
        future = ast.ImportFrom("__future__", [ast.alias("annotations")], 0)
        node.body.insert(is_text(node.body[0]), future)
    return node


TYPE_HINTS = Difference(
    lambda code: [tree for tree in code.trees.values() if any(_hints(tree))],
    _with_late_hints,
    1,
    "A type hint in your code stops the Python that graded it. Python 3.14 and later pass over "
    "such a hint. Put it in quotes, or start the file with `from __future__ import annotations`.",
)
