"""What late work costs in the whole term, and who has an accommodation."""

from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.accommodations import AccommodationRequest, accommodate, describe
from grader.classroom.rules.changing import edit_file
from grader.web.asking import shown_first
from grader.web.context import done, page, stored, term, user
from grader.web.forms import Day, Form, Line, Percent, Text, Whole, read
from grader.web.routes import INSTRUCTORS, Routes

routes = Routes("late_work", "/staff/late-work")


class PolicyForm(Form):  # type: ignore[misc]
    percent_per_day = Percent("Percent a day")
    max_percent = Percent("Percent in all")
    grace_minutes = Whole("Minutes of grace", 0, 100_000)
    slip_days = Whole("Slip days", 0, 999)


class GrantForm(Form):  # type: ignore[misc]
    student = Text()
    days = Whole("More days", 0, 999)
    more_slip_days = Whole("More slip days", 0, 999)
    start = Day("First day")
    reason = Line()


class EndForm(Form):  # type: ignore[misc]
    end = Text()


@routes.page("", INSTRUCTORS)
def show() -> str:
    granted = [(past, describe(past)) for past in stored().accommodations()]
    return page("staff/late_work", late=term().settings.late, granted=granted[::-1])


@routes.form("", INSTRUCTORS, back=show)
def save_policy() -> Response:
    wanted, old = (
        {key: value or 0 for key, value in read(PolicyForm).data.items()},
        term().settings.late,
    )
    if not (changes := {key: new for key, new in wanted.items() if new != getattr(old, key)}):
        return done("The policy is as it was.", ".show")
    what = "; ".join(f"Set late.{key} to {value}" for key, value in changes.items()) + "."
    shown_first(lambda asker: edit_file(stored(), changes, asker, what, under=["late"]))
    return done("The policy is saved, and the scores of every exercise follow it.", "staff.home")


@routes.form("/accommodations", INSTRUCTORS, back=show)
def grant() -> Response:
    form = read(GrantForm)
    if not (form.days.data or form.more_slip_days.data):
        raise UserError("Fill in more days, more slip days, or both.")
    if not term().people:
        raise UserError("Add the class list first, under Settings.")
    request = AccommodationRequest(
        student=form.student.data,
        days=form.days.data or 0,
        slip_days=form.more_slip_days.data or 0,
        start=form.start.data,
        reason=form.reason.data,
        author=user().name,
    )
    return done(" ".join(["Saved.", *map(str, accommodate(stored(), request))]), ".show")


@routes.form("/accommodations/end", INSTRUCTORS, back=show)
def end() -> Response:
    request = AccommodationRequest(student=read(EndForm).end.data, end=True, author=user().name)
    return done(" ".join(["It is taken back.", *map(str, accommodate(stored(), request))]), ".show")
