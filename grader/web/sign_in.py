"""Signing in by a mailed link, and signing out."""

import re
from contextlib import closing
from functools import partial
from urllib.parse import quote, urlencode

from flask import abort, current_app, redirect, request, session, url_for
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom import Term
from grader.classroom.current import CurrentTerm
from grader.classroom.directory import OWNER, Role, User
from grader.classroom.sign_in import LINK_MINUTES, new_link
from grader.lms.roster.member import folded
from grader.mail.message import Email, Mailbox, link_email
from grader.web.access import client_address, end_session, start_session
from grader.web.context import done, page, site, stored, term, user
from grader.web.forms import Form, Line, Text, read
from grader.web.routes import ACCESS, EVERYONE, NOBODY, Routes

routes = Routes("sign_in")
routes.blueprint.record(
    lambda setup: setup.app.extensions.update(limiter=MovingWindowRateLimiter(MemoryStorage()))
)

_PER_ADDRESS = RateLimitItemPerMinute(4, 15)
# A whole lab may share one network address, so its count starts again when a link is used.
_PER_CLIENT = RateLimitItemPerMinute(40, 15)


class AddressForm(Form):  # type: ignore[misc]
    address = Text()


class NameForm(Form):  # type: ignore[misc]
    name = Line(longest=100)


@routes.page("/sign-in", EVERYONE)
def form() -> str | Response:
    if user().role != Role.VISITOR and not site().is_demo:
        return redirect(url_for("student.home"))
    return _form()


def _form() -> str:
    return page("sign_in", has_mail=bool(site().service.outbox))


@routes.form("/sign-in", EVERYONE, back=_form)
def ask_for_link() -> str:
    """Nothing here depends on whether the address is known."""
    outbox, limiter = site().service.outbox, current_app.extensions["limiter"]
    if outbox is None:
        raise UserError("This site cannot send mail yet. Ask your instructor for a link.")
    try:
        Mailbox.checked("", address := read(AddressForm).address.data)
    except ValueError:
        raise UserError("Write your whole email address, such as name@example.edu.") from None
    limits = [(_PER_CLIENT, client_address()), (_PER_ADDRESS, folded(address))]
    if not all(limiter.hit(limit, key) for limit, key in limits):
        abort(
            429,
            "Several links have been asked for and not used. Look for one in your mail and your "
            "spam, or try again in 15 minutes.",
        )
    outbox.post(partial(_link_email, term(), address, session.get("next", "")))
    return page("link_sent", address=address, minutes=LINK_MINUTES)


def _link_email(live: CurrentTerm, address: str, then: str) -> Email | None:
    if not (person := live.directory.find(address)):
        return None
    with closing(Term(live.path)) as record:
        link = new_link(record, person.holder)
    link += f"?{urlencode({'next': then})}" if then not in ("", "/") else ""  # for another browser
    text = (
        f"Open this link to sign in to {live.title}. It works once, within {LINK_MINUTES} "
        "minutes. If you did not ask for it, you can ignore this email."
    )
    name = "" if person.is_staff else person.name
    return link_email(name, person.address, f"Sign in to {live.title}", text, link)


@routes.page("/sign-in/<token>", EVERYONE)
def link(token: str) -> str | tuple[str, int]:
    """Mail scanners open links, so it takes a button to use one up."""
    holder = stored().links.holder(token)
    if holder is None or not (person := term().directory.holder(holder)):
        return _spent()
    return page("link", person=person, is_owner=holder == OWNER)


@routes.form("/sign-in/<token>", EVERYONE, back=lambda token: _form())
def use_link(token: str) -> Response | tuple[str, int]:
    holder = stored().links.use_up(token)
    if holder is None or not (person := term().directory.holder(holder)):
        return _spent()
    current_app.extensions["limiter"].clear(_PER_ADDRESS, folded(person.address))
    current_app.extensions["limiter"].clear(_PER_CLIENT, client_address())
    then = request.args.get("next") or session.get("next", "/")
    start_session(holder)
    if holder == OWNER:
        session["name"] = read(NameForm).name.data
    return redirect(request.script_root + (quote(then) if _is_page_for(person, then) else "/"), 303)


def _is_page_for(person: User, path: str) -> bool:
    try:
        endpoint, _ = current_app.url_map.bind("").match(path, "GET")
    except HTTPException:
        return False
    is_own = re.match(r"/\w", path) and not endpoint.startswith("sign_in.")
    return bool(is_own) and person.role in ACCESS.get(endpoint, NOBODY).roles


def _spent() -> tuple[str, int]:
    text = f"A link works once, and for {LINK_MINUTES} minutes. Ask for a new one."
    return page("error", heading="This link no longer works", text=text), 410


@routes.form("/sign-out", EVERYONE, back=_form)
def sign_out() -> Response:
    end_session()
    return done("You are signed out.", "sign_in.form")
