"""The outbox. All mail goes through it: sign-in links, stored replies, and a class's reports.

A stored email is tried until it goes. Any other is given up after a few tries.
"""

import logging
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

import msgspec

from grader.base.errors import UserError
from grader.lms.roster.member import ClassMember
from grader.mail.message import Email, Sender, encode
from grader.mail.plan import Plan, PlannedEmail
from grader.mail.smtp import Blocked, Connection, Deferred, NotSent, Rejected, Unavailable, Unknown
from grader.record.ledger import Mailing
from grader.record.locks import Busy, sole_owner
from grader.record.record import Record
from grader.record.term import Term

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # a command says these things in its own way

BACK_OFF = (1, 2, 4, 8, 15)  # seconds before each further try
_MOST_UNKNOWN = 3  # in a row. A server that never confirms must not turn a class into unknowns
_IDLE_SECONDS = 5  # then the connection is closed
_MOST_WAITING = 5000  # sign-in links
# The longest waits of stored emails. A wrong password tried often would lock the account.
_DEFERRED_SECONDS, _BLOCKED_SECONDS = 600, 900


@dataclass
class Sending:
    """How a class's reports are getting on."""

    plan: Plan
    sent: list[PlannedEmail] = field(default_factory=list)
    failed: list[PlannedEmail] = field(default_factory=list)
    unsent: list[PlannedEmail] = field(default_factory=list)  # their turn has not come
    stopped_by: str = ""
    is_over: bool = False
    on_retry: Callable[[PlannedEmail, NotSent], None] = lambda item, error: None
    lock: ExitStack = field(default_factory=ExitStack)


@dataclass(eq=False)
class _Item:
    send: Callable[[], NotSent | None]
    stored_for: tuple[int, int] | None = None  # exercise and person
    report: tuple[Sending, PlannedEmail] | None = None
    tries: int = 0
    not_before: float = 0


