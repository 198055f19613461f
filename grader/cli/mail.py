"""`grader mail`: preview the reports, or send each of them once."""

import functools
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from grader.cli.shared import Command, course_option, progress_bar
from grader.deliver.mail.courier import Courier
from grader.deliver.mail.letters import templates_folder
from grader.deliver.mail.message import Mailbox, Sender, encode
from grader.deliver.mail.plan import Choices, Item, Plan, make_plan
from grader.deliver.mail.server import PASSWORD_VARIABLE, Server
from grader.deliver.mail.smtp import Blocked, Connection, NotSent, Unavailable, Unknown
from grader.errors import GraderError, UserError
from grader.lms.roster import Roster
from grader.record import Record, sole_owner
from grader.record.ledger import Ledger
from grader.settings import MailSettings, load_settings
from grader.storage import write_file
from grader.text import one_line, plural

_ABOUT_UNKNOWN = "Look in your Sent folder or ask. Then use --resend-unknown or --mark-arrived."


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


def mail_settings(course: Path | None, flags: dict[str, Any]) -> MailSettings:
    return replace(load_settings(course).mail, **flags)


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


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks to stop at a safe point. A second one ends the process."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # the interrupted code may hold stop's lock

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--send", is_flag=True, help="Send the reports that have not gone yet.")
@click.option("--eml", type=click.Path(file_okay=False, path_type=Path), help="Write them here.")
@click.option("--sample", metavar="ADDRESS", help="Send one report to this address and no other.")
@click.option("--only", metavar="STUDENT", multiple=True, help="Only this student. Repeatable.")
@click.option("--missing", is_flag=True, help="Also mail those who handed in nothing.")
@click.option("--flagged", is_flag=True, help="Also mail those who need your attention.")
@click.option("--resend-unknown", is_flag=True, help="Send again what may not have arrived.")
@click.option("--mark-arrived", is_flag=True, help="Record that the unknown ones did arrive.")
@mail_options
@course_option
def command(
    out: Path,
    send: bool,
    eml: Path | None,
    sample: str | None,
    only: tuple[str, ...],
    missing: bool,
    flagged: bool,
    resend_unknown: bool,
    mark_arrived: bool,
    mail_flags: dict[str, Any],
    course: Path | None,
) -> None:
    """Preview the mail for the class in OUT. With --send, send each report once."""
    if resend_unknown and mark_arrived:
        raise UserError("Choose either --resend-unknown or --mark-arrived, with --only for some.")
    with Record.open(out) as record, ExitStack() as stack:
        if graded_with := record.fact("course", str, ""):
            course = course or Path(graded_with)
        mail = mail_settings(course, mail_flags)
        server = read_server(mail) if send or sample else None
        if (send and not sample) or mark_arrived:
            stack.enter_context(sole_owner(out, "mailing"))
        ledger, roster = Ledger(record), Roster(record.students())
        chosen = {roster.require(key).id for key in only}
        results = ((s, r) for s, r in record.results() if not only or s.id in chosen)
        choices = Choices(missing, flagged, resend_unknown)
        plan = make_plan(results, ledger, templates_folder(course), choices)
        if server and sample:
            return _send_sample(plan, server, read_sender(mail), Mailbox.typed(sample, "--sample"))
        while mark_arrived and plan.unknown:
            plan.sent.append(item := plan.unknown.pop())
            ledger.mark(item.number or 0, "sent", "confirmed by the instructor")
        if eml:
            _write_files(plan, eml, mail)
        if server:
            connection = stack.enter_context(closing(Connection(server)))
            went_well = _send(plan, Courier(connection, read_sender(mail), ledger))
        else:
            went_well = True
            _show("Would send", plan.due, with_subject=True)
            _show_rest(plan)
            click.echo("Nothing was sent. Add --send to send, or --sample ADDRESS to see one.")
    click.get_current_context().exit(0 if went_well and not plan.held + plan.unknown else 1)


def _send(plan: Plan, courier: Courier) -> bool:
    sent: list[Item] = []
    failed: list[Item] = []
    left, why = {item.student.id: item for item in plan.due}, ""
    with stop_on_signal() as stop, progress_bar("Sending") as progress:
        progress(0, len(plan.due))
        for item, error in courier.deliver_all(plan.due, stop, _tell_retry):
            if isinstance(error, Blocked | Unavailable):
                why = f": {error}"
                continue
            del left[item.student.id]
            if error is None:
                sent.append(item)
            else:
                group = plan.unknown if isinstance(error, Unknown) else failed
                group.append(Item(item.student, str(error), item.letter))
            progress(len(plan.due) - len(left), len(plan.due))
    _show("Sent", sent, with_subject=True)
    _show("Failed, and tried again on the next run", failed)
    _show("Not sent yet", list(left.values()))
    _show_rest(plan)
    if left:
        click.echo(f"Stopped{why}. Run the same command again to send the rest.")
    elif not plan.due:
        click.echo("There was nothing new to send.")
    return not (failed or left)


def _tell_retry(item: Item, error: NotSent) -> None:
    # Only through sys.stderr does the line go above the progress bar.
    click.echo(one_line(f"Trying {item.student.id} again shortly: {error}."), file=sys.stderr)


def _send_sample(plan: Plan, server: Server, sender: Sender, to: Mailbox) -> None:
    item = next(iter(plan.due + plan.sent + plan.unknown), None)
    if item is None or item.letter is None:
        _show_rest(plan)
        raise UserError("There is no report to send as a sample.")
    letter = replace(item.letter, to=to, subject=f"[Sample] {item.letter.subject}")
    with closing(Connection(server)) as connection:
        try:
            connection.send(
                sender.mailbox.address, to.address, encode(letter, sender), lambda: None
            )
        except NotSent as error:
            raise GraderError(f"The sample was not sent: {error}.") from error
    click.echo(f"Sent the report of {one_line(item.student.label)} to {to.address} alone.")


def _write_files(plan: Plan, folder: Path, mail: MailSettings) -> None:
    sender = read_sender(replace(mail, sender=mail.sender or "instructor@example.invalid"))
    for item in plan.due:
        assert item.letter
        # With this header, Outlook opens the file as a draft that is ready to send.
        message = b"X-Unsent: 1\r\n" + encode(item.letter, sender)
        write_file(folder / f"{item.student.id}.eml", message)
    advice = "" if mail.sender else " Give --from to put your address in them."
    click.echo(f"Wrote {plural(len(plan.due), 'message')} to {folder}.{advice}")


def _show_rest(plan: Plan) -> None:
    if plan.sent:
        click.echo(f"Already sent, and unchanged: {plural(len(plan.sent), 'report')}.")
    _show("Held back", plan.held + plan.missing)
    _show("Unknown, and not sent again", plan.unknown)
    if plan.unknown:
        click.echo(f"  {_ABOUT_UNKNOWN}")


def _show(title: str, items: list[Item], with_subject: bool = False) -> None:
    if items:
        click.secho(f"{title} ({len(items)}):", bold=True)
    for item in items:
        name = one_line(f"{item.student.id} {item.student.name}")
        address = f" <{item.letter.to.address}>" if item.letter else ""
        subject = item.letter.subject if item.letter and with_subject else ""
        details = one_line(", ".join(filter(None, [subject, item.remark])))
        click.echo(f"  {name}{address}  {details}".rstrip())
