"""`grader hint`."""

from pathlib import Path

import click

from grader.cli.check import hint_command, path_argument
from grader.cli.shared import course_option
from grader.practice.checker import checking
from grader.practice.folder import StudentFolder
from grader.practice.hints import ask_for_hint
from grader.practice.screen import print_next, print_progress


@click.command()
@path_argument
@course_option
def command(path: Path, course: Path | None) -> None:
    """Show the next hint for the first failing check. Each one is more specific."""
    student_folder = StudentFolder.find(path, course)
    with checking(student_folder) as checker:
        practice = checker.check()
    if practice.passed:
        click.echo("There is nothing to hint at.")
        print_progress(practice)
        return
    check = practice.next
    hints = ask_for_hint(student_folder.folder, practice.result.exercise, check) if check else ()
    print_next(practice, hints)
    if not check:
        click.echo("\nMend this first. Hints begin once the checks can run.")
    elif hints != check.hints:
        click.echo(f"\nFor a more specific hint, ask again: {hint_command(path, course)}")
    else:
        last = "That was the last hint." if hints else "This check has no hints."
        click.echo(f"\n{last} Compare your code with the handout, README.md.")
