"""Mailing a class its reports: as a preview, as files, as one sample, or to everyone once."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.base.errors import GraderError, UserError
from grader.base.files import write_file
from grader.base.signals import stop_on_signal
from grader.classroom.allowances import open_settled
from grader.classroom.origins import course_of
from grader.course.settings import MailSettings
from grader.lms.roster.roster import Roster
from grader.mail.mailer import Mailer
from grader.mail.message import Mailbox, Sender, encode
from grader.mail.plan import Choices, Plan, PlannedEmail, make_plan
from grader.mail.reports import recognise_old_reports, templates_folder
from grader.mail.server import Server
from grader.mail.settings import mail_settings, read_sender, read_server
from grader.mail.smtp import Blocked, Connection, NotSent, Unavailable, Unknown
from grader.record.locks import sole_owner
from grader.record.mail_log import MailLog

ProgressBar = Callable[[], AbstractContextManager[Callable[[int, int], None]]]
OnRetry = Callable[[PlannedEmail, NotSent], None]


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
    stop: threading.Event | None = None  # by default, Ctrl-C stops the sending


@dataclass
class MailResult:
    plan: Plan
    has_sender: bool
    sent: list[PlannedEmail] = field(default_factory=list)
    failed: list[PlannedEmail] = field(default_factory=list)
    unsent: list[PlannedEmail] = field(default_factory=list)  # the run stopped before their turn
    stopped_by: str = ""


def mail_class(request: MailRequest, progress_bar: ProgressBar, on_retry: OnRetry) -> MailResult:
    if request.choices.unknown and request.mark_arrived:
        raise UserError("Choose either --resend-unknown or --mark-arrived, with --only for some.")
    with open_settled(request.out) as record, ExitStack() as stack:
        course = request.course or course_of(record)
        settings = mail_settings(course, request.flags)
        server = read_server(settings) if request.send or request.sample else None
        if (request.send and not request.sample) or request.mark_arrived:
            stack.enter_context(sole_owner(request.out, "mailing"))
        recognise_old_reports(record, templates_folder(course))
        log, roster = MailLog(record), Roster(record.students())
        chosen = {roster.require(key).id for key in request.only}
        results = ((s, r) for s, r in record.results() if not chosen or s.id in chosen)
        plan = make_plan(results, log, templates_folder(course), request.choices)
        done = MailResult(plan, has_sender=bool(settings.sender))
        if server and request.sample:
            to = Mailbox.typed(request.sample, "--sample")
            done.sent = _send_sample(plan, server, read_sender(settings), to)
            return done
        while request.mark_arrived and plan.unknown:
            plan.sent.append(item := plan.unknown.pop())
            log.mark(item.number or 0, "sent", "confirmed by the instructor")
        if request.eml:
            _write_files(plan, request.eml, settings)
        if server:
            connection = stack.enter_context(closing(Connection(server)))
            mailer = Mailer(connection, read_sender(settings), log)
            _send(
                done,
                mailer,
                request.stop or stack.enter_context(stop_on_signal()),
                progress_bar,
                on_retry,
            )
        return done


def _send(
    done: MailResult,
    mailer: Mailer,
    stop: threading.Event,
    progress_bar: ProgressBar,
    on_retry: OnRetry,
) -> None:
    due = done.plan.due
    left = {item.student.id: item for item in due}
    with progress_bar() as progress:
        progress(0, len(due))
        for item, error in mailer.send_all(due, stop, on_retry):
            if isinstance(error, Blocked | Unavailable):
                done.stopped_by = str(error)
                continue
            del left[item.student.id]
            if error is None:
                done.sent.append(item)
            else:
                group = done.plan.unknown if isinstance(error, Unknown) else done.failed
                group.append(PlannedEmail(item.student, str(error), item.email))
            progress(len(due) - len(left), len(due))
    done.unsent = list(left.values())


def _send_sample(plan: Plan, server: Server, sender: Sender, to: Mailbox) -> list[PlannedEmail]:
    """Send the first report to `to`. Return what was sent, which is nothing if there is none."""
    item = next(iter(plan.due + plan.sent + plan.unknown), None)
    if item is None or item.email is None:
        return []
    message = encode(replace(item.email, to=to, subject=f"[Sample] {item.email.subject}"), sender)
    with closing(Connection(server)) as connection:
        try:
            connection.send(sender.mailbox.address, to.address, message, lambda: None)
        except NotSent as error:
            raise GraderError(f"The sample was not sent: {error}.") from error
    return [item]


def _write_files(plan: Plan, folder: Path, settings: MailSettings) -> None:
    sender = read_sender(replace(settings, sender=settings.sender or "instructor@example.invalid"))
    for item in plan.due:
        assert item.email
        # With this header, Outlook opens the file as a draft that is ready to send.
        message = b"X-Unsent: 1\r\n" + encode(item.email, sender)
        write_file(folder / f"{item.student.id}.eml", message)
