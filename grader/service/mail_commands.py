"""Commands that send mail: `grader mail`, and `grader answer`."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from grader.base.errors import UserError
from grader.base.signals import stop_on_signal
from grader.classroom import regrades
from grader.classroom.mailing import mark_arrived, plan_mail, send_sample, write_files
from grader.classroom.rules.changing import follow_edits
from grader.classroom.rules.sources import settings_of
from grader.classroom.terms import open_out
from grader.course.settings import MailSettings
from grader.mail.plan import Choices, Plan, PlannedEmail
from grader.mail.settings import mail_settings, read_sender, read_server
from grader.mail.smtp import Connection, NotSent
from grader.record.locks import sole_owner
from grader.record.record import Record
from grader.service.commands import ProgressBar
from grader.service.outbox import Outbox, Sending


@dataclass(frozen=True, kw_only=True)
class MailRequest:
    out: Path
    course: Path | None
    flags: Mapping[str, Any]  # fields of `MailSettings`
    only: tuple[str, ...]  # students; empty for everyone
    choices: Choices
    send: bool
    sample: str | None  # send one report to this address, and nothing else
    eml: Path | None  # write the emails into this folder
    mark_arrived: bool


def mail_class(
    request: MailRequest, bar: ProgressBar, on_retry: Callable[[PlannedEmail, NotSent], None]
) -> tuple[Sending, MailSettings]:
    if request.choices.unknown and request.mark_arrived:
        raise UserError("Choose either --resend-unknown or --mark-arrived, with --only for some.")
    with open_out(request.out) as record:
        follow_edits(record.term, request.course)
        record.forget()
        settings = mail_settings(settings_of(record.term, request.course), request.flags)
        plan = partial(_plan, record, request, settings)
        if request.sample:
            done = Sending(plan_mail(record, request.choices, request.only, request.course))
            done.sent = send_sample(done.plan, settings, request.sample)
        elif request.send:
            with stop_on_signal() as stop:
                outbox = _outbox(record, settings, stop, stored=False)
                done = outbox.send_reports(record, plan)
                done.on_retry, total = on_retry, len(done.plan.due)
                with bar() as progress:
                    outbox.run(lambda: not progress(total - len(done.unsent), total))
        elif request.mark_arrived:
            with sole_owner(record.out, "mailing"):
                done = Sending(plan())
        else:
            done = Sending(plan())
        return done, settings


def answer_request(
    out: Path, course: Path | None, number: int | None, text: str, author: str
) -> list[str]:
    """Return the requests that wait. With no mail server here, the site tells the student."""
    with open_out(out) as record:
        lines = []
        if number is not None:
            regrades.answer(record, number, text, author)
            if (settings := settings_of(record.term, course).mail).smtp:
                try:
                    _outbox(record, settings, threading.Event(), stored=True).run(lambda: True)
                except UserError as error:
                    lines.append(f"The site will tell the student. {error}")
        return lines + regrades.waiting(record)


def _plan(record: Record, request: MailRequest, settings: MailSettings) -> Plan:
    plan = plan_mail(record, request.choices, request.only, request.course)
    if request.mark_arrived:
        mark_arrived(record, plan)
    if request.eml:
        write_files(plan, request.eml, settings)
    return plan


def _outbox(record: Record, settings: MailSettings, stop: threading.Event, stored: bool) -> Outbox:
    connection, sender = Connection(read_server(settings)), read_sender(settings)
    return Outbox(record.term, connection, sender, stop, [record.id] if stored else [])
