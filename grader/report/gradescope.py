"""A result as Gradescope's results.json. All of it is `text`, since the default renders HTML."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.report.render import render_text
from grader.scores.hiding import LATER, FeedbackRule, Sight, as_seen, without_details
from grader.scores.result import CheckResult, Result
from grader.text import printable

_RECORDED = ("status", "points", "max_points", "causes", "adjustments", "files", "seed", "versions")
_WHOLE = "The whole report, with the hidden checks' inputs and answers"


def results(
    checked: Result, scored: Callable[[Result], Result], feedback: FeedbackRule
) -> dict[str, Any]:
    """Gradescope shows the text at the top at once, and each test when its visibility says so."""
    result, at_once = (
        scored(checked),
        as_seen(checked, Sight(feedback, False, False, False), scored),
    )
    afterwards = without_details(result, "full" if feedback == "later" else feedback)
    shown = {check.id: check for check in (*afterwards.checks, *at_once.checks)}
    tests = [_test(shown[check.id], at_once) for check in result.checks]
    if LATER in at_once.notes:
        whole = render_text(as_seen(checked, Sight(), scored))
        tests.append(
            {
                "name": _WHOLE,
                "score": 0,
                "max_score": 0,
                "status": "passed",
                "visibility": "after_published",
            }
        )
        tests[-1] |= {"output": whole, "output_format": "text"}
    plain = msgspec.to_builtins(replace(result, causes=at_once.causes))
    return {
        "score": result.score,
        "output": render_text(at_once if at_once.causes else replace(at_once, checks=())),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {key: plain[key] for key in (*_RECORDED, "protections")},
        "tests": tests,
    }


def _test(check: CheckResult, result: Result) -> dict[str, Any]:
    return {
        "name": check.title,
        "score": check.points,
        "max_score": check.max_points,
        "status": "passed" if check.status == "passed" else "failed",
        "output": printable(_output(check, result)),
        "output_format": "text",
        "visibility": check.visibility or "visible",
        "tags": [check.category],
        "extra_data": {"id": check.id, "status": check.status},
    }


def _output(check: CheckResult, result: Result) -> str:
    """A cause is told once, at the top. Its other checks only point to it."""
    for number, cause in enumerate(result.causes, 1):
        is_told = check.id in cause.checks[1:] or (check.id in cause.checks and not check.message)
        if is_told and cause.kind != "unexplained" and not check.instead:
            return f"Cause {number}, at the top of the page, explains this."
    return check.message
