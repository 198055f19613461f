"""`grader answer`: students' requests for a regrade."""

from pathlib import Path

import click

from grader.cli.shared import course_option, user_name
from grader.service.mail_commands import answer_request
from grader.text import printable


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("number", metavar="[NUMBER]", type=int, required=False)
@click.argument("text", metavar="[TEXT]", default="")
@course_option
def command(out: Path, number: int | None, text: str, course: Path | None) -> None:
    """Answer a regrade request from the site, and list those that wait."""
    for line in answer_request(out, course, number, text, user_name()):
        click.echo(printable(line))
