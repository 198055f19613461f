"""What a report says and in which order, whatever it is rendered as."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.scores.result import CheckResult, Result

LABELS = {
    "passed": "PASS",
    "failed": "FAIL",
    "error": "ERROR",
    "timeout": "TIME",
    "not_implemented": "TODO",
    "not_run": "WAIT",
}
# Of all the failures' text together. Past it they give only title and hint, and a mail stays small.
_DETAIL_CHARACTERS = 16_000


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
class Outline:
    headline: str
    failures: list[FailedCheck]
    waiting: list[CheckResult]
    passed: list[CheckResult]


def outline(result: Result) -> Outline:
    headline = {
        "graded": f"{result.score} / {result.max_points}",
        "missing": "Not graded" if result.problem else "Nothing was handed in",
        "grader_error": "Not graded yet",
    }[result.status]
    waiting = [check for check in result.checks if check.status == "not_run" and check.failure]
    passed = [check for check in result.checks if check.status == "passed"]
    failed = [check for check in result.checks if check.status not in ("passed", "not_run")]
    return Outline(headline, _entries(failed), waiting, passed)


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
