"""How many days late a student's work is, and how to tell them."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from grader.base.due_dates import show_time
from grader.scores.rules import Allowance, Arrival, Change, Rules
from grader.text import plural

NO_TIME = "No trustworthy time of submission is known, so nothing was deducted for lateness."


class Lateness(NamedTuple):
    days: int = 0  # that cost points
    remark: str = ""
    attention: str = ""
    slip_days: int = 0  # spent


def days_late(submitted: datetime, due: datetime, grace_minutes: int = 0) -> int:
    """Count started days. One ends at the due time on the clock, so it may have 23 or 25 hours."""
    second = math.floor(submitted.timestamp())
    if second <= due.timestamp() + grace_minutes * 60:
        return 0
    days = max(1, (submitted.astimezone(due.tzinfo).date() - due.date()).days - 1)
    while second > (due + timedelta(days=days)).timestamp():
        days += 1
    return days


def lateness(
    rules: Rules,
    arrival: Arrival,
    changes: Sequence[Change] = (),
    allowance: Allowance = Allowance(),  # noqa: B008 - frozen
) -> Lateness:
    """Slip days pay for the days that are still late after any extension and accommodation."""
    late = _before_slip_days(rules, arrival, changes, allowance)
    if not (spent := min(late.days, allowance.slip_days or 0)):
        return late
    rest = f"the other {late.days - spent:,} cost" if late.days - spent > 1 else "the other 1 costs"
    covered = "that" if spent == late.days else f"{spent}, so only {rest} points"
    remark = f"{late.remark} Your slip days pay for {covered}."
    return Lateness(late.days - spent, remark, late.attention, spent)


def own_deadline(rules: Rules, changes: Sequence[Change], allowance: Allowance) -> datetime | None:
    """An extension never makes work due sooner. An accommodation's days come on top."""
    due, extension = rules.deadline, latest(changes, "extension")
    if due is None:
        return None
    if extension and extension.time:
        due = max(due, extension.time.astimezone(rules.zone), key=datetime.timestamp)
    days = allowance.days + (extension.days if extension else 0)
    return due + timedelta(days=days) if days else due


def latest(changes: Sequence[Change], kind: str) -> Change | None:
    return next((change for change in reversed(changes) if change.kind == kind), None)


def _before_slip_days(
    rules: Rules, arrival: Arrival, changes: Sequence[Change], allowance: Allowance
) -> Lateness:
    extension, recorded = latest(changes, "extension"), latest(changes, "submitted")
    submitted = recorded.time if recorded else arrival.time
    due = own_deadline(rules, changes, allowance)
    grants = [f"extension ({extension.reason})"] if extension else []
    grants += [f"accommodation of {plural(allowance.days, 'day')}"] if allowance.days else []
    if submitted and due and rules.zone:
        doubt = "" if recorded else arrival.doubt
        if not ((days := days_late(submitted, due, rules.late.grace_minutes)) or grants):
            return Lateness(0, "", doubt)
        times = (
            f"Submitted {show_time(submitted, rules.zone)}, "
            f"due {show_time(due, rules.zone)} ({rules.zone})."
        )
        times += f" This includes your {' and your '.join(grants)}." if grants else ""
        if days:
            return Lateness(days, f"{times} That is {plural(days, 'started day')} late.", doubt)
        return Lateness(0, f"On time. {times}", doubt)
    if arrival.marked_late and grants:
        return Lateness(0, f"Your {grants[0]} lifts Canvas's late marker.")
    if arrival.marked_late:
        return Lateness(1, "Canvas marks this as late but gives no time, so it counts as 1 day.")
    if due and arrival.marked_late is None:
        return Lateness(0, NO_TIME, arrival.doubt)
    return Lateness()
