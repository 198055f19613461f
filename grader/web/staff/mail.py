"""Previewing a class's reports as mail, and sending them."""

from flask import abort, request
from flask_talisman import Talisman
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.mailing import plan_mail
from grader.mail.plan import Plan
from grader.service.jobs import add_job, mail_choices
from grader.web.context import exercise, page, record_of, site, student_in, user
from grader.web.routes import INSTRUCTORS, Routes
from grader.web.staff.grading import watch

routes = Routes("mail", "/staff/exercises/<name>/mail")

_FLAGS = ("missing", "flagged")
# An email is styled inline. It can run no script, and has no access to the site.
_EMAIL_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"


@routes.page("", INSTRUCTORS)
def preview(name: str) -> str:
    flags = [flag for flag in _FLAGS if flag in request.values]
    plan = _plan(name, flags)
    shown = next((one for one in plan.due if one.student.id == request.args.get("show")), None)
    shown = shown or next(iter(plan.due), None)
    return page("staff/mail", live=exercise(name), plan=plan, flags=flags, shown=shown)


@routes.page("/<id>", INSTRUCTORS)
@Talisman()(content_security_policy=_EMAIL_POLICY, frame_options="SAMEORIGIN")  # type: ignore[untyped-decorator]
def email(name: str, id: str) -> str:
    plan = _plan(name, list(_FLAGS), student_in(exercise(name), id).id)
    found = next((one.email for one in plan.due + plan.sent + plan.unknown if one.email), None)
    return found.html if found else abort(404)


@routes.form("", INSTRUCTORS, back=preview)
def send(name: str) -> Response:
    live = exercise(name)
    if not site().service.outbox:
        raise UserError("The site has no mail server. Set one under [mail] in course.toml.")
    flags = tuple(flag for flag in _FLAGS if flag in request.form)
    return watch(add_job(record_of(live), "mail", user().name, flags=flags))


def _plan(name: str, flags: list[str], *only: str) -> Plan:
    return plan_mail(record_of(exercise(name)), mail_choices(flags), only)
