"""A result as Gradescope's results.json."""

from typing import Any

import msgspec
from msgspec.structs import replace

from grader.base.text import printable
from grader.report.render import render_text
from grader.scores.result import Result


def results(result: Result) -> dict[str, Any]:
    """A result in Gradescope's form. All of it is `text`, since the default renders HTML."""
    recorded = ("status", "points", "max_points", "adjustments", "files", "seed", "versions")
    plain = msgspec.to_builtins(result)
    return {
        "score": result.score,
        "output": render_text(replace(result, checks=())),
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
                "output": printable(check.message),
                "output_format": "text",
                "tags": [check.category],
                "extra_data": {"id": check.id, "status": check.status},
            }
            for check in result.checks
        ],
    }
