"""`grader term`."""

from pathlib import Path

import click

from grader.classroom.gradebook.several import PAGE, publish_term
from grader.cli.shared import course_option
from grader.text import one_line, plural

_DETAILS = """
The page is TERM/term.html. A student is falling behind if two of their last three exercises are
missing or under half, or their total is under half.
"""


@click.command(epilog=_DETAILS)
@click.argument("term", type=click.Path(path_type=Path))
@course_option
def command(term: Path, course: Path | None) -> None:
    """Write the page that shows each student across the exercises, and bring reports up to date.

    TERM is a folder with one OUT for each exercise.
    """
    book = publish_term(term, course)
    sizes = f"{plural(len(book.columns), 'exercise')}, {plural(len(book.lines), 'student')}."
    click.echo(one_line(f"{sizes} {book.rule}"))
    if behind := [line for line in book.lines if line.behind]:
        click.secho("\nFalling behind:", bold=True)
    for line in behind:
        click.echo(f"  {one_line(f'{line.student.label}: {line.behind}')}")
    click.echo(f"\nTerm page: {term / PAGE}")
