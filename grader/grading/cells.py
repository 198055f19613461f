"""Pointing a result at a notebook's cells, in place of the file that was made from them."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from grader.base.cells import is_notebook, line_name, marked_cells
from grader.intake.notebooks import Notebook
from grader.intake.submission import Submission
from grader.sandbox.inside.tools import module_name
from grader.scores.result import Cause, CheckResult, Edit, Failure, Result, Step

COUNTING = "Cells are counted from the top of the notebook, text cells included."


def in_cells(result: Result, submission: Submission) -> Result:
    for file, data in submission.files.items():
        notebook = submission.notebooks.get(file)
        if (is_notebook(data) and 1 in marked_cells(data)) or (notebook and not data):
            result = _Cells(file, data, notebook).result(result, submission.notes)
    if any(cause.cell or (cause.walk and submission.notebooks) for cause in result.causes):
        result = replace(result, notes=(*result.notes, COUNTING))
    return result


def text_in_cells(text: str, files: Mapping[str, bytes]) -> str:
    for file, data in files.items():
        if is_notebook(data):
            text = _Cells(file, data, None).text(text)
    return text


class _Cells:
    def __init__(self, file: str, data: bytes, notebook: Notebook | None) -> None:
        self._file, self._marks = file, marked_cells(data) or {1: ("", 0)}
        self._starts = list(self._marks)
        self._name = notebook.name if notebook else self._marks[1][0]
        base = re.escape(posixpath.basename(file))
        # A student has the file only if a cell writes it.
        writing = rf"%%(write)?file [^\n]{{0,80}}{base}".encode()
        self._is_unreal = notebook is not None and not re.search(writing, notebook.data)
        name = re.escape(file)
        self._mention = re.compile(
            rf"(?<![\w/]){name}, line (?P<after>\d{{1,9}})"
            rf"|\b(?P<word>[Ll]ine) (?P<before>\d{{1,9}})\b"
            rf"(?:(?P<named> of {name})|(?! of \S+\.py))"
            rf"""|(?<![\w/'"]){name}(?![\w'"])"""
        )

    def result(self, result: Result, own_notes: Collection[str]) -> Result:
        """`own_notes` were written with the student's files in view, so their names are right."""
        return replace(
            result,
            checks=tuple(map(self._check, result.checks)),
            causes=tuple(map(self._cause, result.causes)),
            problem=self._failure(result.problem),
            notes=tuple(self.text(note, renames=note not in own_notes) for note in result.notes),
            attention=self.text(result.attention),
            edits=result.edits and tuple(map(self._edit, result.edits)),
        )

    def _place(self, line: int) -> tuple[int, int]:
        """The cell, and the line in that cell."""
        start = self._starts[max(bisect_right(self._starts, line) - 1, 0)]
        return self._marks[start][1], line - start

    def text(self, text: str, renames: bool = True, is_about_file: bool = False) -> str:
        """With `is_about_file`, a line that names no file is one of this file."""

        def mended(found: re.Match[str]) -> str:
            if found["after"]:
                cell, line = self._place(int(found["after"]))
                return f"{self._name}, {line_name(line, cell)}"
            if not found["before"]:
                return self._name if renames and self._is_unreal else found[0]
            if not (found["named"] or is_about_file):
                return found[0]
            cell, line = self._place(int(found["before"]))
            return f"{found['word']} {line} of cell {cell}"

        return self._mention.sub(mended, text)

    def _call(self, call: tuple[str, ...]) -> tuple[str, ...]:
        """The lines as they work in a new cell of the notebook."""
        module, file = re.escape(module_name(self._file)), re.escape(self._file)
        changes = {
            rf"from {module} import (?!.* as ).*": "",
            rf"from {module}( import .*)": r"from __main__\1",
            rf"import {module}( as \w+)": r"import __main__\1",
            rf"import ({module})": r"import __main__ as \1",
            rf"python {file}": "# Run all the cells of your notebook.",
        }
        lines = []
        for line in call:
            found = (
                m.expand(new) for old, new in changes.items() if (m := re.fullmatch(old, line))
            )
            if (changed := next(found, line)) or not line:
                lines.append(changed)
        return tuple(lines) if self._is_unreal else call

    def _check(self, check: CheckResult) -> CheckResult:
        if not (check.failure and (failure := self._failure(check.failure))):
            return check
        message = check.message.replace(check.failure.as_text(), failure.as_text())
        return replace(check, failure=failure, message=message)

    def _failure(self, failure: Failure | None) -> Failure | None:
        if not failure:
            return None
        if failure.file == self._file:
            failure = replace(failure, file=self._name, line=max(self._place(failure.line)[1], 0))
        reason, traceback = self.text(failure.reason), self.text(failure.traceback, renames=False)
        return replace(failure, reason=reason, traceback=traceback, call=self._call(failure.call))

    def _edit(self, edit: Edit) -> Edit:
        cell, line = self._place(edit.line)
        moved = replace(edit, file=self._name, cell=cell, line=line)
        return moved if edit.file == self._file else edit

    def _walk(self, steps: tuple[Step, ...]) -> Iterator[Step]:
        """A step without a line names the cell of those that follow."""
        last = None
        for step in steps:
            cell, line = self._place(step.line) if step.line else (last, 0)
            if cell != last:
                yield Step(0, f"in cell {(last := cell)}:")
            yield replace(step, line=line)

    def _cause(self, cause: Cause) -> Cause:
        is_here = cause.file == self._file
        names_lines = is_here and (cause.proved or cause.kind == "none")
        explanation = self.text(cause.explanation, is_about_file=names_lines)
        cause = replace(cause, explanation=explanation, example=self._failure(cause.example))
        if is_here or not cause.file:
            cause = replace(cause, walk=tuple(self._walk(cause.walk)))
        if not (cause.line and is_here):
            return cause
        cell, line = self._place(cause.line)
        places = ((code, self._place(code.number)) for code in cause.code)
        code = tuple(
            replace(c, number=p[1]) for c, p in places if p[1] and (p[0] == cell or c.marked)
        )
        return replace(cause, file=self._name, cell=cell, line=line, code=code)
