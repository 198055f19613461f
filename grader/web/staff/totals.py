"""What makes a term's total, and one exercise's checks that everyone gets."""

from flask import request
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.publishing import read_overview
from grader.classroom.rules.changing import edit_file
from grader.text import listed
from grader.web.context import done, exercise, page, record_of, stored, term, user
from grader.web.forms import Number, Whole, read_fields
from grader.web.routes import INSTRUCTORS, Routes
from grader.web.staff.grading import regrade
from grader.web.staff.insight import gradebook, totals_now

routes = Routes("totals", "/staff")


@routes.form("/gradebook/total", INSTRUCTORS, back=gradebook)
def save_total() -> Response:
    exercises = {live.exercise.name: live.title for live in term().exercises.values()}
    fields = {
        f"weight-{name}": Number(f"The weight of {title}") for name, title in exercises.items()
    }
    typed = read_fields(drop=Whole("Exercises to drop", 0, 999), **fields)
    weights = {name: typed[f"weight-{name}"] for name in exercises}
    if request.form.get("was", totals_now()) != totals_now():
        raise UserError(
            f"Someone has changed this meanwhile, to: {totals_now()}. Save again to replace that."
        )
    if all(weight == 0 for weight in weights.values()):
        raise UserError("Give at least one exercise a weight above 0.")
    if any(weight and not 0 <= weight <= 100_000 for weight in weights.values()):
        raise UserError("A weight is a number that is 0 or more.")
    if any(weights.values()) and (lacking := [exercises[n] for n in weights if weights[n] is None]):
        raise UserError(
            f"Give every exercise a weight, or none. These lack one: {listed(lacking)}."
        )
    changes = {
        f"exercises.{n}.weight": w for n, w in weights.items() if w != term().settings.of(n).weight
    }
    if (drop := typed["drop"] or 0) != term().settings.gradebook.drop_lowest:
        changes["gradebook.drop_lowest"] = drop
    if changes:
        shown = listed(f"{name} {weight}" for name, weight in weights.items() if weight is not None)
        what = f"Set the weights to {shown or 'the points'}, with {drop} dropped."
        edit_file(stored(), changes, Asker(user().name, says_yes=True), what)
    return done("The totals follow that now.", "insight.whole_term")


@routes.page("/exercises/<name>/checks", INSTRUCTORS)
def checks(name: str) -> str:
    live = exercise(name)
    return page("staff/checks", live=live, rates=read_overview(record_of(live))[0].rates)


@routes.form("/exercises/<name>/checks", INSTRUCTORS, back=checks)
def free_checks(name: str) -> Response:
    """Only the boxes that were changed count, so an older tab undoes nothing."""
    live = exercise(name)
    ticked, was = ({*request.form.getlist(field)} for field in ("free", "was"))
    known = {key[1] for key in read_overview(record_of(live))[0].tried}
    if ticked - was - known:
        raise UserError("The checks have changed since you opened this page. Look at them again.")
    before = {*live.exercise.overrides.free}
    if (free := (before | (ticked - was)) - (was - ticked)) == before:
        return done("The checks are as they were.", ".checks", name=name)
    what = f"Freed these checks of {name}: {listed(sorted(free), 50) or 'none'}."
    under = ("exercises", live.exercise.name)
    edit_file(
        stored(), {"free": sorted(free) or None}, Asker(user().name, says_yes=True), what, under
    )
    term().refresh(files_too=True)
    return regrade(name)
