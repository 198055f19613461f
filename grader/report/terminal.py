"""The text report in a terminal. Colour only repeats what the words say."""

import re
import shutil
from typing import Any

import click

from grader.base.cells import line_name
from grader.report.outline import CauseBlock
from grader.report.render import TEXT_WIDTH, environment, paragraph, render_text
from grader.scores.result import Failure, Result
from grader.text import printable

_COLOURS = [
    (re.compile(r"^(FAIL|ERROR|TIME)\b|^  > .*"), "red"),
    (re.compile(r"^(TODO|WAIT|NOTE|Style)\b"), "yellow"),
    (re.compile(r"^PASS\b"), "green"),
    (re.compile(r"^Score: .*|^(One cause|Cause)\b.*|^[A-Z][a-z ]+$"), None),
    (re.compile(r"^Hint\b|(?<=^ {6})Hint:"), "cyan"),
]


def print_report(result: Result) -> None:
    _print(render_text(result, width=_width()))


def print_cause(block: CauseBlock) -> None:
    _print(_macros("cause.txt.j2").cause(block, _width()))


def print_edits(result: Result) -> None:
    """For staff: the edits that made checks pass."""
    for edit in result.edits or ():
        lines = [f"- {line}" for line in edit.before.splitlines()]
        lines += [f"+ {line}" for line in edit.after.splitlines()]
        _print(
            "\n".join(
                [f"\nFor staff: the edit at {edit.file}, {line_name(edit.line, edit.cell)}", *lines]
            )
        )


def print_failure(failure: Failure) -> None:
    _print(_macros("failure.txt.j2").failure(failure, _width()))


def print_paragraph(text: str, label: str = "") -> None:
    _print(paragraph(text, _width(), 6 if label else 0, label))


def _macros(template: str) -> Any:
    return environment().get_template(template).module


def _width() -> int:
    return max(40, min(shutil.get_terminal_size((TEXT_WIDTH + 1, 0)).columns - 1, TEXT_WIDTH))


def _print(text: str) -> None:
    lines = printable(text).rstrip("\n").split("\n")
    for pattern, colour in _COLOURS:
        template = click.style(r"\g<0>", fg=colour, bold=True)
        lines = [pattern.sub(template, line) for line in lines]
    click.echo("\n".join(lines))
