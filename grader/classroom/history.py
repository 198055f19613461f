"""The term's history, and taking a change in it back."""

from collections import Counter

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker, change, shortened
from grader.classroom.class_list import differences
from grader.classroom.groups import group_changes
from grader.classroom.rules.writing_back import write_back
from grader.lms.roster.member import folded
from grader.record.term import Term
from grader.text import listed, one_line

_LISTED = 50


def undo(term: Term, number: int, asker: Asker) -> Account:
    with change(term, asker, "") as account:
        if not (event := term.history.get(number)):
            raise UserError(f"The history has no change #{number}.")
        if event.undone_by:
            raise UserError(f"#{number} has been taken back already, by #{event.undone_by}.")
        if not event.can_undo:
            raise UserError(f"#{number} cannot be taken back here. Make the opposite change.")
        account.what = f"Took back #{number}: {event.what}"
        before, records = term.people(), {one.id: one.students() for one in term.records()}
        with_work, account.undoes = term.with_work(), number
        if term.undo(number):
            account.questions.append("Part of it has been changed again since. That part stays.")
        after, with_work = term.people(), with_work & term.with_work()
        if twice := [id for id, n in Counter(folded(s.id) for s in after).items() if n > 1]:
            raise UserError(
                f"Two students would have the id {listed(twice)}. Take back the later changes of "
                "the class list first."
            )
        account.lines += differences(before, after)
        if leaving := with_work & {s.key for s in before} - {s.key for s in after}:
            names = listed(student.label for student in before if student.key in leaving)
            account.questions.append(f"These have handed in, and would leave the class: {names}.")
        for record in term.records(None):
            if (record.id in records) == record.is_removed:
                state = "leaves the term" if record.is_removed else "is in the term again"
                account.lines.append(f"{record.name} {state}.")
            elif record.id in records:
                account.lines += group_changes(record, records[record.id])
    account.notes += write_back(term, everything=True)
    return account


def listing(term: Term) -> list[str]:
    """The latest changes, the last one last."""
    lines = []
    for event in reversed(term.history.latest(_LISTED)):
        state = f" (taken back by #{event.undone_by})" if event.undone_by else ""
        when = f"{event.recorded[:10]} {event.recorded[11:16]} UTC"
        lines.append(
            one_line(f"#{event.number}  {when}, {event.author or 'someone'}: {event.what}{state}")
        )
        lines += [f"  {line}" for line in shortened(event.details)]
    return lines or ["Nothing has been changed yet."]
