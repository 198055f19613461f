"""What a report says and in which order, whatever it is rendered as.

Instructors' own templates may use any field here, so none is ever removed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.scores.result import Cause, CheckResult, CodeLine, Failure, Result
from grader.text import one_line

LABELS = {
    "passed": "PASS",
    "failed": "FAIL",
    "error": "ERROR",
    "timeout": "TIME",
    "not_implemented": "TODO",
    "not_run": "WAIT",
}
# For all causes together. Later ones have no call or code, so that an email stays small.
_DETAIL_CHARACTERS = 16_000
# A text report with one cause should fit in about 70 lines, so a long list of checks is cut.
_SPARE_LINES, _FEWEST_FOLDED = 44, 8
_KINDS = {
    "known_mistake": "a known mistake",
    "not_implemented": "not implemented",
    "tests": "your tests",
    "unexplained": "unexplained",
}


@dataclass
class FailedCheck:
    """A failed check, with the later ones that failed for the very same reason."""

    check: CheckResult
    diagnosis: str = ""
    detailed: bool = True
    alike: list[CheckResult] = field(default_factory=list)

    @property
    def label(self) -> str:
        return LABELS[self.check.status]


@dataclass(frozen=True)
class CauseBlock:
    """One cause as a report lays it out."""

    cause: Cause
    heading: str
    check: CheckResult | None  # the one whose call is shown; None if no check could run
    failure: Failure | None  # its call, without what the cause has said already
    code: tuple[CodeLine, ...]
    others: list[CheckResult]
    room: int  # how many of `others` fit in the text report

    @property
    def label(self) -> str:
        return LABELS[self.check.status] if self.check else ""

    @property
    def remark(self) -> str:
        """Beside a marked line that is not known to be wrong."""
        return "  <- it stopped here" if self.cause.place == "stop" else ""


@dataclass(frozen=True)
class Outline:
    headline: str
    causes: list[CauseBlock]
    failures: list[FailedCheck]
    waiting: list[CheckResult]
    passed: list[CheckResult]


def outline(result: Result) -> Outline:
    headline = {
        "graded": f"{result.score} / {result.max_points}",
        "missing": "Not graded" if result.problem else "Nothing was handed in",
        "grader_error": "Not graded yet",
        "pending": "Not marked yet",
        "excused": "Excused",
    }[result.status]
    waiting = [check for check in result.checks if check.status == "not_run" and check.failure]
    passed = [check for check in result.checks if check.status == "passed"]
    failed = [check for check in result.checks if check.status not in ("passed", "not_run")]
    return Outline(headline, cause_blocks(result), _entries(failed), waiting, passed)


def cause_blocks(result: Result) -> list[CauseBlock]:
    checks, blocks = {check.id: check for check in result.checks}, []
    room = _DETAIL_CHARACTERS
    for number, cause in enumerate(result.causes, 1):
        lead, *others = (checks[id] for id in cause.checks)
        is_problem = bool(result.problem) and lead.status == "not_run"
        failure, code = result.problem if is_problem else lead.failure, cause.code
        room -= len(lead.message) + 80 * (len(code) + len(cause.walk))
        if room < 0 and number > 1:
            failure, code, cause = None, (), replace(cause, walk=(), example=None)
        if failure and failure.reason in cause.explanation:
            failure = replace(failure, reason="")
        if failure and failure.traceback.endswith("^"):  # it points into the line
            code = ()
        elif failure and code and failure.line == cause.line and failure.traceback.count("\n") < 2:
            failure = replace(failure, traceback="")
        heading = _heading(cause, number, len(result.causes))
        used = len(code) + len(cause.walk) + (failure.as_text().count("\n") if failure else 0)
        used += cause.example.as_text().count("\n") + 2 if cause.example else 0
        used += len(cause.explanation + cause.hint) // 80 + min(len(result.style), 21)
        used += len(result.categories) + 2 * (len(result.adjustments) + len(result.all_notes))
        is_short = cause.kind == "not_implemented" or len(result.causes) > 1
        fits = _FEWEST_FOLDED if is_short else max(_SPARE_LINES - used, _FEWEST_FOLDED)
        check, others = (None, []) if is_problem else (lead, others)
        blocks.append(CauseBlock(cause, heading, check, failure, code, others, fits))
    return blocks


def _heading(cause: Cause, number: int, count: int) -> str:
    cost = (
        f"{cause.points} point{'' if cause.points == 1 else 's'}" if cause.points else "no points"
    )
    where = _KINDS.get(cause.kind, "")
    if cause.line and cause.kind != "not_implemented":
        line = f"{'stopped at ' if cause.place == 'stop' else ''}line {cause.line}"
        place = f"look in {cause.function}" if cause.function else line
        where = f"{cause.file}{f', cell {cause.cell}' if cause.cell else ''}, {place}"
        where = where.removesuffix(f", {place}") if cause.cell and cause.place == "cell" else where
    name = f"Cause {number} of {count}" if count > 1 else "One cause"
    if count == 1 and cause.kind in ("unexplained", "not_implemented"):
        name = "Cause"  # there may be more than one
    return one_line(f"{name}{f': {where}' if where else ''} (costs {cost})")


def prompted(call: Sequence[str]) -> list[str]:
    """The lines as Python's prompt shows them."""
    if call and call[0].startswith("python "):
        return [f"$ {call[0]}", *call[1:]]
    return [f"{'...' if _continues(line) else '>>>'} {line}" for line in call]


def pasteable(call: Sequence[str]) -> str:
    """The lines with the blank one that the prompt needs after a block."""
    lines: list[str] = []
    for line in call:
        if lines and lines[-1].startswith(" ") and not _continues(line):
            lines.append("")
        lines.append(line)
    return "\n".join(lines)


def _continues(line: str) -> bool:
    return not line or line.startswith((" ", ")", "]", "}", "else:", "elif ", "except", "finally:"))


def _entries(failed: list[CheckResult]) -> list[FailedCheck]:
    """Checks run causes first, so their order is kept, except that one mistake stays together."""
    by_cause: dict[object, FailedCheck] = {}
    for check in failed:
        failure, cause = check.failure, object()
        if failure and check.status != "failed":
            cause = failure.reason, failure.traceback.split("\n")[-2:][0]
        entry = by_cause.setdefault(cause, FailedCheck(check))
        if entry.check is not check:
            entry.alike.append(check)
    by_mistake: dict[str, list[FailedCheck]] = {}
    for entry in by_cause.values():
        by_mistake.setdefault(entry.check.diagnosis or entry.check.id, []).append(entry)
    entries, room = [], _DETAIL_CHARACTERS
    for group in by_mistake.values():
        for entry in group:
            entry.diagnosis = entry.check.diagnosis if entry is group[0] else "The same mistake."
            room -= len(entry.check.message)
            entry.detailed = room > 0
        entries += group
    return entries
