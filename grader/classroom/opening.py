"""Opening an exercise on the site, closing it, hiding it, or removing it from the term."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from grader.author.bundle import student_bundle
from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker, change
from grader.classroom.exercise_state import (
    Opening,
    State,
    feedback_of,
    last_options,
    opening_of,
    set_opening,
)
from grader.classroom.grading import queue_outdated
from grader.classroom.lti.course import tied_course
from grader.classroom.rules.changing import changing_exercise, require_class
from grader.classroom.rules.in_force import RuleFlags, RulesRequest
from grader.classroom.rules.sources import exercise_of, settings_of
from grader.classroom.timetable import still_open_for
from grader.record.opening import record_in
from grader.record.record import Record
from grader.record.term import Term
from grader.scores.hiding import FeedbackRule
from grader.text import listed, plural


@dataclass(frozen=True, kw_only=True)
class OpenRequest:
    exercise: str
    out: Path
    course: Path | None = None
    state: State | Literal["removed"] | None = None  # None keeps what was set, as below
    flags: RuleFlags = field(default_factory=dict)
    attempts_per_day: int | None = None  # 0 for no limit
    feedback: FeedbackRule | None = None
    same_term: bool = False
    reads_class_list: bool = True


def open_exercise(term: Term, request: OpenRequest, asker: Asker) -> tuple[Record, Account]:
    """The account's `what` is a line on the rules. Other feedback has the work graded again."""
    known = record_in(term, request.out.resolve())
    if request.state == "removed":
        return _remove(known, request, asker)
    has_flags = any(value is not None for value in request.flags.values())
    rules = RulesRequest(
        out=request.out,
        exercise=request.exercise,
        course=request.course,
        flags=request.flags,
        reads_class_list=request.reads_class_list,
    )
    try:
        with changing_exercise(term, rules, asker, "", request.same_term) as (record, account):
            if not tied_course(term):  # whose students join as they come
                require_class(record)
            _set_state(record, request, account)
        return record, account
    except UserError as error:
        is_same = known and not known.is_removed and known.blank.exercise == request.exercise
        if has_flags or asker.seen == "" or not (known and is_same) or request.state == "open":
            raise
        problem = str(error)
    with change(term, Asker(asker.name), "") as account:  # a bad roster must not keep it open
        account.warnings.append(f"The rules and the class list stay as they were. {problem}")
        _set_state(known, request, account)
    return known, account


def _set_state(record: Record, request: OpenRequest, account: Account) -> None:
    assert request.state != "removed"
    old, limit, feedback = (
        opening_of(record),
        request.attempts_per_day,
        feedback_of(record),
    )
    new = Opening(request.state or old.state, old.attempts_per_day if limit is None else limit)
    if new.state != "hidden" and (
        old.state == "hidden" or request.flags.get("opens")
    ):  # this raises if the zip gives an answer away
        student_bundle(exercise_of(record), settings_of(record.term))
    set_opening(record, new, request.feedback)
    state = new.at(record.rules, time.time())
    account.what = f"{record.blank.title} is {state}. {record.rules.describe_due()}"
    if state == "closed" and (students := still_open_for(record, time.time())):
        names = listed(student.label for student in students)
        account.notes.append(f"These have more time, and can still hand in: {names}.")
    if new.state == "open" and state == "closed":
        account.warnings.append("Its closing time has passed. Move or remove that to open it.")
    if new.attempts_per_day != old.attempts_per_day:
        account.what += f" Attempts a day: {limit or 'any number'}."
    if request.feedback not in (None, feedback):
        account.what += f" Feedback: {request.feedback}."
        if "hints" in (request.feedback, feedback) and queue_outdated(
            record, exercise_of(record), last_options(record)
        ):
            account.notes.append("The work so far is graded again, for the new feedback.")


def _remove(record: Record | None, request: OpenRequest, asker: Asker) -> tuple[Record, Account]:
    if record is None or record.is_removed:
        raise UserError(f"The term has no exercise in {request.out.name}.")
    with change(record.term, asker, f"Removed {record.name} from the term.") as account:
        account.lines.append(
            f"{record.blank.title} ({record.name}) leaves the term and its totals."
        )
        if count := len(record.with_work()):
            account.questions.append(
                f"The work of {plural(count, 'student')} on it would no longer count. It is kept, "
                "and the history can bring it back."
            )
        record.set_removed(True)
    return record, account
