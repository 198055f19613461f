"""`grader solutions`."""

from pathlib import Path

import click

from grader.classroom.solutions.adding import MOST, add_solutions
from grader.cli.shared import course_option
from grader.text import one_line, plural

_DETAILS = """
Up to 30 counting attempts that passed every check go into correct/class-HASH/, the most different
first. Tests, comments, docstrings and names like __author__ are removed. A program that then loses
points, or holds a student's name, id or address, is left out. Only the search for the line and
`grader verify` use them.
"""


@click.command(epilog=_DETAILS)
@click.argument("out", type=click.Path(path_type=Path))
@course_option
def command(out: Path, course: Path | None) -> None:
    """Add a class's right work to the correct solutions, without names or comments.

    The search for the line borrows statements from them. They earn and cost nobody points.
    """
    added = add_solutions(out, course)
    right, total = plural(added.right, "right program"), added.before + added.new
    click.echo(one_line(f"Added {added.new} of {right} to {added.folder}."))
    for reason, ids in added.left_out.items():
        click.echo(one_line(f"Left out, since {reason}: {', '.join(ids)}."))
    click.echo(f"It holds {total} from classes, and takes {MOST} at most.")
    if added.new:
        click.echo(
            "They help with work that is graded from now on. Restart a running site or robot."
        )
