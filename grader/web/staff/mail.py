"""Previewing a class's reports as mail, and sending them."""

from flask import abort, request
from flask_talisman import Talisman
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.mailing import mark_arrived, plan_mail
from grader.classroom.timetable import sight_of
from grader.mail.plan import Plan
from grader.service.jobs import add_job, mail_choices
from grader.web.context import done, exercise, page, record_of, site, student_in, user
from grader.web.forms import Choice, Form, Whole, read
from grader.web.routes import INSTRUCTORS, Routes
from grader.web.staff.grading import watch

routes = Routes("mail", "/staff/exercises/<name>/mail")

_FLAGS = ("missing", "flagged")
# An email is styled inline. It can run no script, and has no access to the site.
_EMAIL_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"


class AgainForm(Form):  # type: ignore[misc]
    do = Choice("What to do", ("unknown", "again", "arrived"), needs="Press one of the buttons.")
    logged = Whole("Emails", 0)


@routes.page("", INSTRUCTORS)
def preview(name: str) -> str:
    flags = [flag for flag in _FLAGS if flag in request.values]
    plan = _plan(name, flags)
    shown = next((one for one in plan.due if one.student.id == request.args.get("show")), None)
    shown = shown or next(iter(plan.due), None)
    record = record_of(live := exercise(name))
    values = {"logged": record.mail.count(), "keeps_hidden": sight_of(record).feedback == "later"}
    return page("staff/mail", live=live, plan=plan, flags=flags, shown=shown, **values)


@routes.page("/<id>", INSTRUCTORS)
@Talisman()(content_security_policy=_EMAIL_POLICY, frame_options="SAMEORIGIN")  # type: ignore[untyped-decorator]
def email(name: str, id: str) -> str:
    plan = _plan(name, list(_FLAGS), student_in(exercise(name), id).id)
    found = next((one.email for one in plan.due + plan.sent + plan.unknown if one.email), None)
    return found.html if found else abort(404)


@routes.form("", INSTRUCTORS, back=preview)
def send(name: str) -> Response:
    live = exercise(name)
    _require_server()
    flags = tuple(flag for flag in _FLAGS if flag in request.form)
    return watch(add_job(record_of(live), "mail", user().name, flags=flags))


@routes.form("/again", INSTRUCTORS, back=preview)
def settle(name: str) -> Response:
    """For reports that may not have arrived, or that a student has lost."""
    record, form = record_of(live := exercise(name)), read(AgainForm)
    if not (ids := [student_in(live, id).id for id in request.form.getlist("student")]):
        raise UserError("Tick at least one student.")
    with record.term.transaction():
        is_sending = any(past.job.kind == "mail" for past in record.term.jobs.unfinished())
        if is_sending or form.logged.data != record.mail.count():
            raise UserError(
                "Mail has been sent meanwhile, or is on its way. Look at the list again."
            )
        if form.do.data == "arrived":
            mark_arrived(record, _plan(name, [], *ids))
            return done("They count as sent now.", ".preview", name=name)
        _require_server()
        return watch(add_job(record, "mail", user().name, (), [form.do.data, *_FLAGS], ids))


def _require_server() -> None:
    if not site().service.outbox:
        raise UserError("The site has no mail server. Set one under [mail] in course.toml.")


def _plan(name: str, flags: list[str], *only: str) -> Plan:
    return plan_mail(record_of(exercise(name)), mail_choices(flags), only)
