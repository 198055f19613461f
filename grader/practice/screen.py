"""What `check` and `hint` print. The most important part comes last, next to the prompt."""

import shutil
import textwrap
from collections.abc import Sequence

import click
from msgspec.structs import replace

from grader.practice.checker import Standing
from grader.report import TEXT_WIDTH
from grader.report.outline import LABELS
from grader.report.terminal import print_check, print_failure
from grader.text import one_line, plural, printable

_BAR = 20
_COLOURS = {"PASS": "green", "FAIL": "red", "ERROR": "red", "TIME": "red"}


def print_standing(standing: Standing, hints: Sequence[str] = (), brief: bool = False) -> None:
    """`brief` leaves out the list of checks, so that the rest fits on one screen."""
    result = standing.result
    click.secho(one_line(result.title), bold=True)
    if not (brief or result.problem):
        click.echo()
        for check in result.checks:
            _say(check.title, LABELS[check.status])
    _print_style(standing, most=20 if standing.passed or not brief else 2)
    for note in result.notes:
        click.echo()
        _say(note, "NOTE")
    if not standing.passed:
        click.secho("\nNext to fix", bold=True)
        print_next(standing, hints)
    click.echo()
    print_progress(standing)


def print_next(standing: Standing, hints: Sequence[str]) -> None:
    if standing.result.problem:
        print_failure(standing.result.problem)
    elif check := standing.next:
        print_check(replace(check, hints=(), max_points=0))
        for number, hint in enumerate(hints, 1):
            click.echo()
            _say(f"({number} of {len(check.hints)}) {hint}", "Hint", "cyan")


def print_progress(standing: Standing) -> None:
    result = standing.result
    if not result.checks:
        return
    done, total = sum(check.status == "passed" for check in result.checks), len(result.checks)
    filled = _BAR * done // total
    bar = f"[{click.style('#' * filled, fg='green')}{'-' * (_BAR - filled)}]"
    count = f"All {total}" if standing.passed else f"{done} of {total}"
    words = f"{count} public checks passed: {result.points} of their {result.max_points} points."
    click.echo(f"{bar} {click.style(words, bold=True)}")
    if standing.unchecked_points:
        advice = " Read the handout again, and try what its examples leave out."
        _say(
            f"This is not your grade: {standing.unchecked_points} of the {standing.total_points} "
            f"points remain unchecked.{advice if standing.passed else ''}"
        )


def _print_style(standing: Standing, most: int) -> None:
    findings, policy = standing.result.style, standing.style
    if not findings:
        return
    cost = "that costs nothing"
    if standing.style_percent:
        cost = f"grading would take off {standing.style_percent}% of your points"
    charged = policy.max_percent and policy.free_findings
    free = f" Up to {policy.free_findings} are free." if charged else ""
    click.echo()
    _say(f"{plural(len(findings), 'finding')}: {cost}.{free}", "Style")
    for finding in findings[:most]:
        _say(f"{finding.file}:{finding.line}: {finding.reason} ({finding.code})", "    -")
    if findings[most:]:
        _say(f"... and {len(findings) - most} more.", " ")


def _say(text: str, label: str = "", colour: str = "yellow") -> None:
    """Wrap prose beside a label. Lines that start with a space are code, and stay whole."""
    margin = 6 if label else 0
    width = max(40, min(shutil.get_terminal_size((TEXT_WIDTH + 1, 0)).columns - 1, TEXT_WIDTH))
    lines = []
    for line in printable(text).split("\n"):
        prose = textwrap.wrap(line, width - margin, break_long_words=False, break_on_hyphens=False)
        lines += [line] if line.startswith(" ") else prose
    styled = click.style(label.ljust(margin), fg=_COLOURS.get(label, colour), bold=True)
    click.echo(styled + ("\n" + " " * margin).join(lines))
