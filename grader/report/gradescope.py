"""A result as Gradescope's results.json."""

from typing import Any

import msgspec
from msgspec.structs import replace

from grader.base.text import printable
from grader.report.render import render_text
from grader.scores.result import CheckResult, Result


def results(result: Result) -> dict[str, Any]:
    """A result in Gradescope's form. All of it is `text`, since the default renders HTML."""
    recorded = (
        "status",
        "points",
        "max_points",
        "causes",
        "adjustments",
        "files",
        "seed",
        "versions",
    )
    plain = msgspec.to_builtins(result)
    return {
        "score": result.score,
        "output": render_text(result if result.causes else replace(result, checks=())),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {key: plain[key] for key in (*recorded, "protections")},
        "tests": [
            {
                "name": check.title,
                "score": check.points,
                "max_score": check.max_points,
                "status": "passed" if check.status == "passed" else "failed",
                "output": printable(_output(check, result)),
                "output_format": "text",
                "tags": [check.category],
                "extra_data": {"id": check.id, "status": check.status},
            }
            for check in result.checks
        ],
    }


def _output(check: CheckResult, result: Result) -> str:
    """A cause is told once, at the top. Its other checks only point to it."""
    for number, cause in enumerate(result.causes, 1):
        if check.id in cause.checks[1:] and cause.kind != "unexplained":
            return f"Cause {number}, at the top of the page, explains this."
    return check.message
