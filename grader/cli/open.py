"""`grader open`: what students may do with an exercise on the site."""

from pathlib import Path
from typing import Any

import click

from grader.classroom.changes import Asker
from grader.classroom.opening import OpenRequest
from grader.cli.asking import asks_first, print_account, print_changes
from grader.cli.batch import grading_bar
from grader.cli.class_flags import class_options
from grader.cli.shared import course_option
from grader.service.commands import open_for_students
from grader.text import one_line

_DETAILS = """
OUT is made if need be. Without --attempts-per-day or --feedback, each stays as it was. At first,
the limit is the one under [robot] in course.toml. While students can see the exercise, a `grader
batch` keeps `hints`.
"""


@click.command("open", epilog=_DETAILS)
@click.argument("exercise", metavar="EXERCISE")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The exercise's folder in the term.",
)
@click.option(
    "--state",
    type=click.Choice(["open", "closed", "hidden", "removed"]),
    default="open",
    help="closed: students see it, but cannot hand in. removed: it leaves the term. Default: open.",
)
@click.option("--attempts-per-day", type=click.IntRange(min=0), metavar="N", help="0: no limit.")
@click.option(
    "--feedback",
    type=click.Choice(["later", "full", "hints"]),
    help="When hidden checks show their answers: after the close (default), at once, or never.",
)
@class_options
@course_option
@asks_first
def command(asker: Asker, **flags: Any) -> None:
    """Open an exercise for hand-in on the site, or close, hide or remove it."""
    done = open_for_students(OpenRequest(**flags), asker, grading_bar)
    print_account(done.account)
    print_changes(done.changes)
    click.echo(one_line(done.account.what))
