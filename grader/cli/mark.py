"""`grader mark`: marks and comments, one at a time or from a spreadsheet."""

import re
from pathlib import Path
from typing import Any

import click
from msgspec import UNSET

from grader.classroom.marks.command import MarkRequest, mark
from grader.classroom.marks.giving import Marks
from grader.cli.shared import course_option, typed_points, user_name
from grader.scores.marking import Item
from grader.scores.result import Comment, Points
from grader.text import printable

_DETAILS = """
The start of a criterion's name will do. --line counts as the student's code.html does. After
--confirm, a comment moves with its line. Marks go to each member of a group, and are added to the
checks' points before any percentage is taken.

--alike takes the place of STUDENT. It marks all who now give those wrong answers, or make that
known mistake. The overview's "Same wrong answers" groups students by the wrong answers that no
known mistake explains. One who also fails other checks is in the group too.

The spreadsheet has a row for each hand-in, and may be saved back as CSV or xlsx. Each line of a
Comments cell is one comment: start it with `bet.py:12:`, `line 12:` or `cell 3, line 2:` to put it
on a line, and delete it to remove it. An empty mark changes nothing. Leave Version alone: it tells
what the marker saw, so several people can fill in copies. If two give different marks for one
criterion, the second sheet is refused.
"""

_FILE = click.Path(dir_okay=False, path_type=Path)


def _points(ctx: click.Context, param: Any, values: tuple[str, ...]) -> dict[str, Points]:
    pairs = [value.rpartition("=") for value in values]
    if not all(name for name, _, _ in pairs):
        raise click.BadParameter('write it as CRITERION=POINTS, as in "Clear names=2".')
    return {name: typed_points(points) for name, _, points in pairs}


@click.command(epilog=_DETAILS)
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("student", metavar="[STUDENT]", required=False)
@click.option(
    "--give", multiple=True, callback=_points, metavar="CRITERION=N", help="A mark. Repeatable."
)
@click.option("--comment", metavar="TEXT", help="A comment, which the student's report shows.")
@click.option(
    "--line", metavar="[FILE:]N", help="The line that the comment is on; in a notebook, CELL:N."
)
@click.option("--remove", multiple=True, type=int, metavar="NUMBER", help="A mark or comment.")
@click.option("--confirm", is_flag=True, help="Keep the marks, although the code has changed.")
@click.option(
    "--item",
    type=(str, str, typed_points),
    metavar="CRITERION TEXT N",
    help="Add a rubric item that takes N points from a criterion, or change its value.",
)
@click.option("--apply", multiple=True, metavar="TEXT", help="Apply a rubric item. Repeatable.")
@click.option("--alone", is_flag=True, help="Not for the rest of the student's group.")
@click.option("--alike", metavar="ID", help="For everyone who gives these same wrong answers.")
@click.option("--to", type=_FILE, help="Write a spreadsheet to mark in.")
@click.option("--from", "sheet", type=_FILE, help="Read that spreadsheet back.")
@click.option("--release/--withhold", default=None, help="Whether students see marks unmailed.")
@click.option("--save", metavar="TEXT", help="Keep a comment, for markers on the site to reuse.")
@click.option("--forget", metavar="TEXT", help="Stop offering that comment.")
@course_option
def command(
    out: Path,
    give: dict[str, Points],
    comment: str | None,
    line: str | None,
    remove: tuple[int, ...],
    confirm: bool,
    item: tuple[str, str, Points] | None,
    apply: tuple[str, ...],
    course: Path | None,
    **flags: Any,
) -> None:
    """Mark what tests cannot see. With only STUDENT, list their marks and comments."""
    place = re.fullmatch(r"(?:(.+?):)??(?:([0-9]{1,7}):)?([0-9]{1,7})", line or "")
    if line is not None and not (place and comment):
        raise click.UsageError("Write --line 12 or --line bet.py:12, and give a --comment.")
    file, number = (place[1], int(place[3])) if place else (None, None)
    cell = int(place[2]) if place and place[2] else UNSET
    comments = () if comment is None else (Comment(comment, file, number, cell=cell),)
    flags |= {
        "item": item and Item(0, item[0], item[1], abs(item[2])),
        "applies": dict.fromkeys(apply, True),
    }
    request = MarkRequest(**flags, marks=Marks(give, comments, remove, confirm), author=user_name())
    for text in mark(out, request):
        click.echo(printable(text))
