"""The exceptions with which a check50 check fails, and what the report makes of them."""

from typing import Any

from msgspec.structs import replace
from pexpect import EOF

from grader.judge.bridge.link import Link
from grader.judge.ordinary.failures import refusal, shown
from grader.judge.session.differences import nearest_difference, with_difference
from grader.judge.session.explain import contrast, tidy
from grader.judge.session.failed import CheckFailed
from grader.sandbox.process import Raised
from grader.scores import result
from grader.text import shorten


class Failure(Exception):
    def __init__(self, rationale: Any, help: Any = None) -> None:
        self.payload = {"rationale": rationale, "help": help}
        self.report: result.Failure | None = None  # our own words, where we know more

    def __str__(self) -> str:
        return str(self.payload["rationale"])

    def reported(self, link: Link) -> result.Failure:
        return refusal(link, str(self))


class Mismatch(Failure):
    def __init__(self, expected: Any, actual: Any, help: Any = None) -> None:
        super().__init__(f"expected {shown(expected)}, not {shown(actual)}", help)
        self.payload |= {"expected": expected, "actual": actual}

    def reported(self, link: Link) -> result.Failure:
        expected, actual = (_plain(self.payload[side], link) for side in ("expected", "actual"))
        failure = result.Failure("", (), *contrast(shown(expected), shown(actual)))
        return with_difference(failure, expected, actual)


class Missing(Failure):
    def __init__(self, missing_item: Any, collection: Any, help: Any = None) -> None:
        super().__init__(f"Did not find {shown(missing_item)} in {shown(collection)}", help)
        self.payload |= {"missing_item": missing_item, "collection": collection}

    def reported(self, link: Link) -> result.Failure:
        item, whole = (_plain(self.payload[side], link) for side in ("missing_item", "collection"))
        near = nearest_difference(item, whole) if type(item) is type(whole) is str else ""
        values = contrast(f"something with {shown(item)}", shown(whole))
        return result.Failure("", (), *values, difference=near)


def _plain(value: Any, link: Link) -> Any:
    if value is EOF:
        return "the end of the output"
    return link.lines.placeless(value) if type(value) is str else value


def as_failed(error: Failure, link: Link, crash: Raised | None) -> CheckFailed:
    """`crash` is the exception that ended the last program, if one did."""
    status: result.CheckStatus = "failed"
    failure = error.report or error.reported(link)
    wrong = f"{link.lines.shown[-1:]} {failure.actual or failure.reason}"
    reasons = [failure.reason, shorten(tidy(str(error.payload["help"] or "")), 600)]
    if raised := link.errors.get(id(error.__cause__ or error.__context__)) or crash:
        status, stop = link.session.explain.raised(raised)
        failure = replace(stop, expected=failure.expected)
        reasons = [stop.reason, *(reason for reason in reasons if reason not in stop.reason)]
        wrong = f"{link.lines.shown[-1:]} {raised.types[0]}"
    failure = replace(failure, reason="\n".join(filter(None, reasons)))
    return CheckFailed(status, link.lines.with_call(failure), [wrong])
