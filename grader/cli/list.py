"""`grader list`."""

from pathlib import Path

import click

from grader.cli.shared import course_option
from grader.course.course import Course


@click.command()
@course_option
def command(course: Path | None) -> None:
    """Show the exercises, in order, with their points."""
    exercises = Course.open(course).exercises()
    width = max((len(exercise.name) for exercise in exercises), default=0)
    for exercise in exercises:
        points = f"{exercise.max_points:>4} points"
        click.echo(f"{exercise.name:{width}} {points}  {exercise.manifest.title}")
    if not exercises:
        click.echo("The course has no exercises yet. Make one with `grader new`.")
