"""Edits of a `def` line, and of its decorators."""

import ast
from collections.abc import Iterator

from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.edits.trees import walk, written
from grader.judge.locate.edits.vocabulary import parameters, unique
from grader.judge.session.python_errors import closest

_DECORATORS = ("property", "staticmethod", "classmethod")


def header_edits(node: ast.FunctionDef, scope: Scope) -> Iterator[Candidate]:
    source, names = scope.source, scope.file.course.names
    if node.name == "__int__" and parameters(node)[1:]:
        yield renamed(node, scope, "__init__")
    elif node.name not in names:
        used = {n.id for n in walk(source.tree) if isinstance(n, ast.Name)}
        if other := closest(node.name, {*names, *scope.file.attributes, *used}):
            yield renamed(node, scope, other)
    elif node.name == "__int__":
        yield renamed(node, scope, "__init__")._replace(cost=2)
    is_used = node.name in scope.file.calls and isinstance(source.parents[node], ast.Module)
    if not is_used and node.name not in (wanted := _wanted_names(node, scope)):
        defined = {getattr(n, "name", "") for n in vars(source.parents[node]).get("body", ())}
        for name in [name for name in wanted if name not in defined][:4]:
            yield renamed(node, scope, name)._replace(kind="def_name", cost=0.6)
    start = source.data.index(b"(", source.span(node)[0]) + 1
    is_method = isinstance(source.parents[node], ast.ClassDef)
    if is_method and parameters(node)[:1] != ["self"]:
        yield source.edit((start, start), "self, ", node.lineno, "self", 0.2)
    arguments = node.args.args
    for first, second in zip(arguments, arguments[1:], strict=False):
        if first.arg != "self":
            yield source.exchange(first, second, "order", 3)
    for decorator in node.decorator_list:
        span = source.span(decorator)
        yield source.edit((span[0] - 1, span[1]), "", decorator.lineno, "extra", 3)
        is_cache = "cache" in source.text(decorator)
        for other in _DECORATORS if is_method else ():
            yield source.swap(decorator, other, "decorator", 1 if is_cache else 2.6)
    if is_method and not node.decorator_list and node.name[:2] != "__":
        own = [*parameters(node), ""][0]
        fitting = {"self": "property", "cls": "classmethod"}.get(own, "staticmethod")
        if own != "self" or len(arguments) == 1:
            yield source.insert_before(node, f"@{fitting}", "decorator", 3 if own == "self" else 1)
    for argument in arguments[-1:] if not (node.args.vararg or is_method) else ():
        cost = 0.8 if argument.arg == "args" else 4
        yield source.swap(argument, f"*{source.text(argument)}", "parameters", cost)


def _wanted_names(node: ast.FunctionDef, scope: Scope) -> list[str]:
    """Those that the reference defines in the same place, or that the class inherits."""
    owner = scope.source.parents[node]
    trees = scope.file.course.trees[:1]
    places: list[ast.Module | ast.ClassDef] = [tree for one in trees for tree in one.values()]
    if not isinstance(owner, ast.ClassDef):
        places = places if isinstance(owner, ast.Module) else []
    else:
        classes = [n for tree in places for n in tree.body if isinstance(n, ast.ClassDef)]
        places = [one for one in classes if one.name == owner.name]
        places += [one for one in scope.file.classes if one.name in map(written, owner.bases)]
    return unique(n.name for one in places for n in one.body if isinstance(n, ast.FunctionDef))


def renamed(node: ast.FunctionDef | ast.ClassDef, scope: Scope, name: str) -> Candidate:
    source, old = scope.source, node.name.encode()
    start = source.data.index(old, source.span(node)[0] + len("def "))
    return source.edit((start, start + len(old)), name, node.lineno, "spelling", 0.3)
