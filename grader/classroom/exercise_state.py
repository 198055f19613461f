"""What students may do with an exercise on the site, and the flags that it is graded with there."""

import math
import time
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.judge.session.options import Options
from grader.record.record import Record
from grader.sandbox.limits import SandboxMode
from grader.scores.hiding import FeedbackRule
from grader.scores.rules import Rules

# Students see an exercise that is open or closed, and can hand in only while it is open.
State = Literal["hidden", "open", "closed"]
_HINTS = "--feedback hints"


class Opening(Struct, frozen=True):
    state: State = "hidden"
    attempts_per_day: int | None = None  # 0 for no limit; None for that under [robot]

    def at(self, rules: Rules, now: float) -> State:
        """For the class. One that is open goes by the calendar."""
        if self.state == "open" and rules.opening and now < rules.opening.timestamp():
            return "hidden"
        if self.state == "open" and rules.closing and math.floor(now) > rules.closing.timestamp():
            return "closed"
        return self.state


def opening_of(record: Record) -> Opening:
    return record.facts.get("opening", Opening, Opening())


def set_opening(record: Record, opening: Opening, feedback: FeedbackRule | None = None) -> None:
    with record.term.transaction():
        record.facts.set("opening", opening)
        if opening.state != "hidden":
            record.facts.set("was open", True)
        if opening.state == "open":
            record.take_in()
        if feedback:
            set_feedback(record, feedback)


def set_feedback(record: Record, feedback: FeedbackRule) -> None:
    record.facts.set("flags", _flags(record) | {_HINTS: feedback == "hints"})
    record.facts.set("shows hidden checks", feedback == "full")


def feedback_of(record: Record) -> FeedbackRule:
    if _flags(record).get(_HINTS):
        return "hints"
    return "full" if record.facts.get("shows hidden checks", bool, False) else "later"


def was_open(record: Record) -> bool:
    """Whether it has taken hand-ins, on the site or from an inbox, or is set to."""
    is_now = opening_of(record).state != "hidden" or bool(record.facts.get("inbox", str, ""))
    return record.facts.get("was open", bool, is_now)


def counts_in_term(record: Record) -> bool:
    """Nobody is missing an exercise that has been neither open nor graded."""
    opens = record.rules.opening
    is_to_come = opens and opens.timestamp() > time.time()
    return (was_open(record) and not is_to_come) or bool(record.with_work())


def remember_options(record: Record, options: Options, others: dict[str, bool]) -> list[str]:
    """Store a run's flags, and warn of each that the last run had and this one lacks."""
    options = _keeping_hints(record, options)
    given = others | {
        "--full": options.full,
        "--dataset": options.dataset is not None,
        _HINTS: options.feedback == "hints",
    }
    before = _flags(record)
    record.facts.set("flags", before | given)
    record.facts.set("dataset", str(options.dataset or ""))
    record.facts.set("locate", options.locate)
    dropped = [flag for flag in given if before.get(flag) and not given[flag]]
    return [f"The last run used {flag}, and this one does not." for flag in dropped]


def last_options(record: Record, sandbox: SandboxMode = "required") -> Options:
    """The flags of the last run, so that everyone in a class is graded alike."""
    flags, dataset = _flags(record), record.facts.get("dataset", str, "")
    return Options(
        full=flags.get("--full", False),
        dataset=Path(dataset) if dataset else None,
        feedback="hints" if flags.get(_HINTS) else "full",
        locate=record.facts.get("locate", bool, True),
        sandbox=sandbox,
    )


def _keeping_hints(record: Record, options: Options) -> Options:
    """Students read the site's reports at once, so a forgotten flag must not show them more."""
    if opening_of(record).state != "hidden" and _flags(record).get(_HINTS):
        return replace(options, feedback="hints")
    return options


def _flags(record: Record) -> dict[str, bool]:
    return record.facts.get("flags", dict[str, bool], {})
