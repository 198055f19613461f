"""Putting the site together: its routes, its protections and its templates."""

import hashlib
import time
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from urllib.parse import urlsplit

import jinja2
from flask import Flask, Response, g, request
from flask_talisman import Talisman
from flask_wtf.csrf import CSRFProtect

from grader.base.due_dates import local_zone, named_zone
from grader.base.errors import UserError
from grader.classroom.publishing import publish_a_few
from grader.classroom.sign_in import cookie_key
from grader.report.outline import pasteable
from grader.report.pages import FILTERS, FOLDER
from grader.web import assets, demo, lti, pictures, sign_in
from grader.web.access import SESSION_DAYS, VISITOR, guard, proxy_login
from grader.web.context import Site, name_of, plain, stored, term, user
from grader.web.errors import error_page
from grader.web.staff import (
    grading,
    groups,
    home,
    insight,
    late_work,
    lms,
    mail,
    marking,
    rubric,
    settings,
    students,
    totals,
)
from grader.web.student import exercises, handouts, reports

# The server puts the time that a request came among its headers, under this name. A sender
# cannot, because the names of their headers are turned into capitals.
ARRIVED = "grader.arrived"
_MODULES = (assets, sign_in, lti, demo, exercises, handouts, reports, pictures)
_STAFF_MODULES = (home, grading, insight, marking, students, mail)
_SETTING_MODULES = (settings, late_work, rubric, groups, totals, lms)
_OWN_ONLY = ("script-src", "style-src", "img-src", "connect-src", "frame-src", "form-action")
_POLICY = dict.fromkeys(("default-src", "base-uri", "frame-ancestors"), "'none'")
_POLICY |= dict.fromkeys(_OWN_ONLY, "'self'")


def create_app(site: Site) -> Flask:
    app, address = Flask(__name__, static_folder=None), urlsplit(site.url)
    secret = cookie_key(site.service.term)
    app.extensions["site"] = site
    app.config.update(
        SECRET_KEY=secret,
        # Cookies know no ports, so two sites on one machine need a name each.
        SESSION_COOKIE_NAME=f"grader-{hashlib.sha256(secret.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_PATH=address.path or "/",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=SESSION_DAYS),
        TRUSTED_HOSTS=site.hosts,
        MAX_FORM_PARTS=2100,
        WTF_CSRF_TIME_LIMIT=None,  # a page may have been open for hours when the deadline comes
        WTF_CSRF_SSL_STRICT=False,  # it compares with the Host header, which proxies rewrite
    )
    # In this order: nothing is read of a request that its sender may not make.
    app.before_request(_begin)
    app.after_request(_allow_frames)  # these run in reverse, so it has the last word
    Talisman(
        app,
        force_https=False,  # that is the proxy's job
        session_cookie_secure=address.scheme == "https",
        content_security_policy=_POLICY,
        frame_options="DENY",
        referrer_policy="same-origin",
        strict_transport_security_include_subdomains=False,
    )
    app.before_request(guard)
    CSRFProtect(app).exempt(lti.routes.blueprint)  # each has a signed token or a ticket instead
    app.after_request(_forbid_caching)
    app.after_request(_show_changes)
    app.teardown_request(lambda error: g.stored.close() if "stored" in g else None)
    app.register_error_handler(Exception, error_page)
    add_routes(app)
    _set_up_templates(app, site)
    return app


def add_routes(app: Flask) -> None:
    for module in (*_MODULES, *_STAFF_MODULES, *_SETTING_MODULES):
        app.register_blueprint(module.routes.blueprint)


def _begin() -> None:
    g.time = float(request.environ.get(f"HTTP_{ARRIVED}") or time.time())
    g.user, g.problem, g.kept_uploads = VISITOR, "", {}


def _allow_frames(response: Response) -> Response:
    """For the few pages that stand in an LMS's page, or lead back to it. They use no session."""
    if g.get("is_for_lms"):
        policy = _POLICY | dict.fromkeys(("frame-ancestors", "form-action"), "*")
        response.headers["Content-Security-Policy"] = "; ".join(map(" ".join, policy.items()))
        del response.headers["X-Frame-Options"]
    return response


def _show_changes(response: Response) -> Response:
    """The next page, and the files of a student or two, show at once what staff have changed."""
    if request.method == "POST" and response.status_code == 303 and user().is_staff:
        term().refresh(files_too=True)
        with suppress(UserError, OSError):  # the watcher meets it too, and tells of it
            publish_a_few(stored())
    return response


def _forbid_caching(response: Response) -> Response:
    """On a shared computer, Back must not show the last student's report."""
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _set_up_templates(app: Flask, site: Site) -> None:
    jinja = app.jinja_env
    jinja.loader = jinja2.FileSystemLoader([Path(__file__).with_name("templates"), FOLDER])
    jinja.autoescape, jinja.undefined = True, jinja2.StrictUndefined
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.filters.update(FILTERS, pasteable=pasteable, when=_when, plain=plain, who=name_of)
    jinja.globals.update(site=site, term=site.service.current, user=user, asset=assets.asset)
    jinja.globals.update(
        retyped=_retyped, plain=plain, draft_owner=_draft_owner, proxy_login=proxy_login
    )


def _retyped(field: str, otherwise: object = "") -> object:
    """What was typed into a form that is shown again."""
    return request.form[field].strip() if g.problem and field in request.form else otherwise


def _draft_owner() -> str:
    """Whose typed text it is, on a computer that several people use."""
    return hashlib.sha256(f"{term().path} {user().holder}".encode()).hexdigest()[:12]


def _when(moment: datetime | str, zone: tzinfo | None = None, seconds: bool = False) -> str:
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    name = term().settings.timezone
    local = moment.astimezone(zone or (named_zone(name) if name else local_zone()))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M{':%S' if seconds else ''} %Z}"
