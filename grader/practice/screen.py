"""What `check` and `hint` print. The most important part comes last, next to the prompt."""

import dataclasses

import click
from msgspec.structs import replace

from grader.practice.checker import PracticeResult
from grader.practice.command import python_command
from grader.practice.hints import Help
from grader.report.outline import LABELS, cause_blocks
from grader.report.terminal import print_cause, print_failure, print_paragraph
from grader.text import one_line, plural

_BAR = 20


def print_practice_result(practice: PracticeResult, help: Help, brief: bool = False) -> None:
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
        print_next(practice, help)
    click.echo()
    print_progress(practice)


def print_next(practice: PracticeResult, help: Help) -> None:
    result = practice.result
    block = next((b for b in cause_blocks(result) if b.cause is practice.cause), None)
    if result.problem:
        print_failure(result.problem)
    elif block and block.check:
        cause, failure = block.cause, block.failure
        if failure:  # a bundle has pytest only in its own .venv
            ours = f"{python_command()} -m pytest"
            call = tuple(line.replace("python -m pytest", ours) for line in failure.call)
            failure = replace(failure, call=call)
        explanation = cause.explanation
        if cause.kind == "unexplained" and not help.line:  # the line has not been looked for
            explanation = ""
        elif cause.kind == "not_implemented":
            explanation = explanation.partition("\n")[0]
        shown = dataclasses.replace(
            block,
            heading=f"In {cause.file}, cell {cause.cell}:" if cause.cell else "",
            cause=replace(cause, explanation=explanation, hint=""),
            check=replace(block.check, max_points=0),
            failure=failure,
            code=() if cause.kind == "not_implemented" else block.code,
            others=[],  # the list above shows them
        )
        print_cause(shown)
        if block.others and cause.kind not in ("unexplained", "not_implemented"):
            print_paragraph(f"This also explains {plural(len(block.others), 'other check')}.", " ")
        for number, hint in enumerate(help.hints, 1):
            click.echo()
            print_paragraph(f"({number} of {help.total}) {hint}", "Hint")


def offer_of_help(practice: PracticeResult, help: Help) -> str:
    """What the next step would give. Empty if there is none."""
    if len(help.hints) < help.total:
        return "a hint"
    return "a search for the line that is wrong" if practice.can_locate and not help.line else ""


def print_progress(practice: PracticeResult) -> None:
    result = practice.result
    if not result.checks:
        if not result.problem:
            print_paragraph("Your code loads. This exercise has no public checks to run on it.")
        return
    done, total = sum(check.status == "passed" for check in result.checks), len(result.checks)
    filled = _BAR * done // total
    bar = f"[{click.style('#' * filled, fg='green')}{'-' * (_BAR - filled)}]"
    count = f"All {total}" if practice.passed else f"{done} of {total}"
    words = f"{count} public checks passed."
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
