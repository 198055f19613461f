"""Running the lines of one of ok's cases. The judge alone knows what they should print."""

import ast
import builtins
from collections.abc import Callable
from json import dumps
from typing import Any

from grader.sandbox.inside.tools import Tools
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS


def run_case(
    tools: Tools, describe: Callable[[BaseException], Any], sources: tuple[str, ...]
) -> tuple[str, ...]:
    """For each line: what it prints, its value's repr and its error as JSON. Any may be empty."""
    names: dict[str, Any] = {"__builtins__": builtins}
    found: list[str] = []
    for source in sources:
        shown = raised = ""
        try:
            tree = ast.parse(source, "<check>")
            if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
                value = eval(compile(ast.Expression(tree.body[0].value), "<check>", "eval"), names)
                shown = "" if value is None else repr(value)
            else:
                exec(compile(tree, "<check>", "exec"), names)
        except (Exception, SystemExit) as error:
            raised = dumps(describe(error))
        found += [tools.console.take(), shown, raised]
    return tuple(found)
