"""What late work costs in the whole term, and who has an accommodation."""

from datetime import date

from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.base.text import one_line
from grader.record.job_log import Job
from grader.scores.result import Points
from grader.term.accommodations import AccommodationRequest, accommodate, describe
from grader.term.live.editing import edit_settings
from grader.web.context import (
    done,
    note_event,
    page,
    site,
    term,
    typed,
    typed_number,
    typed_points,
    user,
)
from grader.web.routes import INSTRUCTORS, Routes

routes = Routes("late_work", "/staff/late-work")


@routes.page("", INSTRUCTORS)
def show() -> str:
    with term().record() as record:
        granted = [(past, describe(past.accommodation)) for past in record.accommodations()]
    return page("staff/late_work", late=term().settings.late, granted=granted[::-1])


@routes.form("", INSTRUCTORS, back=show)
def save_policy() -> Response:
    wanted = {
        "percent_per_day": _percent("percent_per_day", "Percent a day"),
        "max_percent": _percent("max_percent", "Percent in all"),
        "grace_minutes": typed_number("grace_minutes", "Minutes of grace", 0, 100_000) or 0,
        "slip_days": typed_number("slip_days", "Slip days", 0, 999) or 0,
    }
    old = term().settings.late
    if not (changes := {key: new for key, new in wanted.items() if new != getattr(old, key)}):
        return done("The policy is as it was.", ".show")
    edit_settings(term().settings_file, changes, under=["late"])
    term().refresh()
    note_event("; ".join(f"Set late.{key} to {value}" for key, value in changes.items()) + ".")
    for name in term().exercises:
        site().service.jobs.add(Job("rules", name, user().name))
    return done("The policy is saved, and the scores of every exercise follow it.", "staff.home")


@routes.form("/accommodations", INSTRUCTORS, back=show)
def grant() -> Response:
    days = typed_number("days", "More days", 0, 999) or 0
    slip_days = typed_number("more_slip_days", "More slip days", 0, 999) or 0
    if not (days or slip_days):
        raise UserError("Fill in more days, more slip days, or both.")
    if not term().directory.students:
        raise UserError("Add the class list first, under Settings.")
    try:
        start = date.fromisoformat(typed("start")) if typed("start") else None
    except ValueError as error:
        raise UserError("Write the first day like this: 2026-10-20.") from error
    request = AccommodationRequest(
        student=typed("student"),
        days=days,
        slip_days=slip_days,
        start=start,
        reason=one_line(typed("reason"))[:500],
        course=term().course,
        author=user().name,
    )
    return done(" ".join(["Saved.", *accommodate(term().folder, request)]), ".show")


@routes.form("/accommodations/end", INSTRUCTORS, back=show)
def end() -> Response:
    request = AccommodationRequest(student=typed("end"), end=True, course=term().course)
    changes = accommodate(term().folder, request)
    note_event(f"Took back the accommodation of {request.student}.")
    return done(" ".join(["It is taken back.", *changes]), ".show")


def _percent(field: str, label: str) -> Points:
    percent = typed_points(field, label)
    if percent is None or not 0 <= percent <= 100:
        raise UserError(f"{label}: write a number from 0 to 100.")
    return percent
