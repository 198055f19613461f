"""Reading syntax trees. Many kinds of edit ask the same of one node, so the answers are kept."""

import ast
from functools import lru_cache


@lru_cache(maxsize=1024)
def walk(node: ast.AST) -> list[ast.AST]:
    """The node and all below it, level by level, as `ast.walk` gives them."""
    found = [node]
    for parent in found:
        found += children(parent)
    return found


@lru_cache(maxsize=8192)
def children(node: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            found += [item for item in value if isinstance(item, ast.AST)]
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


@lru_cache(maxsize=1024)
def written(node: ast.AST) -> str:
    """Its text, in one layout."""
    return node.id if type(node) is ast.Name else ast.unparse(node)
