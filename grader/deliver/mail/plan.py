"""Who gets a report now, who has it already, and who is held back and why."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from grader.deliver.mail.letters import report_letter
from grader.deliver.mail.message import Letter, Mailbox
from grader.lms.student import Student
from grader.record.ledger import Ledger
from grader.result import Result

_NO_ADDRESS = "Put it in the roster, or add a further --roster that has it, and grade again."


@dataclass(frozen=True)
class Choices:
    """Which of those who are normally held back are mailed all the same."""

    missing: bool = False
    flagged: bool = False
    unknown: bool = False


@dataclass(frozen=True)
class Item:
    student: Student
    remark: str
    letter: Letter | None = None
    number: int | None = None  # its row in the ledger, if it has one


@dataclass
class Plan:
    due: list[Item] = field(default_factory=list)
    sent: list[Item] = field(default_factory=list)
    unknown: list[Item] = field(default_factory=list)
    held: list[Item] = field(default_factory=list)
    missing: list[Item] = field(default_factory=list)


def make_plan(
    results: Iterable[tuple[Student, Result]],
    ledger: Ledger,
    templates: Path | None,
    choices: Choices,
) -> Plan:
    """Every letter is written here, so a broken template stops a run before it sends any."""
    plan = Plan()
    for student, result in results:
        if result.status == "grader_error":
            plan.held.append(Item(student, f"grader error, never mailed. {result.attention}"))
            continue
        if result.status == "missing" and not (choices.missing or result.attention):
            plan.missing.append(Item(student, "no submission (--missing tells them so)"))
            continue
        try:
            to = Mailbox.checked(student.name, student.email)
        except ValueError as error:
            plan.held.append(Item(student, f"{error}. {_NO_ADDRESS}"))
            continue

        letter = report_letter(result, to, templates)
        last = ledger.last_report(student.id, to.address)
        moved = last and last.address.casefold() != to.address.casefold()
        same = last if last and last.digest == letter.digest and not moved else None
        if same and same.state == "sent":
            plan.sent.append(Item(student, f"sent {same.changed} UTC", letter))
        elif same and same.state == "unknown" and not choices.unknown:
            remark = f"may or may not have gone at {same.changed} UTC"
            plan.unknown.append(Item(student, remark, letter, same.number))
        elif result.attention and not choices.flagged:
            remark = f"needs your attention (--flagged mails it anyway): {result.attention}"
            plan.held.append(Item(student, remark))
        else:
            remark = "" if same or not last else "new address" if moved else "report changed"
            number = same.number if same and same.state == "queued" else None
            plan.due.append(Item(student, remark, letter, number))
    return plan
