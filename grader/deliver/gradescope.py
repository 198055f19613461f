"""Grading inside Gradescope's container, in the folder that `run_autograder` has prepared.

That script has already written a results.json which says that the grader failed. So whatever
goes wrong here is only printed, for the staff, and that file stays.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.course import Course
from grader.errors import GraderError, UserError
from grader.grading import Grader
from grader.options import Options
from grader.policy import Arrival, Rules
from grader.policy.rules import GitPolicy, StylePolicy
from grader.report import render_text
from grader.result import Feedback, Person, Result
from grader.single import grade_upload
from grader.storage import write_file
from grader.text import printable

FORMAT = 1
FILE = "autograder.json"
_GIT_METHODS = ("github", "bitbucket", "gitlab")


class Autograder(Struct, frozen=True):
    """The instructor's choices at the time of the release."""

    format: int
    exercise: str
    feedback: Feedback
    style: StylePolicy
    git: GitPolicy


def main(root: Path, prove_only: bool) -> None:
    started = time.monotonic()
    chosen = msgspec.json.decode((root / "source" / FILE).read_bytes(), type=Autograder)
    if chosen.format > FORMAT:
        raise UserError(f"{FILE} is from a later release. Make the zip again.")
    exercise = Course.open(root / "source" / "course").exercise(chosen.exercise)
    with Grader(exercise, Options(feedback=chosen.feedback, sandbox="container"), 1) as grader:
        grader.require_sound()
        if prove_only:
            print(f"The reference solution of {exercise.name} gets full marks.")
            return
        rules = Rules(style=chosen.style, git=chosen.git)
        arrival = Arrival(via_git=_came_through_git(root / "submission_metadata.json"))
        result = grade_upload(grader, (root / "submission").resolve(), Person(""), rules, arrival)
    if result.status == "grader_error":
        raise GraderError(result.attention)
    found = results(result) | {"execution_time": round(time.monotonic() - started)}
    write_file(root / "results" / "results.json", json.dumps(found, indent=2) + "\n")
    print(f"Score: {result.score}. Protections: {', '.join(result.protections) or 'nothing ran'}.")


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


def _came_through_git(metadata: Path) -> bool:
    try:
        method = json.loads(metadata.read_bytes())["submission_method"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        print(f"No Git credit: {metadata.name} gives no submission_method ({error!r}).")
        return False
    return str(method).lower() in _GIT_METHODS


if __name__ == "__main__":
    try:
        main(Path.cwd(), prove_only="--prove" in sys.argv)
    except (UserError, GraderError) as error:
        sys.exit(f"Error: {printable(str(error))}")
