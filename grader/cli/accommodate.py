"""`grader accommodate`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from grader.classroom.accommodations import AccommodationRequest, accommodate, listing
from grader.classroom.changes import Asker
from grader.classroom.rules.changing import change_rules
from grader.classroom.rules.in_force import RulesRequest
from grader.classroom.terms import holds_grades, is_out, open_term
from grader.cli.asking import asks_first, print_account
from grader.cli.shared import course_option
from grader.text import one_line

_DETAILS = """
--days moves each of the student's due dates, on top of any extension, and cancels Canvas's late
marker. A new accommodation replaces the student's last one, and --end takes it back for past
exercises too. If the term has no class yet, give --roster.
"""

_DAYS = click.IntRange(0, 999)


@click.command(epilog=_DETAILS)
@click.argument("term", type=click.Path(file_okay=False, path_type=Path))
@click.argument("student", metavar="[STUDENT]", required=False)
@click.option("--days", type=_DAYS, default=0, help="More days for every exercise.")
@click.option("--slip-days", type=_DAYS, default=0, help="More slip days for the term.")
@click.option(
    "--from",
    "start",
    type=click.DateTime(["%Y-%m-%d"]),
    help="--days is only for exercises that are due on this day or later.",
)
@click.option("--reason", default="", help="Why. Only staff see it.")
@click.option("--end", is_flag=True, help="Take the accommodation back, for all exercises.")
@click.option(
    "--roster",
    "rosters",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    help="The class list, if course.toml has none.",
)
@course_option
@asks_first
def command(
    term: Path,
    start: datetime | None,
    reason: str,
    rosters: tuple[str, ...],
    course: Path | None,
    asker: Asker,
    **flags: Any,
) -> None:
    """Give a student extra time for the whole term. With nothing to give, list who has some.

    TERM is the folder that holds, or will hold, one OUT for each exercise.
    """
    request = AccommodationRequest(
        **flags, start=start.date() if start else None, reason=one_line(reason), author=asker.name
    )
    if not (request.is_change or holds_grades(term) or is_out(term)):
        return click.echo("No accommodations.")
    with open_term(term) as opened:
        if request.is_change:
            rules = RulesRequest(course=course, flags={"rosters": rosters or None})
            print_account(change_rules(opened, rules, asker))
            for change in accommodate(opened, request):
                click.echo(str(change))
        click.echo("\n".join(listing(opened)))
