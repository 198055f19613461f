"""Saying which cell is at fault, for checks that look at a notebook's variables.

Trying edits would run the notebook again for each, data and all. So this follows a variable back
through the statements that make it, and puts the reference's cell in place of each of their cells.
"""

import ast
import contextlib
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from grader.base.cells import CELL_MARK, TEST_MARK
from grader.course.stubs import Definition
from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.explain.causes import InCell
from grader.judge.session.bindings import bound, changed, mentioned, read_by
from grader.judge.session.code import parse
from grader.sandbox.inside.cells import split
from grader.text import listed

_MOST_SWAPS = 8  # for one submission
_FROM_HERE = "The value that this check looks at comes from this cell. Start there."


class _Statement(NamedTuple):
    cell: int  # its index
    line: int  # in the file
    node: ast.stmt
    dump: str


class _Notebook:
    def __init__(self, source: bytes) -> None:
        self.cells = split(source.decode("utf-8", "replace"), CELL_MARK)
        trees = (parse(text.encode("utf-8")) for _, text in self.cells)
        self.statements = [
            _Statement(index, self.cells[index][0] + node.lineno, node, ast.dump(node))
            for index, tree in enumerate(trees)
            for node in (tree.body if tree else ())
        ]
        self.dumps = {one.dump for one in self.statements}
        self.imports = [
            one for one in self.statements if isinstance(one.node, ast.Import | ast.ImportFrom)
        ]
        self._libraries = {name for one in self.imports for name in bound(one.node)}

    def sets(self, statement: _Statement) -> set[str]:
        return changed(statement.node) - self._libraries

    def behind(self, names: Collection[str], place: int) -> list[_Statement]:
        """The statements that give these names their values, once `place` cells have run."""
        wanted, found = set(names), list[_Statement]()
        for one in reversed([one for one in self.statements if one.cell < place]):
            if self.sets(one) & wanted:
                is_certain = isinstance(one.node, ast.Assign | Definition)
                wanted -= bound(one.node) if is_certain else set()
                wanted |= mentioned(one.node) - bound(one.node) | read_by(one.node)
                found.insert(0, one)
        return found


