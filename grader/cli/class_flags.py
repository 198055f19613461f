"""The flags for a class's rules, which `batch` and `robot` share."""

import functools
from typing import Any

import click

from grader.cli.shared import Command


def class_options(command: Command) -> Command:
    """Add the flags for the roster, the groups and the due date, and pass them on as `flags`."""

    @click.option(
        "--roster",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, resolve_path=True),
        help="The class list: an LMS export, CSV or xlsx. Repeat it to join several.",
    )
    @click.option("--due", metavar="TIME", help='Such as "2026-10-02 23:59", or "none".')
    @click.option("--opens", metavar="TIME", help='When the site shows it, or "none".')
    @click.option("--closes", metavar="TIME", help='When hand-ins end, late ones too, or "none".')
    @click.option("--counts", type=click.Choice(["latest", "best"]), help="Which attempt counts.")
    @click.option("--timezone", metavar="ZONE", help="Such as America/Los_Angeles.")
    @click.option("--groups", metavar="FILE", help='A table of who hands in together, or "none".')
    @click.option("--same-term", is_flag=True, help="What looks like a new term's class is not.")
    @functools.wraps(command)
    def wrapper(
        roster: tuple[str, ...],
        groups: str | None,
        **rest: Any,
    ) -> Any:
        flags = {name: rest.pop(name) for name in ("due", "opens", "closes", "counts", "timezone")}
        flags |= {
            name: ""
            for name in ("due", "opens", "closes")
            if (flags[name] or "").strip().lower() == "none"
        }
        if groups and groups.lower() == "none":
            groups = ""
        elif groups:
            file = click.Path(exists=True, dir_okay=False, resolve_path=True)
            groups = str(file.convert(groups, None, None))
        flags |= {"rosters": roster or None, "groups": groups}
        return command(flags=flags, **rest)

    return wrapper
