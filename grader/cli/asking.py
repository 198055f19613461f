"""Asking before a change that would move or lose somebody's work, and telling what was changed."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import click

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker, NotMade
from grader.classroom.publishing import ScoreChange
from grader.cli.shared import Command, user_name
from grader.text import one_line, plural, printable


def asks_first(command: Command) -> Command:
    """Add --yes, and pass on an `asker`."""

    @click.option("--yes", is_flag=True, help="Go on, even if that moves or loses somebody's work.")
    @functools.wraps(command)
    def wrapper(yes: bool, **rest: Any) -> Any:
        try:
            return command(asker=Asker(user_name(), yes), **rest)
        except NotMade as question:
            if not (sys.stdin and sys.stdin.isatty()):
                raise UserError(
                    f"{question}\nIf so, run it again with --yes. If not, correct the files."
                ) from None
            click.echo(printable(str(question)))
            click.confirm("Go on?", abort=True)
        return command(asker=Asker(user_name(), True), **rest)

    return wrapper


def print_account(account: Account) -> None:
    for line in account.summary():
        click.echo(line)
    for word, lines in (("Note", account.notes), ("Warning", account.warnings)):
        for line in lines:
            click.echo(one_line(f"{word}: {line}"))


def print_changes(changes: Sequence[ScoreChange], out: str = "") -> None:
    """Those of the OUT called `out` are shown without its name."""
    if changes:
        click.echo(f"\n{plural(len(changes), 'score')} changed:")
    for change in changes:
        click.echo(f"  {str(change).removeprefix(f'{out}: ')}")
