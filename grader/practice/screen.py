"""What `check` and `hint` print. The most important part comes last, next to the prompt."""

from collections.abc import Sequence

import click
from msgspec.structs import replace

from grader.base.text import one_line, plural
from grader.practice.checker import PracticeResult
from grader.practice.command import python_command
from grader.report.outline import LABELS
from grader.report.terminal import print_check, print_failure, print_paragraph

_BAR = 20


def print_practice_result(
    practice: PracticeResult, hints: Sequence[str] = (), brief: bool = False
) -> None:
    """`brief` leaves out the list of checks, so that the rest fits on one screen."""
    result = practice.result
    click.secho(one_line(result.title), bold=True)
    if not (brief or result.problem):
        click.echo()
        for check in result.checks:
            print_paragraph(check.title, LABELS[check.status])
    _print_style(practice, most=20 if practice.passed or not brief else 2)
    for note in result.notes:
        click.echo()
        print_paragraph(note, "NOTE")
    if not practice.passed:
        click.secho("\nNext to fix", bold=True)
        print_next(practice, hints)
    click.echo()
    print_progress(practice)


def print_next(practice: PracticeResult, hints: Sequence[str]) -> None:
    if practice.result.problem:
        print_failure(practice.result.problem)
    elif check := practice.next:
        if failure := check.failure:  # a bundle has pytest only in its own .venv
            ours = f"{python_command()} -m pytest"
            call = tuple(line.replace("python -m pytest", ours) for line in failure.call)
            failure = replace(failure, call=call)
        print_check(replace(check, failure=failure, hints=(), max_points=0))
        for number, hint in enumerate(hints, 1):
            click.echo()
            print_paragraph(f"({number} of {len(check.hints)}) {hint}", "Hint")


def print_progress(practice: PracticeResult) -> None:
    result = practice.result
    if not result.checks:
        return
    done, total = sum(check.status == "passed" for check in result.checks), len(result.checks)
    filled = _BAR * done // total
    bar = f"[{click.style('#' * filled, fg='green')}{'-' * (_BAR - filled)}]"
    count = f"All {total}" if practice.passed else f"{done} of {total}"
    words = f"{count} public checks passed: {result.points} of their {result.max_points} points."
    click.echo(f"{bar} {click.style(words, bold=True)}")
    if practice.unchecked_points:
        advice = " Read the handout again, and try what its examples leave out."
        print_paragraph(
            f"This is not your grade: {practice.unchecked_points} of the {practice.total_points} "
            f"points remain unchecked.{advice if practice.passed else ''}"
        )


def _print_style(practice: PracticeResult, most: int) -> None:
    findings, policy = practice.result.style, practice.style
    if not findings:
        return
    cost = "that costs nothing"
    if practice.style_percent:
        cost = f"grading would take off {practice.style_percent}% of your points"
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
