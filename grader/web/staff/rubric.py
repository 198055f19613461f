"""An exercise's rubric: what people mark, and the most points for each. It is in course.toml."""

from collections import Counter

from flask import request
from msgspec.structs import replace
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.base.text import listed
from grader.classroom.current import CurrentExercise
from grader.classroom.rules.changing import edit_file
from grader.lms.roster.member import letters_only
from grader.scores.result import Points
from grader.service.jobs import add_job
from grader.web.context import (
    done,
    exercise,
    page,
    record_of,
    stored,
    user,
)
from grader.web.forms import Line, Number, read_fields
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
    criteria = listed(f"{criterion} ({most})" for criterion, most in rubric.items())
    what = f"Set the rubric of {own.name} to: {criteria or 'nothing'}."
    edit_file(stored(), {"rubric": rubric}, user().name, what, under=("exercises", own.name))
    return done(
        "The rubric is saved.", "grading.job", number=add_job(record_of(live), "rules", user().name)
    )


def _typed_rubric() -> dict[str, Points]:
    rubric: dict[str, Points] = {}
    rows = [key.removeprefix("criterion-") for key in request.form if key.startswith("criterion-")]
    for row in rows:
        [criterion] = read_fields(**{f"criterion-{row}": Line(longest=200)}).values()
        if not criterion:
            continue
        [most] = read_fields(**{f"most-{row}": Number(f"Points for {criterion!r}")}).values()
        if most is None or not 0 < most <= 100_000:
            raise UserError(f"Give {criterion!r} the most points that it can earn, such as 3.")
        if letters_only(criterion) in ("", *map(letters_only, rubric)):
            raise UserError(f"{criterion!r} needs a name of its own, with a letter or a digit.")
        rubric[criterion] = most
    return rubric


def _marked(live: CurrentExercise) -> Counter[str]:
    """For each criterion, how many students have a mark."""
    log = record_of(live).marking
    return Counter(name for student in live.students for name in log.of(student).marks)
