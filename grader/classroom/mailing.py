"""Planning a class's reports as mail, and what needs no outbox: files, a sample, a correction."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.base.files import write_file
from grader.classroom.rules.sources import templates_of
from grader.classroom.timetable import sight_of
from grader.course.settings import MailSettings
from grader.lms.roster.roster import Roster
from grader.mail.message import Mailbox, encode
from grader.mail.plan import Choices, Plan, PlannedEmail, make_plan
from grader.mail.settings import read_sender, read_server
from grader.mail.smtp import Connection, NotSent
from grader.record.record import Record


def plan_mail(
    record: Record, choices: Choices, only: Sequence[str] = (), course: Path | None = None
) -> Plan:
    """`only` names students; empty for everyone."""
    roster = Roster(record.students())
    chosen = {roster.require(key).key for key in only}
    students, sight = (
        (s for s in roster.students if not chosen or s.key in chosen),
        sight_of(record, is_mailed=True),
    )
    results = ((student, record.result(student, sight=sight)) for student in students)
    return make_plan(results, record.mail, templates_of(record, course), choices)


def mark_arrived(record: Record, plan: Plan) -> None:
    while plan.unknown:
        plan.sent.append(item := plan.unknown.pop())
        record.mail.mark(item.number or 0, "sent", "confirmed by the instructor")


def send_sample(plan: Plan, settings: MailSettings, address: str) -> list[PlannedEmail]:
    """Send the first report to `address`. Return what was sent: nothing, if there is none."""
    server, sender, to = (
        read_server(settings),
        read_sender(settings),
        Mailbox.typed(address, "--sample"),
    )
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


def write_files(plan: Plan, folder: Path, settings: MailSettings) -> None:
    sender = read_sender(replace(settings, sender=settings.sender or "instructor@example.invalid"))
    for item in plan.due:
        assert item.email
        # With this header, Outlook opens the file as a draft that is ready to send.
        message = b"X-Unsent: 1\r\n" + encode(item.email, sender)
        write_file(folder / f"{item.student.id}.eml", message)
