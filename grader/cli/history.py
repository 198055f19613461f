"""`grader history`: who changed what in a term, and taking a change back."""

from pathlib import Path

import click

from grader.classroom.changes import Asker
from grader.classroom.history import listing
from grader.classroom.terms import open_used
from grader.cli.asking import asks_first, print_account, print_changes
from grader.cli.batch import grading_bar
from grader.cli.shared import course_option
from grader.service.commands import take_back
from grader.text import one_line

_DETAILS = """
--undo takes back a class list, download, match, table of groups, rule or removal, and leaves what
has been changed since. Adjustments have their own: `grader adjust --undo`.
"""


@click.command(epilog=_DETAILS)
@click.argument("term", type=click.Path(path_type=Path))
@click.option("--undo", type=int, metavar="NUMBER", help="Take back a listed change.")
@course_option
@asks_first
def command(term: Path, undo: int | None, course: Path | None, asker: Asker) -> None:
    """List the latest changes to a term, or to the term of an OUT."""
    if undo is None:
        with open_used(term) as opened:
            return click.echo("\n".join(listing(opened)))
    done = take_back(term, undo, asker, grading_bar)
    click.echo(one_line(done.account.what))
    print_account(done.account)
    print_changes(done.changes)
