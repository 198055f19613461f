"""Error pages. Each says what happened, and what to do."""

import logging

from flask import request
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, SecurityError

from grader.base.errors import UserError
from grader.classroom.directory import Role
from grader.web.access import proxy_login
from grader.web.context import page, plain, user
from grader.web.routes import ACCESS, NOBODY

log = logging.getLogger(__name__)

_NOTHING_CHANGED = "Nothing was handed in or changed."


def too_large(megabytes: int) -> str:
    return (
        f"That is too much to send: the limit here is {megabytes:,} MB. {_NOTHING_CHANGED} "
        "Go back, and choose only the files that are asked for, without folders such as .venv."
    )


def error_page(error: Exception) -> tuple[str, int] | HTTPException:
    if isinstance(error, SecurityError):  # an unknown host name, so no link can be written
        return error
    status = (error.code or 500) if isinstance(error, HTTPException) else 500
    if isinstance(error, UserError | OSError):  # such as a full disk, or a damaged record
        log.error("%s", error)
        status = 503
    elif status == 500:
        log.error("A page failed: %s", request.endpoint, exc_info=error)
    heading, text = _explain(error, status)
    return page("error", heading=heading, text=text), status


def _explain(error: Exception, status: int) -> tuple[str, str]:
    if isinstance(error, CSRFError):
        fix = "Go back, reload the page and try again. Typed text is kept. The site needs cookies."
        return "That form is out of date", f"{_NOTHING_CHANGED} {fix}"
    if status == 403:
        return _not_allowed()
    if status in (404, 405):
        text = "Check the address. If it is an exercise's, that may not be released yet."
        return "There is no such page", text
    if status == 413:
        return "Too large", too_large(ACCESS.get(request.endpoint or "", NOBODY).megabytes)
    if status == 429:
        return "Too many tries", str(getattr(error, "description", ""))
    if status == 503 and user().is_staff:
        return "The site cannot do this now", plain(error)
    if status >= 500:
        text = "Work that has a receipt is safe. Try again in a minute, and tell your instructor"
        return "Something went wrong on our side", f"{text} if it happens again."
    return "The site did not understand that", f"{_NOTHING_CHANGED} Go back, and try again."


def _not_allowed() -> tuple[str, str]:
    if user().role == Role.VISITOR and (login := proxy_login()):
        return "You are not in this class", f"Ask the instructor to put {login} on the class list."
    if user().role == Role.VISITOR:
        fix = "Sign in, and then do it again. This browser keeps what you typed."
        return (
            "You are signed out",
            f"{_NOTHING_CHANGED} {fix}",
        )
    roles = ACCESS.get(request.endpoint or "", NOBODY).roles
    who = "staff" if Role.ASSISTANT in roles else "instructors"
    return f"This is for {'students' if Role.STUDENT in roles else who} only", _NOTHING_CHANGED
