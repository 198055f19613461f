"""One-time links that sign someone in, and the site's own secrets."""

import secrets
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.directory import OWNER, Directory
from grader.classroom.rules.sources import settings_of
from grader.classroom.terms import is_term, open_term
from grader.record.term import Term

LINK_MINUTES = 60


def note_site(term: Term, url: str, has_mail: bool) -> None:
    """For commands, which write links to it and leave emails for it to send."""
    term.facts.set("_site url", url)
    term.facts.set("_site has mail", has_mail)


def site_url(term: Term) -> str:
    """Where the site was last reached. Empty if it has never run."""
    return term.facts.get("_site url", str, "")


def cookie_key(term: Term) -> str:
    with term.transaction():
        if not (key := term.facts.get("_secret", str, "")):
            term.facts.set("_secret", key := secrets.token_hex(32))
    return key


def new_link(term: Term, holder: str) -> str:
    return f"{site_url(term)}/sign-in/{term.links.issue(holder, 60 * LINK_MINUTES)}"


def link_for(folder: Path, course: Path | None, address: str | None) -> str:
    """For someone in the class or on the staff. Without an address, for whoever runs the site."""
    unserved = UserError(f"{folder} has had no site yet. Start one with `grader serve`.")
    if not is_term(folder):
        raise unserved
    with open_term(folder) as term:
        if not site_url(term):
            raise unserved
        if address is None:
            return new_link(term, OWNER)
        user = Directory(settings_of(term, course).site, term.people()).find(address)
        if user is None:
            raise UserError(
                f"{address!r} is not the address of one person. Put it in the roster, or in "
                "`instructors` or `assistants` under [site] in course.toml."
            )
        return new_link(term, user.holder)
