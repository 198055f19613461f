"""Which of ok's cases can run in the student's process, as ok itself would run them.

That is far quicker than the bridge. It is safe where a case's lines only pass values to the
student's code and show what comes back, so that all that is expected is in the lines below them.
"""

import ast
import builtins
import sys
from collections.abc import Collection, Sequence
from functools import lru_cache

from grader.course.stubs import Definition
from grader.judge.ordinary.imported.transcripts import Example
from grader.judge.session.bindings import at_top, bound, mentioned
from grader.judge.session.code import parse

_SHOWING = "dict float int iter len list next print repr round set sorted str sum tuple type"
_COMPARING = "count endswith equals index issubset issuperset startswith"


def for_sandbox(case: Sequence[Example], modules: Collection[str]) -> list[Example] | None:
    """The case without imports that it does not use. None if it has to run in the judge.

    `modules` are those that the student's process has, beyond the standard library.
    """
    trees = [_tree(example.source) for example in case]
    used = {name for tree in trees if tree for name in mentioned(tree)}
    kept, libraries = [], set[str]()
    for example, tree in zip(case, trees, strict=True):
        if not tree:
            return None
        if sources := _imported(tree):
            if not sources <= {*modules, *sys.stdlib_module_names}:
                if bound(tree) & used or "*" in example.source:
                    return None
                continue
            libraries |= set() if sources <= set(modules) else bound(tree)
        elif _may_hold_an_answer(tree, libraries):
            return None
        kept.append(example)
    return kept


@lru_cache(maxsize=8192)
def _tree(source: str) -> ast.Module | None:
    return parse(source.encode("utf-8"))


def _imported(tree: ast.Module) -> set[str]:
    found = set()
    for node in tree.body:
        if isinstance(node, ast.Import):
            found |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found.add((node.module or "").partition(".")[0])
        else:
            return set()
    return found


def _may_hold_an_answer(tree: ast.Module, libraries: set[str]) -> bool:
    if any(isinstance(node, ast.Assert) for node in ast.walk(tree)):
        return True
    if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        return not _only_shows(tree.body[0].value, libraries)
    functions = (node for node in tree.body if isinstance(node, Definition))
    inner = (node for function in functions for node in ast.walk(function))
    is_a_checker = any(
        isinstance(node, ast.Compare) and ast.Eq in map(type, node.ops) for node in inner
    )
    return is_a_checker or any(isinstance(node, ast.Compare) for node in at_top(tree))


def _only_shows(node: ast.expr, libraries: set[str]) -> bool:
    """Whether its value is the student's answer, or a part or a plain form of that."""
    match node:
        case ast.Name(name):
            return name not in libraries
        case ast.Constant():
            return True
        case ast.Attribute(owner) | ast.Subscript(owner) | ast.Starred(owner):
            return _only_shows(owner, libraries)
        case ast.Tuple(parts) | ast.List(parts):
            return all(_only_shows(part, libraries) for part in parts)
        case ast.ListComp(item) | ast.GeneratorExp(item):
            return _only_shows(item, libraries) and not any(loop.ifs for loop in node.generators)
        case ast.Call(ast.Name(name), values) if name in _SHOWING.split():
            return all(_only_shows(value, libraries) for value in values)
        case ast.Call(ast.Name(name)) if name in vars(builtins):
            return False
        case ast.Call(ast.Attribute(_, name)) if name in _COMPARING.split():
            return False
        case ast.Call(function):
            return _only_shows(function, libraries)
    return False
