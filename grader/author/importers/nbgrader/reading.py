"""nbgrader's source notebooks. A test cell is one check, and a cell marked by hand a criterion."""

import ast
import contextlib
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from grader.author.importers.draft import Assignment, Files, Test, unique_id
from grader.author.importers.folders import as_code, below, support_files, the_one
from grader.author.importers.in_notebook import Beside, Work, assignment
from grader.author.importers.nbgrader.itself import own_runner
from grader.author.importers.notebooks import (
    Notebook,
    indent_of,
    marked_lines,
    notebooks_with,
    read_notebook,
)
from grader.author.suites.leaving_out import in_points
from grader.author.suites.recognising import text_of
from grader.base.ipynb import SavedCell
from grader.course.notebook.cells import CellReader
from grader.course.suite import Cells
from grader.judge.session.bindings import bound
from grader.judge.session.code import is_text, parse
from grader.text import one_line, shorten

SETTINGS = "nbgrader_config.py"
GRADED = r'"grade":\s*true'
_MARKS = {  # by nbgrader's name for the setting
    "solution": "SOLUTION",
    "test": "HIDDEN TESTS",
    "mark_scheme": "MARK SCHEME",
}
_MADE_LATER = re.compile(r"(^|/)(release|submitted|autograded|feedback)/")
_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()")
_MADE_UP_ID = re.compile(r"cell-[0-9a-f]{8,}")

Marks = dict[str, tuple[str, str]]  # by kind of region: the patterns of its first and last line


def read(files: Files, submit: Sequence[str]) -> Assignment | None:
    if not (names := notebooks_with(files, GRADED)):
        return None
    names = [name for name in names if not _MADE_LATER.search(name)] or names
    sources = set(map(posixpath.dirname, notebooks_with(files, "BEGIN SOLUTION|BEGIN HIDDEN")))
    names = [name for name in names if posixpath.dirname(name) in sources] or names
    asked = {posixpath.basename(name) for name in submit}
    names = [n for n in names if posixpath.basename(as_code(n)) in asked] or names
    firsts = {posixpath.dirname(name): name for name in reversed(names)}
    folder = posixpath.dirname(the_one(sorted(firsts.values()), submit, "nbgrader assignments"))
    settings = [name for name in files if posixpath.basename(name) == SETTINGS]
    marks, inside = _marks("".join(text_of(files, name) for name in settings)), below(files, folder)
    support = support_files(inside)
    reading = _Reading(marks, support, len(names) > 1)
    for name in (name for name in names if posixpath.dirname(name) == folder):
        reading.add(read_notebook(name, files[name]))
    found = assignment("nbgrader", reading.works, reading.tests, Beside(support, {}))
    kept = {*settings, *(posixpath.join(folder, name) for name in inside)}
    return replace(
        found,
        left_out=reading.left_out,
        rubric=reading.rubric,
        notes=[*found.notes, *reading.notes],
        apart_from=[
            n for n in files if n not in kept or (_MADE_LATER.search(n) and n not in names)
        ],
        own_runner=own_runner(reading.works, support, marks),
    )


def _marks(settings: str) -> Marks:
    def mark(side: str, kind: str) -> str:
        chosen = re.findall(rf"""(?m)^c\.\w+\.{side}_{kind}_delimeter *= *(['"])(.+)\1""", settings)
        return re.escape(chosen[-1][1] if chosen else f"{side.upper()} {_MARKS[kind]}")

    return {kind: (mark("begin", kind), mark("end", kind)) for kind in _MARKS}


