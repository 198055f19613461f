"""Telling a script that only drives the student's code from one that judges its answers."""

import ast
from functools import lru_cache

from grader.judge.session.code import parse


@lru_cache(maxsize=64)
def holds_answers(source: str) -> bool:
    """Whether it asserts, or compares anything but its own command line."""
    nodes = list(ast.walk(parse(source.encode("utf-8")) or ast.Module([], [])))
    own = {"__name__", "argv"}
    for node in nodes:
        if isinstance(node, ast.Assign) and _names(node.value) & own:
            own.update(*map(_names, node.targets))
    for node in nodes:
        match node:
            case ast.Assert() | ast.Attribute(attr="isclose" | "TestCase"):
                return True
            case ast.alias(name="doctest" | "pytest") | ast.Name("isclose" | "TestCase"):
                return True
            case ast.Compare() if not _names(node) & own:
                return True
    return False


def _names(parent: ast.AST) -> set[str]:
    nodes = list(ast.walk(parent))
    return {node.id for node in nodes if isinstance(node, ast.Name)} | {
        node.attr for node in nodes if isinstance(node, ast.Attribute)
    }
