"""Running a notebook's file one cell at a time, for tests that stand among its cells."""

import __future__

import ast
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, ModuleType

from grader.sandbox.inside import notebook
from grader.sandbox.inside.tools import Tools, module_name
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

_PLOTTING = re.compile(r"\b(plt|plots|sns|ax|axs|axes|fig)[.\[]|\.(plot|hist|scatter|barh?|show)\(")
_DEFERRING = "\nfrom __future__ import annotations\n"


@lru_cache(maxsize=4)
def split(text: str, mark: str) -> list[tuple[int, str]]:
    """Each cell, with the number of lines above it. Without marks, each statement is a cell."""
    lines = re.findall(r".*\n|.+", text)
    starts = [number for number, line in enumerate(lines) if line.startswith(mark)]
    if not text.startswith(mark):
        ends = {node.end_lineno or 0 for node in ast.parse(text).body}
        inner = {n for node in ast.parse(text).body for n in range(node.lineno, _end(node))}
        starts = [0, *sorted(ends - inner)[:-1]]
    return [(a, "".join(lines[a:b])) for a, b in zip(starts, [*starts[1:], None], strict=True)]


class Cells:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._rest: Iterator[CodeType] = iter(())  # of the last cell

    def begin(self, file: str) -> ModuleType:
        """A new module, in which no cell has run yet."""
        module = sys.modules["__main__"] = sys.modules[module_name(file)] = ModuleType("__main__")
        vars(module).update(self._tools.rules.hidden_classes)
        sys.argv = [file]
        return module

    def run(self, module: ModuleType, file: str, index: int | str | None) -> None:
        """Run a cell up to its first error. With no `index`, go on after the last error.

        A text is code of the exercise's own.
        """
        tools = self._tools
        if isinstance(index, str):
            self._rest = iter(_compiled(0, index, "<check>", 0))
        elif index is not None:
            text = tools.text(file)
            flags = tools.flags | __future__.annotations.compiler_flag * (_DEFERRING in text)
            is_a_trial = file in tools.edited_texts
            cells = split(text, tools.cell_mark)[index : index + 1]
            self._rest = (
                c for cell in cells for c in _compiled(*cell, tools.path(file), flags, is_a_trial)
            )
        try:
            for code in self._rest:
                notebook.run(code, vars(module))
        finally:
            if pyplot := sys.modules.get(
                "matplotlib.pyplot"
            ):  # as Jupyter does, once it has shown them
                pyplot.close("all")
            tools.bind([module_name(file)], {})

    def run_all(self, file: str) -> None:
        """For trying edits on calls alone. Only running out of steps ends it early."""
        module = self.begin(file)
        for index in range(len(split(self._tools.text(file), self._tools.cell_mark))):
            place: int | None = index
            while True:
                try:
                    self.run(module, file, place)
                    break
                except BaseException as error:
                    if type(error).__name__ == "OutOfSteps":
                        raise
                    place = None


@lru_cache(maxsize=1024)
def _compiled(
    above: int, text: str, path: str, flags: int, is_a_trial: bool = False
) -> list[CodeType]:
    """The search for the line runs a notebook very often, so it leaves the plots out."""
    statements = [statement for _, statement in notebook.statements("\n" * above + text)]
    if is_a_trial:
        statements = [one for one in statements if not _is_a_plot(one)]
    return [compile(ast.Module([one], []), path, "exec", flags) for one in statements]


def _is_a_plot(node: ast.stmt) -> bool:
    is_plain = isinstance(node, ast.Expr | ast.Assign)
    return is_plain and bool(_PLOTTING.search(ast.unparse(node)))


def _end(node: ast.stmt) -> int:
    return node.end_lineno or 0
