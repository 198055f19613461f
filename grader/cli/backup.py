"""`grader backup`."""

from pathlib import Path

import click

from grader.classroom.copies import copy_term
from grader.cli.shared import course_option
from grader.text import one_line


@click.command()
@click.argument("term", type=click.Path(path_type=Path))
@click.option("--to", required=True, type=click.Path(path_type=Path), help="A new folder.")
@course_option
def command(term: Path, to: Path, course: Path | None) -> None:
    """Copy a whole term, or a lone OUT. The site and the robot can go on running."""
    for line in copy_term(term, to):
        click.echo(one_line(line))
