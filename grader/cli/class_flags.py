"""The flags for a class's rules, which `batch` and `robot` share."""

import functools
from typing import Any

import click

from grader.cli.shared import Command


def class_options(command: Command) -> Command:
    """Add the flags for the roster and the due date, and pass them on as `flags`."""

    @click.option(
        "--roster",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, resolve_path=True),
        help="The class list: an LMS export, CSV or xlsx. Repeat it to join several.",
    )
    @click.option("--due", metavar="TIME", help='Such as "2026-10-02 23:59", or "none".')
    @click.option("--timezone", metavar="ZONE", help="Such as America/Los_Angeles.")
    @functools.wraps(command)
    def wrapper(roster: tuple[str, ...], due: str | None, timezone: str | None, **rest: Any) -> Any:
        due = "" if due and due.strip().lower() == "none" else due
        return command(flags={"rosters": roster or None, "due": due, "timezone": timezone}, **rest)

    return wrapper
