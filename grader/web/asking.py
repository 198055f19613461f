"""Showing a change first: a page of who is affected and how, and then a button."""

from collections.abc import Callable
from typing import TypeVar

from flask import g, request

from grader.classroom.changes import Account, Asker, NotMade
from grader.web.context import page, user

T = TypeVar("T")


def shown_first(make: Callable[[Asker], T]) -> T:
    """Make the change if it affects nobody, or is as it was shown. Else raises `NotMade`."""
    try:
        return make(Asker(user().name, seen=request.form.get("seen", "")))
    except NotMade as waiting:
        if waiting.account.affects_anyone:
            raise
        return make(Asker(user().name, seen=waiting.account.fingerprint))


def question_page(account: Account, back: str) -> str:
    """Its button sends the same form again, with the names of the files that were kept."""
    fields = [
        pair for pair in request.form.items(multi=True) if pair[0] not in ("seen", "csrf_token")
    ]
    fields += [(name, kept) for name, kept in g.kept_uploads.items() if name not in request.form]
    has_changed = bool(request.form.get("seen"))
    return page(
        "staff/question", account=account, fields=fields, back=back, has_changed=has_changed
    )
