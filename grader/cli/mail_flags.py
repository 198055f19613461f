"""The flags for the mail server, which `mail` and `robot` share."""

import functools
from typing import Any

import click

from grader.cli.shared import Command
from grader.course.settings import MailSettings
from grader.mail.server import PASSWORD_VARIABLE


def mail_options(command: Command) -> Command:
    """Add the flags of `[mail]`, and pass on those that were given as `mail_flags`."""

    @click.option(
        "--smtp", metavar="URL", help="smtp://[USER@]HOST[:PORT], smtps:// or smtp+plain://."
    )
    @click.option("--from", "sender", metavar="ADDRESS", help="Who the mail is from.")
    @click.option("--reply-to", metavar="ADDRESS", help="Where students' answers go.")
    @click.option("--user", help=f"Log in, with the password in {PASSWORD_VARIABLE} or typed.")
    @click.option("--token-command", metavar="COMMAND", help="Prints a token to log in with.")
    @click.option("--ca-file", metavar="FILE", help="Also trust this certificate authority.")
    @click.option(
        "--per-minute",
        type=click.FloatRange(min=0, min_open=True),
        metavar="N",
        help="The most messages a minute. Default: 30 for Microsoft 365, else 120.",
    )
    @functools.wraps(command)
    def wrapper(**rest: Any) -> Any:
        flags = {name: rest.pop(name) for name in MailSettings.__struct_fields__}
        given = {name: value for name, value in flags.items() if value is not None}
        return command(mail_flags=given, **rest)

    return wrapper
