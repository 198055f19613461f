"""The text report in a terminal. Colour only repeats what the words say."""

import re
import shutil
from typing import Any

import click

from grader.base.text import printable
from grader.report.outline import FailedCheck
from grader.report.render import TEXT_WIDTH, environment, paragraph, render_text
from grader.scores.result import CheckResult, Failure, Result

_COLOURS = [
    (re.compile(r"^(FAIL|ERROR|TIME)\b"), "red"),
    (re.compile(r"^(TODO|WAIT|NOTE|Style)\b"), "yellow"),
    (re.compile(r"^PASS\b"), "green"),
    (re.compile(r"^Score: .*|^[A-Z][a-z ]+$"), None),
    (re.compile(r"^Hint\b|(?<=^ {6})(Hint:|Diagnosis:)"), "cyan"),
]


def print_report(result: Result) -> None:
    _print(render_text(result, width=_width()))


def print_check(check: CheckResult) -> None:
    _print(_macros().entry(FailedCheck(check, check.diagnosis), _width()))


def print_failure(failure: Failure) -> None:
    _print(_macros().failure(failure, _width()))


def print_paragraph(text: str, label: str = "") -> None:
    _print(paragraph(text, _width(), 6 if label else 0, label))


def _macros() -> Any:
    return environment().get_template("failure.txt.j2").module


def _width() -> int:
    return max(40, min(shutil.get_terminal_size((TEXT_WIDTH + 1, 0)).columns - 1, TEXT_WIDTH))


def _print(text: str) -> None:
    lines = printable(text).rstrip("\n").split("\n")
    for pattern, colour in _COLOURS:
        template = click.style(r"\g<0>", fg=colour, bold=True)
        lines = [pattern.sub(template, line) for line in lines]
    click.echo("\n".join(lines))
