"""`grader copy`."""

from pathlib import Path

import click

from grader.author.copying import copy_exercise
from grader.cli.shared import course_option
from grader.practice.command import own_command, quoted
from grader.text import one_line


@click.command()
@click.argument("name", metavar="EXERCISE")
@course_option
def command(name: str, course: Path | None) -> None:
    """Copy a bundled exercise, with its datasets, into the course that --course names.

    The course is made if it does not exist. Nothing is overwritten.
    """
    if course is None:
        raise click.UsageError("Say where the copy belongs, with --course DIR.")
    for exercise in copy_exercise(name, course):
        why = "" if exercise.name == name else f", since {name} hands out some of its code"
        click.echo(one_line(f"Made {course / 'solutions' / exercise.name}{why}."))
    click.echo("\nAfter each change:\n")
    for step in ("build", "verify"):
        click.echo(f"  {own_command()} {step} {name} --course {one_line(quoted(course))}")
