"""`grader open`: what students may do with an exercise on the site."""

from pathlib import Path
from typing import Any

import click

from grader.base.text import one_line
from grader.classroom.open_command import OpenRequest, open_exercise
from grader.cli.class_flags import class_options
from grader.cli.shared import course_option, warn


@click.command("open")
@click.argument("exercise", metavar="EXERCISE")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The exercise's folder in the term.",
)
@click.option(
    "--state",
    type=click.Choice(["open", "closed", "hidden"]),
    default="open",
    help="closed: students see it, but cannot hand in. Default: open.",
)
@click.option("--attempts-per-day", type=click.IntRange(min=0), metavar="N", help="0: no limit.")
@click.option("--feedback", type=click.Choice(["full", "hints"]), help="For hidden checks.")
@class_options
@course_option
def command(flags: dict[str, Any], **rest: Any) -> None:
    """Open an exercise for hand-in on the site, or close or hide it."""
    *warnings, summary = open_exercise(OpenRequest(rules=flags, **rest))
    for warning in warnings:
        warn(warning)
    click.echo(one_line(summary))
