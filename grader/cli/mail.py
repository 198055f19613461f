"""`grader mail`: preview the reports, or send each of them once."""

import sys
from pathlib import Path
from typing import Any

import click

from grader.base.errors import UserError
from grader.cli.mail_flags import mail_options
from grader.cli.shared import course_option, progress_bar
from grader.mail.plan import Choices, Plan, PlannedEmail
from grader.mail.smtp import NotSent
from grader.service.mail_commands import MailRequest, mail_class
from grader.service.outbox import Sending
from grader.text import one_line, plural

_DETAILS = """
A report is sent again only if its wording or the student's address has changed. Layout, file
hashes and versions do not count. Nor does a new release's wording: after an upgrade, only a change
in the work, the grade or your templates sends it again. A grader error is never emailed, and nor
is work that waits for marks.

After a temporary error (4xx), or a connection that is lost before the end of an email, there are
five more tries over 30 s. If the server puts off one recipient, the others do not wait.

If the server refuses a recipient or an email, or lacks SMTPUTF8 for an address with accents before
the @, only that email fails. The next run tries it again.

The run stops after a failed login, a refused sender, a bad certificate or the provider's daily
limit, or if the server stays down. The next run sends the rest. Ctrl-C stops after the current
email. Only one process sends from an OUT at a time.
"""

_ABOUT_UNKNOWN = "Look in your Sent folder or ask. Then use --resend-unknown or --mark-arrived."


@click.command(epilog=_DETAILS)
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
    request = MailRequest(
        out=out,
        course=course,
        flags=mail_flags,
        only=only,
        choices=Choices(missing, flagged, resend_unknown),
        send=send,
        sample=sample,
        eml=eml,
        mark_arrived=mark_arrived,
    )
    done, settings = mail_class(request, lambda: progress_bar("Sending"), _tell_retry)
    plan = done.plan
    if sample and done.sent:
        click.echo(f"Sent the report of {one_line(done.sent[0].student.label)} to {sample} alone.")
        return
    if sample:
        _show_rest(plan)
        raise UserError("There is no report to send as a sample.")
    if eml:
        advice = "" if settings.sender else " Give --from to put your address in them."
        click.echo(f"Wrote {plural(len(plan.due), 'message')} to {eml}.{advice}")
    if send:
        _show_sent(done)
    else:
        _show("Would send", plan.due, with_subject=True)
        _show_rest(plan)
        click.echo("Nothing was sent. Add --send to send, or --sample ADDRESS to see one.")
    needs_attention = done.failed or done.unsent or plan.held or plan.unknown
    click.get_current_context().exit(1 if needs_attention else 0)


def _tell_retry(item: PlannedEmail, error: NotSent) -> None:
    # Only through sys.stderr does the line go above the progress bar.
    click.echo(one_line(f"Trying {item.student.id} again shortly: {error}."), file=sys.stderr)


def _show_sent(done: Sending) -> None:
    _show("Sent", done.sent, with_subject=True)
    _show("Failed, and tried again on the next run", done.failed)
    _show("Not sent yet", done.unsent)
    _show_rest(done.plan)
    if done.unsent:
        why = f": {done.stopped_by}" if done.stopped_by else ""
        click.echo(f"Stopped{why}. Run the same command again to send the rest.")
    elif not done.plan.due:
        click.echo("There was nothing new to send.")


def _show_rest(plan: Plan) -> None:
    if plan.sent:
        click.echo(f"Already sent, and unchanged: {plural(len(plan.sent), 'report')}.")
    _show("Held back", plan.held + plan.missing)
    _show("Unknown, and not sent again", plan.unknown)
    if plan.unknown:
        click.echo(f"  {_ABOUT_UNKNOWN}")


def _show(title: str, items: list[PlannedEmail], with_subject: bool = False) -> None:
    if items:
        click.secho(f"{title} ({len(items)}):", bold=True)
    for item in items:
        name = one_line(f"{item.student.id} {item.student.name}")
        address = f" <{item.email.to.address}>" if item.email else ""
        subject = item.email.subject if item.email and with_subject else ""
        details = one_line(", ".join(filter(None, [subject, item.remark])))
        click.echo(f"  {name}{address}  {details}".rstrip())
