"""`grader link`: a link that signs someone in to the site."""

from pathlib import Path

import click

from grader.classroom.sign_in import link_for
from grader.cli.shared import course_option


@click.command()
@click.argument("term", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("address", metavar="[ADDRESS]", required=False)
@course_option
def command(term: Path, address: str | None, course: Path | None) -> None:
    """Print a link that signs in once, within an hour. Without ADDRESS, it is an instructor's."""
    click.echo(link_for(term, course and course.resolve(), address))
