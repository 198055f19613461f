"""What `check` and `hint` print. The most important part comes last, next to the prompt."""

from collections.abc import Sequence

import click
from msgspec.structs import replace

from grader.practice.checker import Standing
from grader.practice.command import python_command
from grader.report.outline import LABELS
from grader.report.terminal import print_check, print_failure, print_paragraph
from grader.text import one_line, plural

_BAR = 20


def print_standing(standing: Standing, hints: Sequence[str] = (), brief: bool = False) -> None:
    """`brief` leaves out the list of checks, so that the rest fits on one screen."""
    result = standing.result
    click.secho(one_line(result.title), bold=True)
    if not (brief or result.problem):
        click.echo()
        for check in result.checks:
            print_paragraph(check.title, LABELS[check.status])
    _print_style(standing, most=20 if standing.passed or not brief else 2)
    for note in result.notes:
        click.echo()
        print_paragraph(note, "NOTE")
    if not standing.passed:
        click.secho("\nNext to fix", bold=True)
        print_next(standing, hints)
    click.echo()
    print_progress(standing)


def print_next(standing: Standing, hints: Sequence[str]) -> None:
    if standing.result.problem:
        print_failure(standing.result.problem)
    elif check := standing.next:
        if failure := check.failure:  # a bundle has pytest only in its own .venv
            ours = f"{python_command()} -m pytest"
            call = tuple(line.replace("python -m pytest", ours) for line in failure.call)
            failure = replace(failure, call=call)
        print_check(replace(check, failure=failure, hints=(), max_points=0))
        for number, hint in enumerate(hints, 1):
            click.echo()
            print_paragraph(f"({number} of {len(check.hints)}) {hint}", "Hint")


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
        print_paragraph(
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
    print_paragraph(f"{plural(len(findings), 'finding')}: {cost}.{free}", "Style")
    for finding in findings[:most]:
        print_paragraph(
            f"{finding.file}:{finding.line}: {finding.reason} ({finding.code})", "    -"
        )
    if findings[most:]:
        print_paragraph(f"... and {len(findings) - most} more.", " ")
