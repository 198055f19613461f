"""Grading inside Gradescope's container, in the folder that `run_autograder` has prepared.

That script has already written a results.json which says that the grader failed. So whatever
goes wrong here is only printed, for the staff, and that file stays.

If the container lacks Landlock or seccomp, student code runs as the user 65534, with whichever of
the two it has. The script first makes `source/`, `results/`, `submission/`, the metadata and
`/tmp/autograder.zip` unreadable to other users.
"""

import json
import time
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.base.cells import line_name
from grader.base.errors import GraderError
from grader.base.files import write_file
from grader.base.formats import require_format
from grader.course.autograder import FILE, FORMAT, Autograder
from grader.course.course import Course
from grader.grading.grader import Grader
from grader.grading.single import grade_upload
from grader.judge.session.options import Options
from grader.report.gradescope import results
from grader.scores.adjustments import apply_policy
from grader.scores.result import Person
from grader.scores.rules import Arrival, Rules
from grader.text import printable

_GIT_METHODS = ("github", "bitbucket", "gitlab")
_Time = Annotated[datetime, Meta(tz=True)]


def grade_for_gradescope(root: Path, reference_only: bool) -> str:
    """Grade the submission below `root`, and return a line for the staff's log."""
    started = time.monotonic()
    chosen = msgspec.json.decode((root / "source" / FILE).read_bytes(), type=Autograder)
    require_format(chosen.format, FORMAT, FILE)
    exercise = Course.open(root / "source" / "course").exercise(chosen.exercise)
    exercise = exercise.overridden(chosen.overrides)
    options = Options(
        feedback="hints" if chosen.feedback == "hints" else "full", sandbox="container"
    )
    with Grader(exercise, options, 1) as grader:
        grader.check_reference()
        if reference_only:
            return f"The reference solution of {exercise.name} gets full marks."
        rules = Rules(style=chosen.style, git=chosen.git, slips=chosen.slips)
        metadata = root / "submission_metadata.json"
        arrival = Arrival(via_git=_came_through_git(metadata))
        if chosen.late:
            submitted, due = _times(metadata)
            rules = replace(rules, due=due, timezone=chosen.timezone or "UTC", late=chosen.late)
            arrival = replace(arrival, time=submitted)
        checked, style = grade_upload(grader, (root / "submission").resolve(), Person(""))
    scored = partial(apply_policy, style=style, rules=rules, arrival=arrival)
    result = scored(checked)
    if result.status == "grader_error":
        raise GraderError(result.attention)
    found = results(checked, scored, chosen.feedback) | {
        "execution_time": round(time.monotonic() - started)
    }
    write_file(root / "results" / "results.json", json.dumps(found, indent=2) + "\n")
    for edit in result.edits or ():
        place = f"{edit.file}, {line_name(edit.line, edit.cell)}"
        print(printable(f"{place}:\n{edit.before}\nbecomes\n{edit.after}"))
    return f"Score: {result.score}. Protections: {', '.join(result.protections) or 'nothing ran'}."


def _came_through_git(metadata: Path) -> bool:
    try:
        method = json.loads(metadata.read_bytes())["submission_method"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        print(f"No Git credit: {metadata.name} gives no submission_method ({error!r}).")
        return False
    return str(method).lower() in _GIT_METHODS


class _Assignment(Struct):
    due_date: _Time | None = None


class _User(Struct):
    assignment: _Assignment = msgspec.field(default_factory=_Assignment)


class _Times(Struct):
    created_at: _Time
    assignment: _Assignment
    users: list[_User] = []


def _times(metadata: Path) -> tuple[datetime, str]:
    """When the work came in, and when it was due. Of several due dates, the latest counts."""
    try:
        found = msgspec.json.decode(metadata.read_bytes(), type=_Times)
    except (OSError, msgspec.DecodeError) as error:
        raise GraderError(f"Lateness is not known: {metadata.name}: {error}.") from error
    dates = [a.due_date for a in (found.assignment, *(u.assignment for u in found.users))]
    due = max(filter(None, dates), default=None)
    # Without its seconds, as Gradescope shows it, so that all of that minute is on time.
    return found.created_at, due.isoformat(timespec="minutes") if due else ""
