"""`grader restore`."""

from pathlib import Path

import click

from grader.classroom.changes import Asker
from grader.classroom.copies import restore
from grader.cli.asking import asks_first
from grader.cli.shared import course_option
from grader.text import one_line

_DETAILS = """
Stop the site and the robot first. The record that is replaced is kept. The file term.ledger has
every hand-in and email, and those come back from it. Changes by staff since the backup have to be
made again.

The term keeps up to four backups of its own, term.backup*.sqlite3: the last two, and ones from
about an hour and a day before. They are renewed after each command, and every ten minutes by the
site and the robot. Each is checked first.
"""


@click.command(epilog=_DETAILS)
@click.argument("term", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--from",
    "copy",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A copy that `grader backup` made. Default: the term's own last backup.",
)
@course_option
@asks_first
def command(term: Path, copy: Path | None, course: Path | None, asker: Asker) -> None:
    """Go back to a backup. Later hand-ins are recovered, and no email is sent twice."""
    for line in restore(term, copy, asker):
        click.echo(one_line(line))
