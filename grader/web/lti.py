"""The addresses that an LMS calls. A term with no `[[lti]]` has none, unless it is being set up.

A launch goes login, the LMS, launch, enter. The LMS's answer is a POST from another site, so it
comes without cookies. So it is passed on to `enter`, which checks that this browser began it.
"""

import hmac
import secrets
from collections import deque
from typing import NamedTuple, cast

from flask import abort, current_app, flash, g, jsonify, redirect, request, url_for
from itsdangerous import BadData, SignatureExpired, URLSafeTimedSerializer
from werkzeug.wrappers import Response

from grader.base.addresses import is_secure
from grader.base.errors import UserError
from grader.classroom.changes import Asker
from grader.classroom.directory import User
from grader.classroom.lti import picking, setting_up
from grader.classroom.lti.admitting import UnknownDeployment, admit, picker
from grader.classroom.lti.course import record_for
from grader.classroom.lti.tickets import LOGIN_SECONDS, keep_launch, kept_launch, spend_nonce
from grader.course.settings import Registration
from grader.lms.lti.calling import LmsError
from grader.lms.lti.launch import AGAIN, TELL, Launch, Refusal, login_address, read_launch, tidy
from grader.lms.lti.links import signed_links
from grader.lms.lti.registering import PICKING, Tool
from grader.web.access import start_from_lms
from grader.web.context import page, plain, site, stored, term, user
from grader.web.routes import Routes

routes = Routes("lti", "/lti")
routes.blueprint.record(lambda setup: setup.app.extensions.update(refused=deque(maxlen=5)))

_LOGIN_FIELDS = ("iss", "client_id", "login_hint", "lti_message_hint", "target_link_uri")
_NO_LAUNCH = "This is no launch"


class Refused(NamedTuple):
    time: float
    heading: str
    text: str
    launch: Launch | None  # if only its deployment was unknown


def tool() -> Tool:
    return Tool(term().title, site().url)


def refused_launches() -> "deque[Refused]":
    """The last few, for the instructor. Anyone can cause one, so they are not stored."""
    return cast("deque[Refused]", current_app.extensions["refused"])


@routes.blueprint.before_request
def _require_lms() -> None:
    is_for_setting_up = request.endpoint in ("lti.keys", "lti.register")
    if request.endpoint == "lti.login" and _waits_for_acceptance():
        text = "On this site, the instructor has to accept it, under Settings, LMS."
        raise Refusal("The registration is not finished", f"{text} After that: {AGAIN}")
    if not (term().settings.lti or (is_for_setting_up and setting_up.is_setting_up(stored()))):
        abort(404)


@routes.blueprint.errorhandler(Refusal)
@routes.blueprint.errorhandler(LmsError)
def _refuse(error: Refusal | LmsError) -> tuple[str, int]:
    if isinstance(error, Refusal):
        heading, text, status = error.heading, str(error), 403
    else:
        heading, text, status = "The LMS cannot be reached", f"{error} Wait a minute. {AGAIN}", 503
    if heading != _NO_LAUNCH:
        launch = error.launch if isinstance(error, UnknownDeployment) else None
        refused_launches().appendleft(Refused(g.time, heading, text, launch))
    return _page("notice", heading=heading, text=text), status


@routes.from_lms("/keys", "GET")
def keys() -> Response:
    return jsonify(keys=[setting_up.own_key(stored()).public])


@routes.from_lms("/login", "GET", "POST")
def login() -> str | Response:
    given = {name: request.values[name] for name in _LOGIN_FIELDS if name in request.values}
    if not given.get("iss") or "login_hint" not in given:
        raise Refusal(_NO_LAUNCH, "Open the exercise from your course in the LMS.")
    registration = _registration(given["iss"], given.get("client_id", ""))
    is_framed = request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame", "object", "embed")
    if is_framed and not _is_for_picking(given):
        return _page("window", fields=given)
    nonce = secrets.token_urlsafe(24)
    state = _states().dumps([*registration.key, nonce])
    response = redirect(login_address(registration, given, tool().launch_url, state, nonce), 303)
    secure = site().url.startswith("https:")
    response.set_cookie(
        *(_cookie(nonce), nonce, LOGIN_SECONDS),
        path=url_for(".enter"),
        secure=secure,
        httponly=True,
        samesite="Lax",
    )
    g.is_for_lms = True
    return response


@routes.from_lms("/launch", "GET", "POST")
def launch() -> str | Response:
    if why := request.form.get("error_description") or request.form.get("error"):
        raise Refusal("The LMS did not sign you in", f"It says: {tidy(why)}. {AGAIN}")
    if not (token := request.form.get("id_token")):
        raise Refusal(_NO_LAUNCH, "Open the exercise from your course in the LMS.")
    try:
        issuer, client, nonce = _states().loads(request.form.get("state", ""), LOGIN_SECONDS)
    except SignatureExpired:
        raise Refusal("This launch has expired", AGAIN) from None
    except BadData:
        raise Refusal("This launch was begun elsewhere", AGAIN) from None
    launched = read_launch(token, _registration(issuer, client), nonce)
    spend_nonce(stored(), nonce)
    if launched.picking:  # it stays in the frame, and signs nobody in
        _admit(launched)
        return _choices(launched, keep_launch(stored(), launched, nonce))
    g.is_for_lms = True
    return redirect(url_for(".enter", ticket=keep_launch(stored(), launched, nonce)), 303)


