"""Sending the robot's queued emails while it grades. A failed one is tried again until it goes."""

import logging
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import msgspec

from grader.base.errors import UserError
from grader.mail.mailer import Mailer
from grader.mail.message import Email
from grader.mail.smtp import Blocked, Deferred, NotSent, Rejected, Unavailable, Unknown
from grader.record.locks import sole_owner

log = logging.getLogger(__name__)

_IDLE_SECONDS = 5  # then the connection is closed, and `--once` stops waiting
# The longest waits. A wrong password tried often would lock the account.
_OUTAGE_SECONDS, _DEFERRED_SECONDS, _BLOCKED_SECONDS = 15, 600, 900


class Outbox:
    def __init__(self, mailer: Mailer, out: Path, stop: threading.Event) -> None:
        self._mailer = mailer
        self._out = out
        self._stop = stop
        self._wake = threading.Event()
        self._finishing = False
        self._outages = 0
        self._resume_at = 0.0
        self._deferrals: Counter[str] = Counter()
        self._turn_at: dict[str, float] = {}  # by student: when last served, or deferred until

    def wake(self) -> None:
        self._wake.set()

    def finish(self) -> None:
        """Let `run` return once nothing more can be sent soon."""
        self._finishing = True
        self.wake()

    def run(self) -> None:
        with closing(self._mailer.connection) as connection:
            if error := connection.probe():  # while the instructor is still looking
                self._hold(error)
            while not self._stop.wait(connection.pause()):
                self._wake.clear()
                finishing = self._finishing
                wait = self._send_next()
                if finishing and wait >= _IDLE_SECONDS:
                    return
                if wait > 0 and not self._wake.wait(min(wait, _IDLE_SECONDS)):
                    connection.close()

    def _send_next(self) -> float:
        """Serve the student who has gone longest without. Return how long to wait for the next."""
        heads = self._mailer.mail_log.queue_heads()
        if not heads:
            return _IDLE_SECONDS
        student = min(heads, key=lambda student: self._turn_at.get(student, 0))
        if (wait := max(self._turn_at.get(student, 0), self._resume_at) - time.monotonic()) > 0:
            return wait
        try:
            with sole_owner(self._out, "mailing"):
                if packed := self._mailer.mail_log.queued_email(heads[student]):
                    email = msgspec.msgpack.decode(packed, type=Email)
                    error = self._mailer.send(email, heads[student])
                    self._note(student, email, error)
        except UserError as busy:  # `grader mail` is at work, or the disk is full
            self._hold(Unavailable(str(busy).rstrip(".")))
        return 0

    def _note(self, student: str, email: Email, error: NotSent | None) -> None:
        self._turn_at[student] = time.monotonic()
        if error is None:
            self._outages = self._deferrals[student] = 0
            log.info("%s: mailed to %s", student, email.to.address)
        elif isinstance(error, Deferred):
            self._turn_at[student] += min(2 ** self._deferrals[student], _DEFERRED_SECONDS)
            self._deferrals[student] += 1
            log.warning("%s: mail put off: %s.", student, error)
        elif isinstance(error, Rejected):
            log.error("%s: not mailed: %s. `grader mail` can try again.", student, error)
        else:
            if isinstance(error, Unknown):
                log.error("%s: mail unknown: %s. See `grader mail`.", student, error)
            self._hold(error)

    def _hold(self, error: NotSent) -> None:
        blocked = isinstance(error, Blocked)
        if blocked or not (self._outages or isinstance(error, Unknown)):
            log.error("Mail is held and will be sent later, while grading goes on: %s.", error)
        wait = _BLOCKED_SECONDS if blocked else min(2**self._outages, _OUTAGE_SECONDS)
        self._resume_at = time.monotonic() + wait
        self._outages += 1
