"""A student's code, highlighted, with causes, style findings and comments beside their lines."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import pygments
from markupsafe import Markup, escape
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader.base.cells import CELL_MARK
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
    number: int
    html: Markup
    marked: bool = False
    remarks: list[Remark] = field(default_factory=list)


class CodeFile(NamedTuple):
    name: str
    lines: list[CodeLine]
    left_out: int  # lines


class CodeView(NamedTuple):
    files: list[CodeFile]
    remarks: list[Remark]  # those on no line
    others: list[str]  # the files that are not shown


def render_code(result: Result, files: Mapping[str, bytes]) -> str:
    view, headline = code_view(result, files), outline(result).headline
    return render_page("code.html.j2", result=result, view=view, headline=headline)


def code_view(result: Result, files: Mapping[str, bytes]) -> CodeView:
    names = [name for name in files if name.endswith(".py") and 0 not in files[name]][:_MOST_FILES]
    shown = [code_file(name, files[name]) for name in names]
    view = CodeView(shown, [], [name for name in files if name not in names])
    lines = {(file.name, line.number): line for file in shown for line in file.lines}

    def add(place: tuple[str | None, int | None], remark: Remark) -> None:
        if line := lines.get((place[0] or "", place[1] or 0)):
            line.remarks.append(remark._replace(code=""))
            line.marked |= remark.kind == "cause"
        else:
            view.remarks.append(remark)

    for block in cause_blocks(result):
        add(_place(block.cause, files), Remark("cause", block.heading, block.cause.explanation))
    for finding in result.style:
        add((finding.file, finding.line), Remark("style", "Style", finding.reason))
    for comment in result.comments:
        add((comment.file, comment.line), Remark("comment", "Comment", comment.text, comment.code))
    return view


def code_file(name: str, data: bytes, marked: Collection[int] = ()) -> CodeFile:
    lines = source_lines(data)
    shown = tuple(printable(shorten(line, _LONGEST_LINE)) for line in lines[:_MOST_LINES])
    numbered = [CodeLine(n, html, n in marked) for n, html in enumerate(_highlighted(shown), 1)]
    return CodeFile(name, numbered, len(lines) - len(shown))


@lru_cache(8)  # the members of a group have the same files
def _highlighted(lines: tuple[str, ...]) -> list[Markup]:
    text = "".join(f"{line}\n" for line in lines)
    if len(text) > _MOST_HIGHLIGHTED:
        return list(map(escape, lines))
    html = pygments.highlight(text, _LEXER, _FORMATTER)
    return list(map(Markup, html.split("\n")[: len(lines)]))


def _place(cause: Cause, files: Mapping[str, bytes]) -> tuple[str | None, int | None]:
    """A notebook is shown as the Python file that was made from it."""
    if cause.cell and cause.line:
        mark = f"{CELL_MARK}{cause.cell} of {cause.file}"
        for name, data in files.items():
            if mark in (lines := source_lines(data)):
                return name, lines.index(mark) + 1 + cause.line
    return cause.file, cause.line