class _Reading:
    def __init__(self, marks: Marks, support: Files, is_one_of_several: bool) -> None:
        self._marks, self._support, self._is_one_of_several = marks, support, is_one_of_several
        self.works: list[Work] = []
        self.tests: list[Test] = []
        self.left_out: dict[str, str] = {}
        self.rubric: dict[str, Fraction] = {}
        self.notes: list[str] = []

    def add(self, notebook: Notebook) -> None:
        notebook.require_python()
        released = [self._released(notebook, cell) for cell in notebook.cells]
        by_id = {_id(cell): cell for cell in released if _id(cell)}
        if len(by_id) < sum(bool(_id(cell)) for cell in released):
            twin = next(cell for cell in released if _id(cell) and by_id[_id(cell)] is not cell)
            raise notebook.fault(twin, f"Another cell has its id, {_id(twin)}. Give it a new one.")
        code = {
            id: cell
            for id, cell in by_id.items()
            if cell.kind == "code" and not _is(cell, "solution")
        }
        cells = Cells(
            tuple(by_id),
            locked={
                id: c.source for id, c in code.items() if _is(c, "locked") and not _is(c, "grade")
            },
            tests={id: cell.source for id, cell in code.items() if _is(cell, "grade")},
        )
        metadata = {key: value for key, value in notebook.metadata.items() if key != "celltoolbar"}
        work = Work(notebook, Notebook(notebook.name, metadata, released), cells, self._support)
        self.works.append(work)
        stem, heading = work.file.removesuffix(".py"), ""
        for cell in notebook.cells:
            if cell.kind == "markdown" and not _is(cell, "solution"):
                heading = [heading, *re.findall(r"(?m)^#{1,4} +(.*\w.*)", cell.source)][-1]
            words = shorten(
                one_line(re.sub(r"<.*?>|[*`$]|\([^()]*\bp\w*ts?\b[^()]*\)", "", heading)).strip(
                    " :#"
                ),
                50,
            )
            category = ": ".join(filter(None, [stem * self._is_one_of_several, words])) or stem
            if _id(cell) in cells.tests:
                self._add_test(work, cell, f"{stem}/{_id(cell)}", category)
            elif not _is(cell, "grade") and re.search(self._marks["test"][0], cell.source):
                why = "It has hidden tests, but is not marked as a test, so it has no points."
                self.left_out[f"cell {cell.number} of {stem}"] = why
            elif (_is(cell, "grade") or _is(cell, "task")) and (points := _points(notebook, cell)):
                what = f"cell {cell.number}" if _MADE_UP_ID.fullmatch(_id(cell)) else _id(cell)
                self.rubric[f"{category} ({what})"] = points

    def _released(self, notebook: Notebook, cell: SavedCell) -> SavedCell:
        """As students get it. An answer's cell without marks is an answer as a whole."""
        stub, text = _STUB if cell.kind == "code" else ("YOUR ANSWER HERE",), cell.source
        if (_is(cell, "grade") or _is(cell, "solution")) and not _id(cell):
            raise notebook.fault(cell, "It has no `grade_id`. Give it one in nbgrader's toolbar.")
        for kind, marks in self._marks.items():
            try:
                lines = [*marked_lines(text, *marks)]
            except ValueError as error:
                raise notebook.fault(cell, str(error)) from error
            if kind == "solution" and _is(cell, "solution") and "begin" not in dict(lines):
                lines = [("begin", "")]
            text = "\n".join(
                new
                for role, line in lines
                for new in (
                    [line]
                    if role == "outside"
                    else [indent_of(line) + s for s in stub]
                    * (role == "begin" and kind == "solution")
                )
            )
        if re.search(r"(?i)#\W*begin\W+(hid+en|solution)", text):
            self.notes.append(
                f"Cell {cell.number} of {notebook.name} seems to have a misspelt mark. Like "
                "nbgrader, "
                "the starter shows what is below it. Correct the mark, and adopt the folder again."
            )
        is_fixed = _id(cell) and not _is(cell, "solution")
        fixed = {"deletable": False, "editable": False} if is_fixed else {}
        return cell._replace(source=text, metadata=cell.metadata | fixed)

    def _add_test(self, work: Work, cell: SavedCell, part: str, category: str) -> None:
        """Students can run what stands above the first hidden line. The rest has the points."""
        points, code = _points(work.solution, cell), CellReader().read(cell.source)
        if why := _why_not(cell, code.bad_line or min(code.skipped, default=0)):
            self.left_out[part] = f"{why} It was worth {in_points(points)}."
            return
        roles = [role for role, _ in marked_lines(cell.source, *self._marks["test"])]
        statements = ast.parse("\n".join(code.lines)).body
        hidden = [s for s in statements if set(roles[_first(s) - 1 : s.end_lineno]) != {"outside"}]
        leaves = {n for s in statements for n in bound(s)} - {n for s in hidden for n in bound(s)}
        above = statements[: statements.index(hidden[0])] if hidden else []
        cut = above[-1].end_lineno or 0 if any(map(_asks_something, above)) else 0
        title = _title(work.cells.tests[_id(cell)], cell, [*work.cells.tests].index(_id(cell)) + 1)
        pieces = [(code.lines[:cut], title, Fraction(0), True)] if cut else []
        pieces += [
            (code.lines[cut:], f"{title} (hidden part)" if cut else title, points, not hidden)
        ]
        needs: list[str] = []
        for lines, title, worth, is_public in pieces:
            id, text = unique_id(_id(cell), self.tests), "\n".join([*lines, ""])
            file, left = f"cases/{id[5:]}.py", sorted(leaves & bound(ast.parse(text)))
            body = [f"runner.cell({file!r}{f', leaves={left!r}' if left else ''})"]
            test = Test(id, part, title, category, worth, is_public, body, ["runner"], needs)
            test = replace(test, files={file: text.encode("utf-8")})
            self.tests.append(work.placing.placed(test, _id(cell), text, left))
            needs = [id]


def _why_not(cell: SavedCell, line: int) -> str:
    if re.search(r"(?m)^\s*#.*\bAUTOTEST\b", cell.source):
        return "It has AUTOTEST lines. Adopt the notebook that `--source_with_tests` makes of it."
    return f"Line {line} of cell {cell.number} is no Python that can run here." if line else ""


def _asks_something(statement: ast.stmt) -> bool:
    nodes = () if isinstance(statement, ast.FunctionDef) else ast.walk(statement)
    return any(
        isinstance(node, ast.Assert | ast.Raise)
        or "assert" in str(getattr(node, "id", "") or getattr(node, "attr", ""))
        for node in nodes
    )


def _first(statement: ast.stmt) -> int:
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def _title(released: str, cell: SavedCell, number: int) -> str:
    tree = parse(released.encode("utf-8"))
    text = ast.get_docstring(tree) if tree and tree.body and is_text(tree.body[0]) else ""
    if text and (first := text.strip().split("\n\n")[0]):
        return shorten(" ".join(first.split()), 150)
    return f"Test {number}" + ("" if _MADE_UP_ID.fullmatch(_id(cell)) else f": {_id(cell)}")


def _facts(cell: SavedCell) -> dict[str, Any]:
    return found if isinstance(found := cell.metadata.get("nbgrader"), dict) else {}


def _is(cell: SavedCell, flag: str) -> bool:
    return bool(_facts(cell).get(flag))


def _id(cell: SavedCell) -> str:
    return one_line(str(_facts(cell).get("grade_id") or ""))


def _points(notebook: Notebook, cell: SavedCell) -> Fraction:
    with contextlib.suppress(ValueError, ZeroDivisionError):
        if (points := Fraction(str(_facts(cell).get("points") or 0))) >= 0:
            return points
    raise notebook.fault(cell, "Its points are no number of 0 or more. Correct them.")
