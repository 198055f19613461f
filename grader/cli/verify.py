"""`grader verify`."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from grader.author.mutate import mutate
from grader.author.verify import Finding, verify
from grader.cli.shared import course_option, jobs_option
from grader.course import Course
from grader.errors import GraderError
from grader.grading import Grader
from grader.options import Options
from grader.text import printable


@click.command()
@click.argument("name", metavar="[EXERCISE]", required=False)
@click.option("--mutate", "mutants", is_flag=True, help="Also try machine-made mutants. Slow.")
@jobs_option
@course_option
@click.pass_context
def command(
    ctx: click.Context, name: str | None, mutants: bool, jobs: int | None, course: Path | None
) -> None:
    """Prove one exercise sound, or all of them. Exits with 1 if one is not."""
    sound = True
    for exercise in Course.open(course).chosen(name):
        click.secho(exercise.name, bold=True)
        with Grader(exercise, Options(sandbox="preferred"), jobs) as grader:
            for finding in _findings(grader, mutants):
                _print(finding)
                sound = sound and not finding.problems
    ctx.exit(0 if sound else 1)


def _findings(grader: Grader, mutants: bool) -> Iterator[Finding]:
    try:
        yield from verify(grader)
        if mutants:
            yield mutate(grader)
    except GraderError as fault:
        yield Finding("the checks run", [str(fault)])


def _print(finding: Finding) -> None:
    label, colour = ("FAIL", "red") if finding.problems else ("ok  ", "green")
    click.echo(f"  {click.style(label, fg=colour, bold=True)}  {finding.claim}")
    for text in (*finding.problems, *finding.remarks):
        click.echo(" " * 8 + textwrap.indent(printable(text), " " * 10).lstrip())
