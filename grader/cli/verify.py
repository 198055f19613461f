"""`grader verify`."""

import textwrap
from pathlib import Path

import click

from grader.author.claim import Claim
from grader.author.verify import verify_exercise
from grader.cli.shared import course_option, jobs_option, sandbox_options
from grader.course.course import Course
from grader.sandbox.limits import SandboxMode
from grader.text import printable

_DETAILS = """
Each known mistake must lose points, and two must not give the same wrong answers. A costly one
that no public check catches gets a warning.

Mutants are automatic edits of the reference. With --mutate, one that still gets full marks is a
failure. Add a check that catches it. Or, if it breaks no rule of the handout, name it in
mistakes.toml:

\b
  [[harmless]]
  mutants = ["Bet.__repr__: *"]    # * matches any text
  reason = "The handout does not ask for a repr."
"""


@click.command(epilog=_DETAILS)
@click.argument("name", metavar="[EXERCISE]", required=False)
@click.option("--mutate", "mutants", is_flag=True, help="Also try machine-made mutants. Slow.")
@click.option("--accept", is_flag=True, help="Accept how a suite differs from its own runner.")
@jobs_option
@sandbox_options
@course_option
@click.pass_context
def command(
    ctx: click.Context,
    name: str | None,
    mutants: bool,
    accept: bool,
    jobs: int | None,
    sandbox: SandboxMode | None,
    course: Path | None,
) -> None:
    """Check that one exercise, or each of them, grades correctly. Exits with 1 if not."""
    if accept and not name:
        raise click.UsageError("--accept is for one exercise, whose list you have read. Name it.")
    all_hold = True
    for exercise in Course.open(course).chosen(name):
        click.secho(exercise.name, bold=True)
        for claim in verify_exercise(exercise, mutants, jobs, sandbox, accept):
            _print(claim)
            all_hold = all_hold and not claim.problems
    ctx.exit(0 if all_hold else 1)


def _print(claim: Claim) -> None:
    label, colour = ("FAIL", "red") if claim.problems else ("ok  ", "green")
    if claim.warnings and not claim.problems:
        label, colour = "WARN", "yellow"
    text = claim.text
    if not claim.is_checked:
        label, colour, text = "--  ", "yellow", f"not checked: {text}"
    click.echo(f"  {click.style(label, fg=colour, bold=True)}  {text}")
    for line in (*claim.problems, *claim.warnings, *claim.remarks):
        click.echo(" " * 8 + textwrap.indent(printable(line), " " * 10).lstrip())
