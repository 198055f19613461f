"""An exercise's rubric: what people mark, and the most points for each. It is in course.toml."""

from collections import Counter

from flask import request
from msgspec.structs import replace
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.base.text import listed, one_line
from grader.lms.roster.member import letters_only
from grader.record.job_log import Job
from grader.record.marking_log import MarkingLog
from grader.scores.result import Points
from grader.term.live.editing import edit_settings
from grader.term.live.exercises import LiveExercise
from grader.web.context import (
    done,
    exercise,
    note_event,
    page,
    record_of,
    site,
    term,
    typed,
    typed_points,
    user,
)
from grader.web.routes import INSTRUCTORS, Routes

routes = Routes("rubric", "/staff/exercises/<name>/rubric")

_EMPTY_ROWS = 4


@routes.page("", INSTRUCTORS)
def show(name: str) -> str:
    live = exercise(name)
    rows = [*live.exercise.rubric.items(), *[("", "")] * _EMPTY_ROWS]
    return page("staff/rubric", live=live, rows=rows, marked=_marked(live))


@routes.form("", INSTRUCTORS, back=show)
def save(name: str) -> Response:
    live, rubric = exercise(name), _typed_rubric()
    own = live.exercise
    if list(rubric.items()) == list(own.rubric.items()):
        return done("The rubric is as it was.", ".show", name=name)
    own.overridden(replace(own.overrides, rubric=rubric))  # raises if it does not suit the exercise
    lost = [repr(one) for one in _marked(live) if one in own.rubric and one not in rubric]
    if lost and "drop" not in request.form:
        raise UserError(
            f"There are marks for {listed(lost)}, which would no longer count. Keep the name as it "
            'was, or tick "Leave out marks whose criterion is gone".'
        )
    edit_settings(term().settings_file, {"rubric": rubric}, under=("exercises", own.name))
    term().refresh()
    note_event(f"Set the rubric of {own.name} to {rubric}.")
    same = [one.name for one in term().exercises.values() if one.exercise.name == own.name]
    jobs = {out: site().service.jobs.add(Job("rules", out, user().name)) for out in same}
    return done("The rubric is saved.", "grading.job", number=jobs[name])


def _typed_rubric() -> dict[str, Points]:
    rubric: dict[str, Points] = {}
    rows = [key.removeprefix("criterion-") for key in request.form if key.startswith("criterion-")]
    for row in rows:
        if not (criterion := one_line(typed(f"criterion-{row}"))[:200]):
            continue
        most = typed_points(f"most-{row}", f"Points for {criterion!r}")
        if most is None or not 0 < most <= 100_000:
            raise UserError(f"Give {criterion!r} the most points that it can earn, such as 3.")
        if letters_only(criterion) in ("", *map(letters_only, rubric)):
            raise UserError(f"{criterion!r} needs a name of its own, with a letter or a digit.")
        rubric[criterion] = most
    return rubric


def _marked(live: LiveExercise) -> Counter[str]:
    """For each criterion, how many students have a mark."""
    log = MarkingLog(record_of(live))
    return Counter(name for student in live.students for name in log.marking(student.id).marks)
