"""Finding out who makes a request, and whether they may."""

import hmac
import os
from dataclasses import replace
from urllib.parse import urlsplit

from flask import abort, g, redirect, request, session, url_for
from werkzeug.wrappers import Response

from grader.classroom.directory import Role, User
from grader.classroom.lti.course import is_account_of
from grader.web.context import stored, term
from grader.web.routes import ACCESS, NOBODY

SESSION_DAYS = 14
PROXY_SECRET = "GRADER_PROXY_SECRET"
VISITOR = User(Role.VISITOR)


def guard() -> Response | None:
    """Runs before every view, and before the request's body is read."""
    if request.endpoint == "assets.file":  # they are the same for everyone, and may be cached
        return None
    if stored().version != term().version:
        term().refresh()
    g.user = _from_proxy() or _from_session() or VISITOR
    if g.user.is_instructor != session.get("large", False):
        session["large"] = g.user.is_instructor  # for `server.py`, which cannot wait for a look-up
    if request.routing_exception:
        return None
    access = ACCESS.get(request.endpoint or "", NOBODY)
    if g.user.role in access.roles:
        request.max_content_length = access.largest_body
        return None
    if g.user is VISITOR and request.method != "POST" and not proxy_login():
        session["next"] = request.path.removesuffix("/progress")[:300]
        return redirect(url_for("sign_in.form"))
    if g.user is VISITOR and request.referrer:  # a form, sent after the session had ended
        session["next"] = urlsplit(request.referrer).path.removeprefix(request.script_root)[:300]
    abort(403)


def start_session(holder: str) -> None:
    end_session()
    session["token"] = stored().sessions.issue(holder, SESSION_DAYS * 86400)
    session.permanent = True


def start_from_lms(person: User, subject: str) -> None:
    """One who is signed in already keeps their session, so the forms in other tabs still work."""
    if (known := _from_session()) and known.holder == person.holder:
        stored().sessions.extend(session["token"], SESSION_DAYS * 86400)
    else:
        start_session(person.holder)
    session["subject"] = subject


def end_session() -> None:
    if token := session.get("token"):
        stored().sessions.use_up(token)
    session.clear()


def client_address() -> str:
    """Behind a proxy, the last address that it was given. A client can forge those before it."""
    return request.access_route[-1] if _is_proxy() else request.remote_addr or ""


def proxy_login() -> str:
    """Whom the campus's single sign-on vouches for, if the site is set to believe it."""
    header = term().settings.site.user_header
    if not (header and _is_proxy()) or sign_on_problem(header):
        return ""
    secret, given = os.environ[PROXY_SECRET], request.headers.get("X-Proxy-Secret", "")
    if not hmac.compare_digest(os.fsencode(secret), given.encode("latin-1")):
        return ""
    return request.headers.get(header, "").encode("latin-1").decode("utf-8", "replace").strip()


def sign_on_problem(header: str) -> str:
    """Why a visitor could send `user_header` themselves. Empty if they cannot."""
    if "_" in header:
        return (
            f"`user_header` cannot be {header}, since a header with _ in its name never arrives, "
            "and a visitor's own would be read in its place. Use X-Remote-User, here and in the "
            "proxy."
        )
    if header and not os.environ.get(PROXY_SECRET):
        return (
            f"`user_header` needs the proxy's secret. Put a long random text in {PROXY_SECRET}, "
            "and have the proxy send it as X-Proxy-Secret."
        )
    return ""


def _is_proxy() -> bool:
    return request.remote_addr in term().settings.site.proxies


def _from_proxy() -> User | None:
    return term().directory.find(proxy_login(), logins_too=True)


def _from_session() -> User | None:
    if not (token := session.get("token")):
        return None
    holder = stored().sessions.holder(token)
    found = None if holder is None else term().directory.holder(holder)
    if found and found.key and (subject := session.get("subject")):
        found = found if is_account_of(stored(), term().lms_course, subject, found.key) else None
    return replace(found, name=session["name"]) if found and session.get("name") else found