@routes.from_lms("/enter", "GET")
def enter() -> Response:
    launched, nonce = kept_launch(stored(), request.args.get("ticket", ""), is_picking=False)
    if not hmac.compare_digest(request.cookies.get(_cookie(nonce), "").encode(), nonce.encode()):
        raise Refusal(
            "This launch was begun elsewhere",
            f"{AGAIN} If that does not help, open the link in a new tab, and allow this site's "
            "cookies.",
        )
    person = _admit(launched)
    start_from_lms(person, launched.user.subject)
    response = redirect(_destination(launched.exercise, person), 303)
    response.delete_cookie(_cookie(nonce), path=url_for(".enter"))
    return response


@routes.from_lms("/pick", "POST")
def pick() -> str | tuple[str, int]:
    launched, _ = kept_launch(stored(), ticket := request.form.get("ticket", ""), is_picking=True)
    assert launched.picking
    asker = Asker(picker(stored(), term().settings, launched).name)
    names = request.form.getlist("exercise")
    try:
        if "cancel" in request.form:
            names = []
        elif not names or (names[1:] and not launched.picking.takes_many):
            raise UserError("Choose an exercise.")
        links = picking.pick(stored(), term(), names, "open" in request.form, asker)
    except UserError as error:
        g.problem = plain(error)
        return _choices(launched, ticket), 400
    term().refresh()
    site().service.grades.expect_columns()
    key = setting_up.own_key(stored())
    answer = signed_links(links, tool().launch_url, launched.course, launched.picking, key)
    return _page("picked", address=launched.picking.return_url, answer=answer)


@routes.from_lms("/register/<token>", "GET", "POST")
def register(token: str) -> str | tuple[str, int]:
    """Mail scanners open links, so it takes a button."""
    if not setting_up.is_invitation(stored(), token):
        text = (
            "It works once. If the LMS does not list the tool, ask the instructor for a new link."
        )
        return _page("notice", heading="This link no longer works", text=text), 410
    if not (address := request.args.get("openid_configuration")):
        text = (
            "An administrator pastes it into the LMS, where that asks for a tool's registration "
            "address. If you are a student, open the exercise from your course instead."
        )
        return _page("notice", heading="This link is for the LMS", text=text)
    if request.method == "POST":
        try:
            lms_token = request.args.get("registration_token", "")
            setting_up.register_with(stored(), tool(), token, address, lms_token)
            return _page("register", is_done=True)
        except UserError as error:
            g.problem = plain(error)
    return _page("register", is_done=False), 400 if g.problem else 200


def _page(template: str, **values: object) -> str:
    g.is_for_lms = True
    return page(f"lti/{template}", **values)


def _waits_for_acceptance() -> bool:
    """Whether the LMS that is calling has registered, and no instructor has accepted that yet."""
    if not (offer := setting_up.offer(stored())) or request.values.get("iss") != offer.issuer:
        return False
    is_known = any(one.key == offer.key for one in term().settings.lti)
    return not is_known and request.values.get("client_id") == offer.client_id


def _is_for_picking(login: dict[str, str]) -> bool:
    """Moodle's hint tells, even if the tool has been given no address for picking."""
    is_moodles = "ContentItemSelectionRequest" in login.get("lti_message_hint", "")
    return is_moodles or PICKING in login.get("target_link_uri", "")


def _states() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], "lti state")


def _cookie(nonce: str) -> str:
    """Each launch has its own, so that two at once both work."""
    return f"lti-{nonce[:8]}"


def _registration(issuer: str, client_id: str) -> Registration:
    """A login need not name its client id."""
    found = [
        one
        for one in term().settings.lti
        if one.issuer == issuer and client_id in ("", one.client_id)
    ]
    if (tied := term().lms_course) and found[1:]:
        found = [one for one in found if one.client_id == tied.client_id]
    if len(found) != 1:
        text = (
            f"Its issuer is {tidy(issuer)}, and its client id is {tidy(client_id) or 'not given'}."
        )
        raise Refusal("This site is not registered with that LMS", f"{text} {TELL}")
    return found[0]


def _admit(launched: Launch) -> User:
    return admit(stored(), term().settings, launched, user().is_instructor)


def _choices(launched: Launch, ticket: str) -> str:
    assert launched.picking
    if not is_secure(launched.picking.return_url.partition("#")[0]):
        raise Refusal("The LMS's address is not safe", f"It must start with https://. {TELL}")
    choices = picking.choices(stored(), term())
    return _page("pick", choices=choices, ticket=ticket, takes_many=launched.picking.takes_many)


def _destination(name: str, person: User) -> str:
    term().refresh()
    record = record_for(stored(), name)
    live = record and term().exercises.get(record.name)
    if live and person.is_staff:
        return url_for("insight.overview", name=live.name)
    if live and live.is_released and person.key in live.by_key:
        return url_for("student.exercise_page", name=live.name)
    if name and person.is_staff:
        flash(f"That link is for {name}, which is not in this term. An instructor can add it here.")
    elif name:
        flash("That exercise is not open yet.")
    return url_for("staff.home" if person.is_staff else "student.home")
