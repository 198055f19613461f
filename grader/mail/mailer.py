"""Sending emails, and recording the state of each in the mail log."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from grader.mail.message import Email, Sender, encode
from grader.mail.plan import PlannedEmail
from grader.mail.smtp import Blocked, Connection, Deferred, NotSent, Rejected, Unavailable, Unknown
from grader.record.mail_log import MailLog, State

BACK_OFF: Sequence[float] = (1, 2, 4, 8, 15)  # seconds before each further try
MAX_UNKNOWN_IN_A_ROW = 3


@dataclass(frozen=True)
class Mailer:
    connection: Connection
    sender: Sender
    mail_log: MailLog

    def send(self, email: Email, number: int | None = None) -> NotSent | None:
        """Try once, and return what went wrong. `number` is the email's row, if it is queued."""

        def commit() -> None:
            nonlocal number
            if number is None:
                number = self.mail_log.add(email.student, to, email.digest, email.basis, "unknown")
            else:
                self.mail_log.mark(number, "unknown")

        to = email.to.address
        try:
            message = encode(email, self.sender)
            self.connection.send(self.sender.mailbox.address, to, message, commit)
        except NotSent as error:
            if number is not None and not isinstance(error, Unknown):
                state: State = "failed" if isinstance(error, Rejected) else "queued"
                self.mail_log.mark(number, state, str(error))
            return error
        assert number is not None
        self.mail_log.mark(number, "sent")
        return None

    def send_all(
        self,
        items: Sequence[PlannedEmail],
        stop: threading.Event,
        on_retry: Callable[[PlannedEmail, NotSent], None] = lambda item, error: None,
    ) -> Iterator[tuple[PlannedEmail, NotSent | None]]:
        """Yield each email once it has gone or failed. `Blocked` or `Unavailable` ends the run."""
        waiting = deque((item, 0) for item in items)
        outages = rounds = lost = 0
        while waiting and not stop.wait(self.connection.pause()):
            item, deferrals = waiting.popleft()
            assert item.email
            # Deferred emails go to the back, so one wait serves a whole round of them.
            if deferrals > rounds:
                rounds = deferrals
                if stop.wait(BACK_OFF[rounds - 1]):
                    return
            error = self.send(item.email, item.number)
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
