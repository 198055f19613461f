"""One-time links that sign someone in."""

from pathlib import Path

from grader.base.errors import UserError
from grader.record.term_record import TermRecord
from grader.record.tokens import Tokens
from grader.term.live.directory import OWNER
from grader.term.live.live_term import LiveTerm, enter_term

LINK_MINUTES = 60
URL = "site url"  # the fact that holds where the site was last reached


def new_link(record: TermRecord, holder: str) -> str:
    token = Tokens(record, "link").issue(holder, 60 * LINK_MINUTES)
    return f"{record.fact(URL)}/sign-in/{token}"


def link_for(term: Path, course: Path | None, address: str | None) -> str:
    """For someone on the roster or the staff. Without an address, for whoever runs the site."""
    unserved = UserError(f"{term} has had no site yet. Start one with `grader serve`.")
    if not TermRecord.exists(term):
        raise unserved
    with TermRecord(term) as record:
        if not record.fact(URL):
            raise unserved
        if address is None:
            return new_link(record, OWNER)
        user = LiveTerm(term, enter_term(term, course), "required", "").directory.find(address)
        if user is None:
            raise UserError(
                f"{address!r} is not the address of one person. Put it in the roster, or in "
                "`instructors` or `assistants` under [site] in course.toml."
            )
        return new_link(record, user.address)
