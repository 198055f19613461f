"""`grader mistake`."""

from pathlib import Path

import click

from grader.classroom.marks.known_mistake import add_mistake
from grader.cli.shared import course_option
from grader.text import one_line

_DETAILS = """
The mistake's example is the best member's code, without comments or docstrings. The exercise is
then built again.
"""


@click.command(epilog=_DETAILS)
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("name")
@click.option("--alike", required=True, metavar="ID", help="The group's id, from the overview.")
@click.option("--explanation", default="", help="For reports. Default: your comment to the group.")
@course_option
def command(out: Path, name: str, alike: str, explanation: str, course: Path | None) -> None:
    """Turn a group's same wrong answers into a known mistake, called NAME."""
    folder = add_mistake(out, alike, name, one_line(explanation), course)
    click.echo(f"{name} is a known mistake now. Reports name it from the next `grader batch` on.")
    click.echo(one_line(f"{folder} holds one student's code, without comments, as its example."))
