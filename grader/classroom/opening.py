"""What students may do with an exercise on the site, and the flags that it is graded with there."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.judge.session.options import Options
from grader.record.record import Record
from grader.sandbox.limits import SandboxMode
from grader.scores.result import Feedback

# Students see an exercise that is open or closed, and can hand in only while it is open.
State = Literal["hidden", "open", "closed"]
_HINTS = "--feedback hints"


class Opening(Struct, frozen=True):
    state: State = "hidden"
    attempts_per_day: int | None = None  # 0 for no limit; None for that under [robot]


def opening_of(record: Record) -> Opening:
    return record.fact("opening", Opening, Opening())


def set_opening(record: Record, opening: Opening, feedback: Feedback | None = None) -> None:
    with record.transaction():
        record.set_fact("opening", opening)
        if feedback:
            record.set_fact("flags", _flags(record) | {_HINTS: feedback == "hints"})


def remember_options(record: Record, options: Options, others: dict[str, bool]) -> list[str]:
    """Store a run's flags, and return those that the last run had and this one lacks."""
    given = others | {
        "--full": options.full,
        "--dataset": options.dataset is not None,
        _HINTS: options.feedback == "hints",
    }
    before = _flags(record)
    record.set_fact("flags", before | given)
    record.set_fact("dataset", str(options.dataset or ""))
    record.set_fact("locate", options.locate)
    return [flag for flag in given if before.get(flag) and not given[flag]]


def last_options(record: Record, sandbox: SandboxMode = "required") -> Options:
    """The flags of the last run, so that everyone in a class is graded alike."""
    flags, dataset = _flags(record), record.fact("dataset", str, "")
    return Options(
        full=flags.get("--full", False),
        dataset=Path(dataset) if dataset else None,
        feedback="hints" if flags.get(_HINTS) else "full",
        locate=record.fact("locate", bool, True),
        sandbox=sandbox,
    )


def keeping_hints(record: Record, options: Options) -> Options:
    """Students read the site's reports at once, so a forgotten flag must not show them more."""
    if opening_of(record).state != "hidden" and _flags(record).get(_HINTS):
        return replace(options, feedback="hints")
    return options


def _flags(record: Record) -> dict[str, bool]:
    return record.fact("flags", dict[str, bool], {})