class CellBlame:
    def __init__(self, suite: SuiteRunner, run: SuiteRun) -> None:
        self._suite, self._run, self._swaps_left = suite, run, _MOST_SWAPS
        exercise = suite.resources.exercise
        files = [file for file in exercise.by_cells if file in run.files] if not run.problem else []
        self._theirs: dict[str, _Notebook] = {}
        with contextlib.suppress(RecursionError):  # code that is nested too deeply to be followed
            self._theirs = {file: _Notebook(run.files[file]) for file in files}
        self._given = {file: _Notebook(exercise.stubs[file].encode("utf-8")) for file in files}
        reference = exercise.reference() if exercise.course and files else {}
        self._right = {file: _Notebook(reference[file]) for file in files if file in reference}

    @cached_property
    def on_variables(self) -> list[str]:
        """The checks whose values come from the student's own statements outside any function."""
        return [
            check
            for check in (self._run.session.looked_up if self._theirs else ())
            if any(
                not isinstance(one.node, Definition) for one in self._own(check, only_values=True)
            )
        ]

    @cached_property
    def without_functions(self) -> list[str]:
        """Those of them that no function of the student's has a part in."""
        owns = {check: self._own(check) for check in self.on_variables}
        return [
            c for c, own in owns.items() if not any(isinstance(one.node, Definition) for one in own)
        ]

    def blamed(self, checks: Collection[str], with_swaps: bool) -> dict[str, InCell]:
        verdicts, found = self._run.verdicts, dict[str, InCell]()
        failing = [c for c in self.on_variables if c in checks and verdicts[c].status == "failed"]
        for check in failing:
            file, own = self._run.session.looked_up[check].file, self._own(check)
            right = self._right[file].dumps if file in self._right else set()
            own = [one for one in own if one.dump not in right] or own
            if with_swaps and check not in found:
                found |= self._by_swaps(file, own, [c for c in failing if c not in found])
            found.setdefault(check, InCell(file, own[-1].line, _FROM_HERE, is_line=False))
        return found

    def by_function(self, check: str) -> InCell | None:
        """For a check on a function, if the notebook does too much work to be traced."""
        if check not in self._run.session.looked_up or not self._theirs:
            return None
        file = self._run.session.looked_up[check].file
        return self._by_swaps(file, self._own(check), [check]).get(check)

    def _by_swaps(self, file: str, own: list[_Statement], checks: list[str]) -> dict[str, InCell]:
        """The checks that pass with the first swap that mends the first of them."""
        for cell in dict.fromkeys(one.cell for one in own):
            statements = [one for one in own if one.cell == cell]
            if not (self._swaps_left and (new := self._replacement(file, statements))):
                continue
            self._swaps_left -= 1
            known = {id: verdict for id, verdict in self._run.verdicts.items() if id not in checks}
            swapped = self._run.files | {file: self._swapped(file, cell, new)}
            if checks[0] in (fixed := self._suite.run(swapped, known=known).passed & set(checks)):
                needed = {name for one in statements for name in mentioned(one.node)}
                above = {
                    name for one in own if one.cell < cell for name in self._theirs[file].sets(one)
                }
                bypassed = needed & above - {name for one in new for name in mentioned(one.node)}
                return dict.fromkeys(fixed, _proved(file, statements, len(fixed), bypassed))
        return {}

    def _own(self, check: str, only_values: bool = False) -> list[_Statement]:
        file, place, values, functions = self._run.session.looked_up[check]
        statements = self._theirs[file].behind(
            {*values, *(() if only_values else functions)}, place
        )
        return [one for one in statements if one.dump not in self._given[file].dumps]

    def _replacement(self, file: str, statements: list[_Statement]) -> list[_Statement]:
        """The nearest cell of the reference that sets the same names, with what that needs."""
        if not (right := self._right.get(file)):
            return []
        theirs, given = self._theirs[file], self._given[file].dumps
        names = {name for one in statements for name in theirs.sets(one)}
        answers = (one for one in right.statements if one.dump not in given)
        if not (alike := [one.cell for one in answers if right.sets(one) & names]):
            return []
        model = min(alike, key=lambda cell: abs(cell - statements[0].cell))
        new = [one for one in right.statements if one.cell == model]
        defined = {name for one in theirs.statements for name in bound(one.node)}
        return [
            *right.behind({name for one in new for name in mentioned(one.node)} - defined, model),
            *new,
        ]

    def _swapped(self, file: str, index: int, new: list[_Statement]) -> bytes:
        """The cell keeps its marks, and its statements that set other names."""
        theirs, right = self._theirs[file], self._right[file]
        replaced = {name for one in new for name in right.sets(one)}
        kept = (
            one
            for one in theirs.statements
            if one.cell == index and not theirs.sets(one) & replaced
        )
        lines = theirs.cells[index][1].split("\n")
        code = [ast.unparse(one.node) for one in (*_imports(right), *new, *kept)]
        marks = [line for line in lines if line.startswith(TEST_MARK)]
        text = "\n".join([*lines[: lines[0].startswith(CELL_MARK)], *code, *marks, ""])
        return "".join(
            text if n == index else cell for n, (_, cell) in enumerate(theirs.cells)
        ).encode("utf-8")


def _imports(notebook: _Notebook) -> Iterator[_Statement]:
    return (
        one
        for one in notebook.imports
        if "*" not in ast.unparse(one.node) and "__future__" not in ast.unparse(one.node)
    )


def _proved(file: str, statements: list[_Statement], count: int, bypassed: set[str]) -> InCell:
    """`bypassed` are the student's earlier variables that the right version does without."""
    [first, *others], which = statements, "this check passes" if count == 1 else "these checks pass"
    is_line = not (others or bypassed) and first.node.lineno == first.node.end_lineno
    told = (
        f"With a right version of this {'line' if is_line else 'cell'} in place of yours, {which}."
    )
    if bypassed:
        told += (
            f" If the cell seems right, look at {listed(f'`{name}`' for name in sorted(bypassed))}."
        )
    return InCell(file, first.line, told, is_line)
