"""How many days late a student's work is, and how to tell them."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from grader.base.due_dates import show_time
from grader.base.text import plural
from grader.scores.rules import Arrival, Change, Rules

NO_TIME = "No trustworthy time of submission is known, so nothing was deducted for lateness."


class Lateness(NamedTuple):
    days: int = 0
    remark: str = ""
    attention: str = ""


def days_late(submitted: datetime, due: datetime, grace_minutes: int = 0) -> int:
    """Count started days. One ends at the due time on the clock, so it may have 23 or 25 hours."""
    second = math.floor(submitted.timestamp())
    if second <= due.timestamp() + grace_minutes * 60:
        return 0
    days = max(1, (submitted.astimezone(due.tzinfo).date() - due.date()).days - 1)
    while second > (due + timedelta(days=days)).timestamp():
        days += 1
    return days


def lateness(rules: Rules, arrival: Arrival, changes: Sequence[Change] = ()) -> Lateness:
    latest = {change.kind: change for change in changes}
    extension = latest.get("extension")
    submitted = latest["submitted"].time if "submitted" in latest else arrival.time
    due = _own_deadline(rules, extension)
    granted = f" This includes your extension ({extension.reason})." if extension else ""
    if submitted and due and rules.zone:
        times = (
            f"Submitted {show_time(submitted, rules.zone)}, "
            f"due {show_time(due, rules.zone)} ({rules.zone}).{granted}"
        )
        doubt = "" if "submitted" in latest else arrival.doubt
        if days := days_late(submitted, due, rules.late.grace_minutes):
            return Lateness(days, f"{times} That is {plural(days, 'started day')} late.", doubt)
        return Lateness(0, f"On time. {times}" if extension else "", doubt)
    if arrival.marked_late and extension:
        return Lateness(0, f"Your extension ({extension.reason}) lifts Canvas's late marker.")
    if arrival.marked_late:
        return Lateness(1, "Canvas marks this as late but gives no time, so it counts as 1 day.")
    if due and arrival.marked_late is None:
        return Lateness(0, NO_TIME, arrival.doubt)
    return Lateness()


def _own_deadline(rules: Rules, extension: Change | None) -> datetime | None:
    """An extension never makes work due sooner than it is for the class."""
    due = rules.deadline
    if due is None or extension is None:
        return due
    if extension.time is None:
        return due + timedelta(days=extension.days)
    return max(due, extension.time.astimezone(rules.zone), key=datetime.timestamp)
