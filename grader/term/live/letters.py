"""The site's own short emails, such as sign-in links. None is stored, so none is sent twice."""

import logging
import queue
import threading
from collections.abc import Callable
from contextlib import closing

from grader.base.errors import UserError
from grader.mail.mailer import BACK_OFF
from grader.mail.message import Email, Mailbox, Sender, encode, plain_page
from grader.mail.server import Server
from grader.mail.smtp import Connection, Deferred, NotSent, Unavailable

log = logging.getLogger(__name__)

_IDLE_SECONDS, _MOST_WAITING = 2, 5000
Writer = Callable[[], Email | None]


def letter(name: str, address: str, subject: str, text: str, link: str) -> Email | None:
    """An email that ends in a link. None if the address is not one."""
    try:
        to = Mailbox.checked(name, address)
    except ValueError:
        return None
    return Email("", to, subject, f"{text}\n\n{link}\n", plain_page(text, link))


class Letters:
    def __init__(self, server: Server, sender: Sender, stop: threading.Event) -> None:
        self._server, self._sender, self._stop = server, sender, stop
        self._waiting: queue.Queue[Writer] = queue.Queue()
        self.problem = ""  # why the last one was not sent

    def post(self, write: Writer) -> None:
        """`write` is called later, so a request takes as long whether it writes one or not."""
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put(write)

    def run(self) -> None:
        with closing(Connection(self._server)) as connection:
            if error := connection.probe():  # while the instructor is still looking
                self._report(error)
            while not self._stop.is_set():
                try:
                    if email := self._waiting.get(timeout=_IDLE_SECONDS)():
                        self._send(connection, email)
                except queue.Empty:
                    connection.close()
                except UserError as error:
                    self._report(error)

    def _send(self, connection: Connection, email: Email) -> None:
        message, sender = encode(email, self._sender), self._sender.mailbox.address
        for pause in (connection.pause(), *BACK_OFF[:2]):
            if self._stop.wait(pause):
                return
            try:
                connection.send(sender, email.to.address, message, lambda: None)
                self.problem = ""
                return
            except NotSent as error:
                self._report(error)
                if not isinstance(error, Unavailable | Deferred):
                    return

    def _report(self, error: Exception) -> None:
        if (problem := f"The site's mail is not going out: {error}.") != self.problem:
            log.error("%s", problem)
        self.problem = problem
