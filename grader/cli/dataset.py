"""`grader dataset`."""

from pathlib import Path

import click

from grader.base.files import write_file
from grader.cli.shared import course_option, print_utf8
from grader.course.course import Course
from grader.text import plural


@click.command()
@click.argument("name", required=False)
@click.option("--count", "-n", type=click.IntRange(min=1), help="Print only this many lines.")
@click.option("--category", help="Print only lines of this category, by name or number.")
@click.option(
    "--to",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a UTF-8 file instead. PowerShell's > would change the encoding.",
)
@course_option
def command(
    name: str | None, count: int | None, category: str | None, to: Path | None, course: Path | None
) -> None:
    """Print a dataset, by default the course's only one."""
    lines = Course.open(course).dataset_lines(name, count, category)
    text = "\n".join([*lines, ""])
    if to:
        write_file(to, text)
    else:
        print_utf8(text)
    if count and len(lines) < count:
        click.echo(f"The dataset has only {plural(len(lines), 'such line')}.", err=True)
