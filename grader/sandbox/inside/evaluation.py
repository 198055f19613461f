"""Running the judge's lines as Python's prompt would, and describing their value."""

import ast
import contextlib
import re
from types import CodeType
from typing import Any

from grader.sandbox.inside import wire
from grader.sandbox.inside.tools import short_repr

EVALUATED = ", in the text: "  # in the message of a syntax error that `eval` raised
Compiled = tuple[CodeType | None, CodeType | None]  # the statements, and the last expression


def compile_lines(source: str) -> Compiled:
    with contextlib.suppress(SyntaxError):  # most are one expression, and this is far quicker
        return None, compile(source, "<check>", "eval")
    lines = ast.parse(source, "<check>")
    last, value = lines.body[-1] if lines.body else None, None
    if isinstance(last, ast.Expr):
        lines.body.pop()
        value = compile(ast.Expression(last.value), "<check>", "eval")
    return compile(lines, "<check>", "exec") if lines.body else None, value


def run_lines(compiled: Compiled, namespace: dict[str, Any]) -> Any:
    statements, value = compiled
    if statements:
        exec(statements, namespace)
    return eval(value, namespace) if value else None


def export(value: Any, namespace: dict[str, Any]) -> dict[str, Any]:
    """Plain data, or else a name for the value."""
    try:
        return {"value": wire.encode(value)}
    except (wire.NotPlain, RecursionError):
        kind = type(value)
    stem = re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", kind.__name__).lower()
    name = next(f"{stem}{n}" for n in range(1, 10**9) if f"{stem}{n}" not in namespace)
    namespace[name] = value
    role = "class" if isinstance(value, type) else "function" if callable(value) else "object"
    return {"handle": {"name": name, "role": role, "text": short_repr(value)}}
