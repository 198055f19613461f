"""`grader accommodate`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from grader.base.text import one_line
from grader.cli.shared import course_option, user_name
from grader.term.accommodations import AccommodationRequest, accommodate, listing

_DAYS = click.IntRange(0, 999)


@click.command()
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
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The class list, if course.toml has none.",
)
@course_option
def command(term: Path, start: datetime | None, reason: str, **flags: Any) -> None:
    """Give a student extra time for the whole term. With nothing to give, list who has some.

    TERM is the folder that holds, or will hold, one OUT for each exercise.
    """
    request = AccommodationRequest(
        **flags, start=start.date() if start else None, reason=one_line(reason), author=user_name()
    )
    click.echo("\n".join([*accommodate(term, request), *listing(term)]))
