"""Using each launch once, and keeping it while its browser takes the next step."""

import msgspec

from grader.lms.lti.launch import AGAIN, Launch, Refusal
from grader.record.database import as_json
from grader.record.term import Term
from grader.record.tokens import Tokens

LOGIN_SECONDS = 600  # from the click in the LMS until its answer
_PICKING_SECONDS = 3600


def spend_nonce(term: Term, nonce: str) -> None:
    if not Tokens(term, "nonce").add(nonce, "", 2 * LOGIN_SECONDS):
        raise Refusal("This launch has been used already", AGAIN)


def keep_launch(term: Term, launch: Launch, nonce: str) -> str:
    """Return a ticket for it."""
    seconds = _PICKING_SECONDS if launch.picking else LOGIN_SECONDS
    return Tokens(term, "launch").issue(as_json((launch, nonce)), seconds)


def kept_launch(term: Term, ticket: str, is_picking: bool) -> tuple[Launch, str]:
    """With its nonce. A ticket that can sign someone in works once."""
    tickets = Tokens(term, "launch")
    if stored := tickets.holder(ticket) if is_picking else tickets.use_up(ticket):
        launch, nonce = msgspec.json.decode(stored, type=tuple[Launch, str])
        if bool(launch.picking) == is_picking:
            return launch, nonce
    raise Refusal("This page is out of date", AGAIN)
