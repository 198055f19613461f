"""Which of a notebook's variables some code sets, changes or reads. It is parsed, and never run."""

import ast
from collections.abc import Iterator

from grader.course.stubs import Definition

_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def at_top(node: ast.AST) -> Iterator[ast.AST]:
    """The node and its parts, but for the insides of functions, classes and comprehensions."""
    yield node
    if not isinstance(node, Definition) and not isinstance(node, _OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from at_top(child)


def bound(code: ast.AST) -> set[str]:
    """The names that it sets or deletes."""
    found = set()
    for node in at_top(code):
        if isinstance(node, Definition):
            found.add(node.name)
        elif isinstance(node, ast.alias):
            found.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found.add(node.id)
    return found - {"*"}


def changed(code: ast.AST) -> set[str]:
    """Those, and the names of what it may change in place, as by `x[0] = 1` or `x.append(1)`."""
    found = bound(code)
    for node in at_top(code):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                found |= mentioned(owner)
            case ast.Attribute(owner, ctx=ast.Store()) | ast.Subscript(owner, ctx=ast.Store()):
                found |= mentioned(owner)
    return found


def read_by(statement: ast.stmt) -> set[str]:
    """The names whose values it needs as it runs."""
    nodes = () if isinstance(statement, ast.FunctionDef) else ast.walk(statement)
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    return read | (bound(statement) if isinstance(statement, ast.AugAssign) else set())


def mentioned(code: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
