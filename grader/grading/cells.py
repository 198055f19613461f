"""Pointing a result at a notebook's cells, in place of the file that was made from them."""

import re
from bisect import bisect_right
from collections.abc import Mapping

from msgspec.structs import replace

from grader.base.cells import CELL_MARK, is_notebook
from grader.scores.result import Cause, Failure, Result

_MARK = re.compile(rf"{CELL_MARK}(\d{{1,5}}) of (.{{1,200}})")


def in_cells(result: Result, files: Mapping[str, bytes]) -> Result:
    for file, data in files.items():
        if is_notebook(data) and (cells := _Cells(file, data)).starts[:1] == [1]:
            result = cells.result(result)
    return result


class _Cells:
    def __init__(self, file: str, data: bytes) -> None:
        lines = enumerate(data.decode("utf-8", "replace").split("\n"), 1)
        self._marks = {n: found for n, line in lines if (found := _MARK.fullmatch(line))}
        self._file, self.starts = file, list(self._marks)

    def result(self, result: Result) -> Result:
        checks = (
            replace(c, failure=self._failure(c.failure), message=self._text(c.message))
            for c in result.checks
        )
        return replace(
            result,
            checks=tuple(checks),
            causes=tuple(map(self._cause, result.causes)),
            problem=self._failure(result.problem),
            notes=tuple(map(self._text, result.notes)),
        )

    def _place(self, line: int) -> tuple[str, int, int]:
        """The notebook, the cell, and the line in that cell."""
        start = self.starts[max(bisect_right(self.starts, line) - 1, 0)]
        return self._marks[start][2], int(self._marks[start][1]), line - start

    def _text(self, text: str) -> str:
        pattern = rf"{re.escape(self._file)}, line (\d+)"
        return re.sub(
            pattern, lambda m: "{}, cell {}, line {}".format(*self._place(int(m[1]))), text
        )

    def _failure(self, failure: Failure | None) -> Failure | None:
        if not failure:
            return None
        line = self._place(failure.line)[2] if failure.file == self._file else failure.line
        reason, traceback = self._text(failure.reason), self._text(failure.traceback)
        return replace(failure, reason=reason, traceback=traceback, line=line)

    def _cause(self, cause: Cause) -> Cause:
        def named(found: re.Match[str]) -> str:
            return "line {2} of cell {1}".format(*self._place(int(found[1])))

        walk = tuple(replace(s, line=s.line and self._place(s.line)[2]) for s in cause.walk)
        cause = replace(cause, walk=walk, explanation=self._text(cause.explanation))
        if not (cause.line and cause.file == self._file):
            return cause
        notebook, cell, line = self._place(cause.line)
        places = ((code, self._place(code.number)) for code in cause.code)
        code = tuple(
            replace(c, number=p[2]) for c, p in places if p[2] and (p[1] == cell or c.marked)
        )
        if cause.proved or cause.kind == "none":
            cause = replace(cause, explanation=re.sub(r"\bline (\d+)", named, cause.explanation))
        return replace(cause, file=notebook, cell=cell, line=line, code=code)
