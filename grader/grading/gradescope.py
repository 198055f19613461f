"""Grading inside Gradescope's container, in the folder that `run_autograder` has prepared.

That script has already written a results.json which says that the grader failed. So whatever
goes wrong here is only printed, for the staff, and that file stays.
"""

import json
import time
from pathlib import Path

import msgspec

from grader.base.errors import GraderError
from grader.base.files import write_file
from grader.base.formats import require_format
from grader.base.text import printable
from grader.course.autograder import FILE, FORMAT, Autograder
from grader.course.course import Course
from grader.grading.grader import Grader
from grader.grading.single import grade_upload
from grader.judge.session.options import Options
from grader.report.gradescope import results
from grader.scores.result import Person
from grader.scores.rules import Arrival, Rules

_GIT_METHODS = ("github", "bitbucket", "gitlab")


def grade_for_gradescope(root: Path, reference_only: bool) -> str:
    """Grade the submission below `root`, and return a line for the staff's log."""
    started = time.monotonic()
    chosen = msgspec.json.decode((root / "source" / FILE).read_bytes(), type=Autograder)
    require_format(chosen.format, FORMAT, FILE)
    exercise = Course.open(root / "source" / "course").exercise(chosen.exercise)
    with Grader(exercise, Options(feedback=chosen.feedback, sandbox="container"), 1) as grader:
        grader.check_reference()
        if reference_only:
            return f"The reference solution of {exercise.name} gets full marks."
        rules = Rules(style=chosen.style, git=chosen.git, slips=chosen.slips)
        arrival = Arrival(via_git=_came_through_git(root / "submission_metadata.json"))
        result = grade_upload(grader, (root / "submission").resolve(), Person(""), rules, arrival)
    if result.status == "grader_error":
        raise GraderError(result.attention)
    found = results(result) | {"execution_time": round(time.monotonic() - started)}
    write_file(root / "results" / "results.json", json.dumps(found, indent=2) + "\n")
    for edit in result.edits or ():
        print(printable(f"{edit.file}, line {edit.line}:\n{edit.before}\nbecomes\n{edit.after}"))
    return f"Score: {result.score}. Protections: {', '.join(result.protections) or 'nothing ran'}."


def _came_through_git(metadata: Path) -> bool:
    try:
        method = json.loads(metadata.read_bytes())["submission_method"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        print(f"No Git credit: {metadata.name} gives no submission_method ({error!r}).")
        return False
    return str(method).lower() in _GIT_METHODS