class Outbox:
    """One thread calls `run`. Any other may call `post`, `send_reports` and `wake`."""

    def __init__(
        self,
        term: Term,
        connection: Connection,
        sender: Sender,
        stop: threading.Event,
        exercises: Collection[int] | None = None,
    ) -> None:
        """It sends the stored emails of `exercises`, or by default of all."""
        self._term, self._connection, self._sender, self._stop = term, connection, sender, stop
        self._exercises, self._wake = exercises, threading.Event()
        self._items: list[_Item] = []
        self._outages = self._unknown = 0
        self._resume_at = self._stored_resume_at = 0.0
        self.problem = ""  # why the last email was not sent

    def wake(self) -> None:
        self._wake.set()

    def post(self, write: Callable[[], Email | None]) -> None:
        """An email that is never stored, as it holds a secret. `write` is called at its turn."""

        def send() -> NotSent | None:
            return self._transmit(email, lambda: None) if (email := write()) else None

        if len(self._items) < _MOST_WAITING:
            self._items.append(_Item(send))
            self.wake()

    def send_reports(self, record: Record, plan: Callable[[], Plan]) -> Sending:
        """Raises `Busy` if they are being sent already."""
        with ExitStack() as lock:
            lock.enter_context(sole_owner(record.out, "mailing", wait=2))
            sending = Sending(plan())
            sending.unsent, sending.lock = list(sending.plan.due), lock.pop_all()
        for one in sending.plan.due:
            assert one.email
            send = partial(self._send_logged, record, one.student, one.email, one.number)
            self._items.append(_Item(send, report=(sending, one)))
        if not sending.unsent:
            _finish(sending)
        self.wake()
        return sending

    def probe(self) -> None:
        """Try the server while the instructor is still looking."""
        if error := self._connection.probe():
            self._hold(error)

    def run(self, is_done: Callable[[], bool]) -> None:
        """It ends once `is_done`, and nothing more can be sent soon."""
        used = time.monotonic()
        with closing(self._connection):
            try:
                while not self._stop.wait(self._connection.pause()):
                    self._wake.clear()
                    is_ending = is_done()
                    item, wait = self._next()
                    if item and wait <= 0:
                        self._try(item)
                        used = time.monotonic()
                    elif is_ending and (
                        item is None or (item.stored_for and wait >= _IDLE_SECONDS)
                    ):
                        return
                    elif (
                        not self._wake.wait(min(wait, 0.2))
                        and time.monotonic() > used + _IDLE_SECONDS
                    ):
                        self._connection.close()
            finally:
                self._give_up("")

    def _next(self) -> tuple[_Item | None, float]:
        """Links come first, and then whoever has waited longest. Also how long until its turn."""
        listed = {item.stored_for for item in self._items}
        for id in self._term.with_queued_mail():
            if self._exercises is None or id in self._exercises:
                record = self._term.record(id)
                new = (key for key in record.mail.queue_heads() if (id, key) not in listed)
                self._items += [
                    _Item(partial(self._send_stored, record, key), (id, key)) for key in new
                ]
        now = time.monotonic()

        def wait(item: _Item) -> float:
            resume_at = self._stored_resume_at if item.stored_for else self._resume_at
            return max(item.not_before, resume_at, now) - now

        item = min(
            self._items,
            key=lambda one: (wait(one), bool(one.stored_for or one.report)),
            default=None,
        )
        return item, wait(item) if item else _IDLE_SECONDS

    def _try(self, item: _Item) -> None:
        try:
            error = item.send()
        except Busy:  # reports are being sent from its OUT
            item.not_before = time.monotonic() + 1
            return
        except UserError as problem:  # such as a full disk
            error = Unavailable(str(problem).rstrip("."))
        self._items.remove(item)
        self._unknown = self._unknown + 1 if isinstance(error, Unknown) else 0
        if isinstance(error, Blocked | Unavailable):
            self._items.append(item)
            if isinstance(error, Blocked) or self._outages >= len(BACK_OFF):
                self._give_up(str(error))
            elif item.report:
                item.report[0].on_retry(item.report[1], error)
            return self._hold(error)
        self._outages, self.problem = 0, ""
        if isinstance(error, Deferred) and (item.stored_for or item.tries < len(BACK_OFF)):
            pause = (
                min(2**item.tries, _DEFERRED_SECONDS) if item.stored_for else BACK_OFF[item.tries]
            )
            item.tries, item.not_before = item.tries + 1, time.monotonic() + pause
            self._items.append(item)
            if item.report:
                item.report[0].on_retry(item.report[1], error)
        elif item.report:
            _note(*item.report, error)
        elif error and not item.stored_for:
            self._complain(error)
        if self._unknown >= _MOST_UNKNOWN:
            self._give_up("the server does not confirm what it is sent")
            self._stored_resume_at = time.monotonic() + BACK_OFF[-1]

    def _hold(self, error: NotSent) -> None:
        self._complain(error)
        pause = BACK_OFF[min(self._outages, len(BACK_OFF) - 1)]
        self._resume_at = time.monotonic() + pause
        self._stored_resume_at = time.monotonic() + (
            _BLOCKED_SECONDS if isinstance(error, Blocked) else pause
        )
        self._outages += 1

    def _complain(self, error: NotSent) -> None:
        if (problem := f"Mail is not going out: {error}.") != self.problem:
            log.error("%s", problem)
        self.problem = problem

    def _give_up(self, why: str) -> None:
        """On all that is not stored."""
        for item in [item for item in self._items if not item.stored_for]:
            self._items.remove(item)
            if item.report:
                item.report[0].stopped_by = why
                _finish(item.report[0])

    def _send_stored(self, record: Record, key: int) -> NotSent | None:
        with sole_owner(record.out, "mailing"):
            number = record.mail.queue_heads().get(key)
            if not (number and (packed := record.mail.queued_email(number))):
                return None
            student, email = self._term.person(key), msgspec.msgpack.decode(packed, type=Email)
            error = self._send_logged(record, student, email, number)
        if error is None:
            log.info("%s: mailed to %s", student.id, email.to.address)
        elif isinstance(error, Deferred):
            log.warning("%s: mail put off: %s.", student.id, error)
        elif isinstance(error, Rejected | Unknown):
            log.error("%s: not known to be mailed: %s. See `grader mail`.", student.id, error)
        return error

    def _send_logged(
        self, record: Record, student: ClassMember, email: Email, number: int | None
    ) -> NotSent | None:
        """`number` is the email's row in the mail log, if it has one."""

        def commit() -> None:
            nonlocal number
            if number is None:
                number = record.mail.add(
                    student, Mailing("", email.to.address, email.digest, email.basis, "unknown")
                )
            else:
                record.mail.mark(number, "unknown")

        error = self._transmit(email, commit)
        if number is not None and error is None:
            record.mail.mark(number, "sent")
        elif number is not None and not isinstance(error, Unknown):
            record.mail.mark(
                number, "failed" if isinstance(error, Rejected) else "queued", str(error)
            )
        return error

    def _transmit(self, email: Email, commit: Callable[[], None]) -> NotSent | None:
        try:
            sender = self._sender.mailbox.address
            self._connection.send(sender, email.to.address, encode(email, self._sender), commit)
        except NotSent as error:
            return error
        return None


def _note(sending: Sending, one: PlannedEmail, error: NotSent | None) -> None:
    if error is None:
        sending.sent.append(one)
    else:
        group = sending.plan.unknown if isinstance(error, Unknown) else sending.failed
        group.append(PlannedEmail(one.student, str(error), one.email))
    sending.unsent = [other for other in sending.unsent if other is not one]
    if not sending.unsent:
        _finish(sending)


def _finish(sending: Sending) -> None:
    sending.lock.close()
    sending.is_over = True
