"""A student's code, highlighted, with causes, style findings and comments beside their lines."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import pygments
from markupsafe import Markup, escape
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader.base.cells import is_notebook, marked_cells
from grader.base.ipynb import SavedCell, shown_cells
from grader.report.notebook_parts import Output, Picture, TextCells, outputs_of, pictures_of
from grader.report.outline import cause_blocks, outline
from grader.report.pages import render_page
from grader.scores.result import Cause, Result
from grader.text import printable, shorten, source_lines

_MOST_FILES, _MOST_LINES, _LONGEST_LINE = 12, 3000, 2000
_MOST_HIGHLIGHTED = 60_000  # characters: the lexer can take very long on a hostile file
_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


class Remark(NamedTuple):
    kind: str  # "cause", "style" or "comment"
    heading: str
    text: str
    code: str = ""  # the line that it was on, if that is gone


@dataclass
class CodeLine:
    """In a text cell it is a whole paragraph, under the number of its first line."""

    number: int
    html: Markup
    marked: bool = False
    remarks: list[Remark] = field(default_factory=list)
    cell: int | None = None
    pictures: Sequence[Picture] = ()


class CodeCell(NamedTuple):
    number: int
    is_code: bool
    lines: list[CodeLine]
    outputs: Sequence[Output] = ()


class CodeFile(NamedTuple):
    name: str
    lines: list[CodeLine]
    left_out: int  # lines
    cells: Sequence[CodeCell] = ()  # of a notebook. They hold the same lines


class CodeView(NamedTuple):
    files: list[CodeFile]
    remarks: list[Remark]  # those on no line
    others: list[str]  # the files that are not shown

    def line_at(self, file: str | None, cell: int | None, number: int | None) -> CodeLine | None:
        """The line that shows this place, if any does."""
        shown = next((one for one in self.files if one.name == file), None)
        if not (shown and number):
            return None
        if home := next((one for one in shown.cells if one.number == cell), None):
            above = [line for line in home.lines if line.number <= number] or home.lines[:1]
            return above[-1] if above else None
        return shown.lines[number - 1] if number <= len(shown.lines) and not shown.cells else None


def render_code(result: Result, files: Mapping[str, bytes]) -> str:
    view, headline = code_view(result, files), outline(result).headline
    return render_page("code.html.j2", result=result, view=view, headline=headline)


def code_view(result: Result, files: Mapping[str, bytes]) -> CodeView:
    """`files` are as they were handed in."""
    shown = list(islice(filter(None, (_shown(*file) for file in files.items())), _MOST_FILES))
    names = [file.name for file in shown]
    view = CodeView(shown, [], [name for name in files if name not in names])

    def add(line: CodeLine | None, remark: Remark) -> None:
        if line:
            line.remarks.append(remark._replace(code=""))
            line.marked |= remark.kind == "cause"
        else:
            view.remarks.append(remark)

    for block in cause_blocks(result):
        line = view.line_at(*_place(block.cause, files))
        add(line, Remark("cause", block.heading, block.cause.explanation))
    for finding in result.style:
        add(
            view.line_at(finding.file, None, finding.line), Remark("style", "Style", finding.reason)
        )
    for comment in result.comments:
        line = view.line_at(comment.file, comment.cell or None, comment.line)
        add(line, Remark("comment", "Comment", comment.text, comment.code))
    return view


def code_file(name: str, data: bytes, marked: Collection[int] = ()) -> CodeFile:
    lines = source_lines(data)
    numbered = _numbered(lines[:_MOST_LINES])
    for line in numbered:
        line.marked = line.number in marked
    return CodeFile(name, numbered, len(lines) - len(numbered))


def graded_file(name: str, data: bytes, marked: Collection[int]) -> CodeFile:
    """Like `code_file`, but a file that was made from a notebook is shown as its code cells."""
    file, cells = code_file(name, data, marked), list[CodeCell]()
    marks = marked_cells(data) if is_notebook(data) else {}
    for line in file.lines if 1 in marks else ():
        if line.number in marks:
            cells.append(CodeCell(marks[line.number][1], True, []))
        else:
            line.cell, line.number = cells[-1].number, len(cells[-1].lines) + 1
            cells[-1].lines.append(line)
    return file._replace(name=marks[1][0], cells=cells) if cells else file


def picture_in(files: Mapping[str, bytes], key: str) -> Picture | None:
    cells = (cell for file in files.items() for cell in shown_cells(*file) or ())
    return next((one for cell in cells for one in pictures_of(cell) if one.key == key), None)


def _shown(name: str, data: bytes) -> CodeFile | None:
    if (cells := shown_cells(name, data)) is not None:
        return _notebook_file(name, cells)
    return code_file(name, data) if name.endswith(".py") and 0 not in data else None


def _notebook_file(name: str, saved: Sequence[SavedCell]) -> CodeFile:
    texts, cells = TextCells(), []
    room, characters = 2 * _MOST_LINES, 0
    for cell in saved:
        source = cell.source.split("\n", max(room, 0))[: max(room, 0)]
        room -= cell.source.count("\n") + 1
        if not source:
            continue
        if is_code := cell.kind == "code":
            characters += len(cell.source)
            lines = _numbered(source, is_plain=characters > _MOST_HIGHLIGHTED)
        else:
            blocks = texts.blocks(cell._replace(source="\n".join(source)))
            lines = [CodeLine(one.line, one.html, pictures=one.pictures) for one in blocks]
        for line in lines:
            line.cell = cell.number
        cells.append(CodeCell(cell.number, is_code, lines, outputs_of(cell)))
    return CodeFile(name, [line for cell in cells for line in cell.lines], max(-room, 0), cells)


def _numbered(lines: Sequence[str], is_plain: bool = False) -> list[CodeLine]:
    shown = tuple(printable(shorten(line, _LONGEST_LINE)) for line in lines)
    html = map(escape, shown) if is_plain else _highlighted(shown)
    return [CodeLine(number, line) for number, line in enumerate(html, 1)]


@lru_cache(8)  # the members of a group have the same files
def _highlighted(lines: tuple[str, ...]) -> list[Markup]:
    text = "".join(f"{line}\n" for line in lines)
    if len(text) > _MOST_HIGHLIGHTED:
        return list(map(escape, lines))
    html = pygments.highlight(text, _LEXER, _FORMATTER)
    return list(map(Markup, html.split("\n")[: len(lines)]))


def _place(cause: Cause, files: Mapping[str, bytes]) -> tuple[str | None, int | None, int | None]:
    """An attempt from an earlier release has only the Python file that was made from a notebook."""
    if cause.cell and cause.line and cause.file not in files:
        for name, data in files.items():
            for line, mark in marked_cells(data).items():
                if mark == (cause.file, cause.cell):
                    return name, None, line + cause.line
    return cause.file, cause.cell, cause.line
