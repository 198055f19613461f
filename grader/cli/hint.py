"""`grader hint`."""

from pathlib import Path

import click

from grader.cli.check import hint_command, path_argument
from grader.cli.shared import course_option
from grader.practice.checker import checking
from grader.practice.folder import StudentFolder
from grader.practice.screen import offer_of_help, print_next, print_progress

_DETAILS = """
For an error in the use of Python, the search comes at once. It uses only the public checks.

The file .grader-hints.json in your folder counts the hints that you have seen. If it is damaged,
the hints start again. If it cannot be written, they all come at once.
"""


@click.command(epilog=_DETAILS)
@path_argument
@course_option
def command(path: Path, course: Path | None) -> None:
    """Show the next hint for the first failing check. The last searches for the wrong line."""
    with checking(StudentFolder.find(path, course)) as checker:
        practice, help = checker.with_help(checker.check(), ask=True)
    if practice.passed:
        click.echo("There is nothing to hint at.")
        print_progress(practice)
        return
    print_next(practice, help)
    if not practice.next:
        click.echo("\nFix this first. Hints begin once the checks can run.")
    elif offer := offer_of_help(practice, help):
        wanted = offer.replace("a hint", "a more specific hint")
        click.echo(f"\nFor {wanted}, ask again: {hint_command(path, course)}")
    else:
        click.echo("\nThat was the last hint. Compare your code with the handout, README.md.")
