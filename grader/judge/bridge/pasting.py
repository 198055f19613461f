"""Spelling what a test had set up as Python, so that the lines of a report run when pasted."""

import ast
import builtins
import linecache
import re
import symtable
from collections.abc import Sequence, Set
from functools import lru_cache
from pathlib import PurePosixPath
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from grader.judge.session.code import parse
from grader.judge.session.explain import tidy
from grader.sandbox.inside.tools import module_name
from grader.text import command_line, shorten

FOR_REPRS = {  # the names that reprs of plain values use
    "array": "from numpy import array",
    "np": "import numpy as np",
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "datetime": "import datetime",
    "Path": "from pathlib import Path",
    "inf": "from math import inf",
    "nan": "from math import nan",
    **{name: f"from collections import {name}" for name in ("Counter", "OrderedDict", "deque")},
}
FOR_SETTING_UP = {
    "Path": FOR_REPRS["Path"],
    "patch": "from unittest.mock import patch",
    **{name: f"import {name}" for name in ("asyncio", "runpy", "sys")},
}
NOT_FOR_PASTING = "# The test did this. It uses things of its own, so it cannot be pasted."
_MOST_SHOWN, _MOST_TYPED, _WIDTH = 40, 20, 1000
_MOST_CELLS = 60  # of a table
_TEXT = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")


class FileRun(NamedTuple):
    """A run of one of the student's files, from its start."""

    place: int  # among the test's lines
    file: str
    is_main: bool
    arguments: tuple[str, ...]

    def lines(self, is_alone: bool) -> list[str]:
        """A command for the terminal, unless Python lines come before or after it."""
        if not self.is_main and module_name(self.file).replace(".", "_").isidentifier():
            return [f"import {module_name(self.file)}"]
        if is_alone:
            return [command_line(["python", self.file, *self.arguments])]
        start = [f"sys.argv = {[self.file, *self.arguments]}"] if self.arguments else []
        return [*start, f"globals().update(runpy.run_path({self.file!r}, run_name='__main__'))"]


def for_pasting(
    lines: Sequence[str], check_names: bool, known: Set[str] = frozenset()
) -> tuple[str, ...]:
    """Lines that would not run as they are shown become comments. `known` names need no import."""
    shown = [shorten(tidy(line), _WIDTH) for line in lines]
    if len(lines) > _MOST_SHOWN:
        shown[10 : 10 - _MOST_SHOWN] = [f"# ... and {len(lines) - _MOST_SHOWN} more lines"]
    if not check_names or not shown or shown[0].startswith("python "):
        return tuple(shown)
    text = "\n".join(shown)
    unknown = _unknown_names(text)
    if (unknown is not None and unknown <= known) or all(line.startswith("#") for line in shown):
        return tuple(shown)
    told = [line for line in shown[:-1] if not line.startswith(("import ", "from "))] + shown[-1:]
    return (NOT_FOR_PASTING, *(f"# {line.removeprefix('# ')}" for line in told))


def typed_lines(lines: Sequence[str]) -> tuple[str, ...]:
    more = ["(and more lines)"] if len(lines) > _MOST_TYPED else []
    return (*(shorten(tidy(line), 200) for line in lines[:_MOST_TYPED]), *more)


def file_lines(name: str, content: bytes, longest: int = _WIDTH - 200) -> list[str]:
    """Lines that make the file. Those for a long one cannot be run."""
    folder = str(PurePosixPath(name).parent)
    lines = [f"Path({folder!r}).mkdir(parents=True, exist_ok=True)"] if folder != "." else []
    if len(repr(content)) > longest:
        return [f"<it makes the file {name}, of {len(content):,} bytes>"]
    if content.isascii() and b"\r" not in content:
        return [*lines, f"Path({name!r}).write_text({content.decode('ascii')!r})"]
    return [*lines, f"Path({name!r}).write_bytes({content!r})"]


def patch_line(name: str, answers: Sequence[str]) -> str:
    """A line that has the function of this name give what the test's own gave."""
    if len(set(answers)) == 1:
        return f"patch({name!r}, return_value={answers[0]}).start()"
    return f"patch({name!r}, side_effect=[{', '.join(answers)}]).start()"


def table_source(table: Any) -> str:
    """Of a pandas DataFrame or Series."""
    kind = type(table).__name__
    if table.size > _MOST_CELLS:
        return f"<a {kind} of {len(table):,} rows>"
    data = table.to_dict("list") if kind == "DataFrame" else table.tolist()
    index = "" if list(table.index) == list(range(len(table))) else f", index={list(table.index)}"
    return f"pd.{kind}({data}{index})"


def function_source(function: Any) -> tuple[str, str]:
    """How to write one of the test's functions in a call, and the definition that this needs."""
    name = str(function.__name__)
    if type(function) is not FunctionType:
        module = getattr(function, "__module__", None)
        if module in ("math", "operator", "_operator"):
            return name, f"from {module.lstrip('_')} import {name}"
        return str(getattr(function, "__qualname__", name)), ""
    source = _own_source(function.__code__)
    return (source or name, "") if name == "<lambda>" else (name, source)


@lru_cache(maxsize=256)
def _own_source(code: CodeType) -> str:
    """Empty unless it is short, and needs nothing but Python's own names."""
    found = [
        ast.unparse(node)
        for node in nodes_in(code.co_filename)
        if isinstance(node, ast.Lambda | ast.FunctionDef)
        if (node.lineno, getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name)
    ]
    is_plain = len(found) == 1 and found[0].count("\n") < 8 and "assert" not in found[0]
    return found[0] if is_plain and _unknown_names(found[0]) == set() else ""


@lru_cache(maxsize=16)
def nodes_in(path: str) -> list[ast.AST]:
    """Of one of the tests' files."""
    tree = parse("".join(linecache.getlines(path)).encode("utf-8", "replace"))
    return [*ast.walk(tree)] if tree else []


def _unknown_names(source: str) -> set[str] | None:
    """Those that the source uses and never sets. None if it is not Python."""
    try:
        top = symtable.symtable(source, "<lines>", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    known = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    used, tables = set[str](), [top]
    for table in tables:
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return used - known - {*dir(builtins), "_"}


def names_in(source: str) -> set[str]:
    """An f-string may hold some, so its text counts too."""
    is_formatted = re.search(r"""\bf['"]""", source)
    return set(re.findall(r"(?<![\w.])\w+", source if is_formatted else _TEXT.sub("", source)))
