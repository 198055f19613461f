"""Who gets a report now, who has it already, and who is held back and why."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from grader.lms.roster.member import ClassMember
from grader.mail.message import Email, Mailbox
from grader.mail.reports import is_same_report, report_email
from grader.record.mail_log import MailLog
from grader.scores.result import Result
from grader.text import listed

_NO_ADDRESS = "Put it in the roster, or add a further --roster that has it, and grade again."


@dataclass(frozen=True)
class Choices:
    """Which of those who are normally held back are mailed all the same."""

    missing: bool = False
    flagged: bool = False
    unknown: bool = False
    again: bool = False  # those who have this report already


@dataclass(frozen=True)
class PlannedEmail:
    student: ClassMember
    remark: str
    email: Email | None = None
    number: int | None = None  # its row in the mail log, if it has one


@dataclass
class Plan:
    due: list[PlannedEmail] = field(default_factory=list)
    sent: list[PlannedEmail] = field(default_factory=list)
    unknown: list[PlannedEmail] = field(default_factory=list)
    held: list[PlannedEmail] = field(default_factory=list)
    missing: list[PlannedEmail] = field(default_factory=list)


def make_plan(
    results: Iterable[tuple[ClassMember, Result]],
    mail_log: MailLog,
    templates: Path | None,
    choices: Choices,
) -> Plan:
    """Every email is written here, so a broken template stops a run before it sends any."""
    plan = Plan()
    for student, result in results:
        if result.status == "grader_error":
            plan.held.append(
                PlannedEmail(student, f"grader error, never mailed. {result.attention}")
            )
            continue
        if result.status == "pending":
            waiting = listed(category.name for category in result.unmarked)
            plan.held.append(PlannedEmail(student, f"waits for marks (`grader mark`): {waiting}"))
            continue
        if result.status == "missing" and not (choices.missing or result.attention):
            plan.missing.append(PlannedEmail(student, "no submission (--missing tells them so)"))
            continue
        try:
            to = Mailbox.checked(student.name, student.email)
        except ValueError as error:
            plan.held.append(PlannedEmail(student, f"{error}. {_NO_ADDRESS}"))
            continue

        email = report_email(result, to, templates)
        last = mail_log.last_reports(student)
        here = [row for row in last if row.address.casefold() == to.address.casefold()]
        same = next((row for row in here if is_same_report(row, email)), None)
        if same and same.state == "sent" and not choices.again:
            plan.sent.append(PlannedEmail(student, f"sent {same.changed} UTC", email))
        elif same and same.state == "unknown" and not (choices.unknown or choices.again):
            remark = f"may or may not have gone at {same.changed} UTC"
            plan.unknown.append(PlannedEmail(student, remark, email, same.number))
        elif result.attention and not choices.flagged:
            remark = f"needs your attention (--flagged mails it anyway): {result.attention}"
            plan.held.append(PlannedEmail(student, remark))
        else:
            remark = "" if same or not last else "report changed" if here else "new address"
            number = same.number if same and same.state == "queued" else None
            plan.due.append(PlannedEmail(student, remark, email, number))
    return plan
