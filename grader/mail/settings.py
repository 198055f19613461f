"""From the `[mail]` settings and their flags to a sender and a server."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.course.settings import MailSettings, Settings
from grader.mail.message import Mailbox, Sender
from grader.mail.server import Server


def mail_settings(settings: Settings, flags: Mapping[str, Any]) -> MailSettings:
    return replace(settings.mail, **flags)


def read_sender(mail: MailSettings) -> Sender:
    if not mail.sender:
        raise UserError("Say who the mail is from, with --from ADDRESS or `from` under [mail].")
    reply_to = Mailbox.typed(mail.reply_to, "--reply-to") if mail.reply_to else None
    return Sender(Mailbox.typed(mail.sender, "--from"), reply_to)


def read_server(mail: MailSettings) -> Server:
    if not mail.smtp:
        raise UserError("Name the mail server, with --smtp URL or `smtp` under [mail].")
    address = read_sender(mail).mailbox.address
    ca_file = Path(mail.ca_file) if mail.ca_file else None
    return Server.configure(
        mail.smtp, address, mail.user, mail.token_command, ca_file, mail.per_minute
    )
