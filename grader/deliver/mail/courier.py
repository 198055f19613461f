"""Sending letters so that the ledger is true at every moment."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from grader.deliver.mail.message import Letter, Sender, encode
from grader.deliver.mail.plan import Item
from grader.deliver.mail.smtp import (
    Blocked,
    Connection,
    Deferred,
    NotSent,
    Rejected,
    Unavailable,
    Unknown,
)
from grader.record.ledger import Ledger, State

BACK_OFF: Sequence[float] = (1, 2, 4, 8, 15)  # seconds before each further try
MAX_UNKNOWN_IN_A_ROW = 3


@dataclass(frozen=True)
class Courier:
    connection: Connection
    sender: Sender
    ledger: Ledger

    def deliver(self, letter: Letter, number: int | None = None) -> NotSent | None:
        """Try once, and return what went wrong. `number` is the letter's row, if it is queued."""

        def commit() -> None:
            nonlocal number
            if number is None:
                number = self.ledger.add(letter.student, to, letter.digest, "unknown")
            else:
                self.ledger.mark(number, "unknown")

        to = letter.to.address
        try:
            message = encode(letter, self.sender)
            self.connection.send(self.sender.mailbox.address, to, message, commit)
        except NotSent as error:
            if number is not None and not isinstance(error, Unknown):
                state: State = "failed" if isinstance(error, Rejected) else "queued"
                self.ledger.mark(number, state, str(error))
            return error
        assert number is not None
        self.ledger.mark(number, "sent")
        return None

    def deliver_all(
        self,
        items: Sequence[Item],
        stop: threading.Event,
        on_retry: Callable[[Item, NotSent], None] = lambda item, error: None,
    ) -> Iterator[tuple[Item, NotSent | None]]:
        """Yield each item as its fate is settled. A `Blocked` or `Unavailable` one ends the run."""
        waiting = deque((item, 0) for item in items)
        outages = rounds = lost = 0
        while waiting and not stop.wait(self.connection.pause()):
            item, deferrals = waiting.popleft()
            assert item.letter
            # Deferred letters go to the back, so one wait serves a whole round of them.
            if deferrals > rounds:
                rounds = deferrals
                if stop.wait(BACK_OFF[rounds - 1]):
                    return
            error = self.deliver(item.letter, item.number)
            if isinstance(error, Unavailable) and outages < len(BACK_OFF):
                on_retry(item, error)
                waiting.append((item, deferrals))
                stop.wait(BACK_OFF[outages])
                outages += 1
            elif isinstance(error, Deferred) and deferrals < len(BACK_OFF):
                on_retry(item, error)
                waiting.append((item, deferrals + 1))
            else:
                outages = 0
                yield item, error
                # A server that never confirms must not turn a whole class into unknowns.
                lost = lost + 1 if isinstance(error, Unknown) else 0
                if isinstance(error, Blocked | Unavailable) or lost == MAX_UNKNOWN_IN_A_ROW:
                    return
