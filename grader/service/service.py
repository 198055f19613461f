"""All that goes on behind the site or the robot: the worker, the outbox and the watcher."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from grader.base.errors import UserError
from grader.classroom.current import CurrentTerm
from grader.classroom.grading import retry_faults
from grader.mail.message import Sender
from grader.mail.server import Server
from grader.mail.smtp import Connection
from grader.record.term import Term
from grader.service.grade_outbox import GradeOutbox
from grader.service.graders import Graders
from grader.service.jobs import Jobs
from grader.service.outbox import Outbox
from grader.service.watcher import Watcher
from grader.service.worker import Worker

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.1


class Service:
    def __init__(
        self,
        term: Term,
        current: CurrentTerm,
        graders: Graders,
        mail: tuple[Server, Sender] | None,
        own: int | None = None,
    ) -> None:
        """A robot has its `own` exercise. Each part has a connection to the record for itself."""
        self.term, self.current, self.stop = term, current, threading.Event()
        self._own, self._connections = own, ExitStack()
        self.worker = Worker(self._connect(), current, graders, self.stop, own)
        self.watcher = Watcher(term, current)
        self.outbox: Outbox | None = None  # None without a mail server
        if mail:
            (server, sender), exercises = mail, [own] if own else None
            self.outbox = Outbox(self._connect(), Connection(server), sender, self.stop, exercises)
        self.grades = GradeOutbox(self._connect(), current, self.stop)  # only a site runs it
        self.jobs = Jobs(self.worker, self.outbox)
        self.has_failed = self._is_ending = False
        self._threads: list[threading.Thread] = []

    def problems(self) -> list[str]:
        """What staff should know of."""
        own = [f"{name}: {text}" if name else text for name, text in self.current.problems.items()]
        others = [
            text for text in self.watcher.problems.values() if not any(o in text for o in own)
        ]
        return (
            own
            + others
            + [one.problem for one in (self.outbox, self.grades) if one and one.problem]
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """The block calls `look` until it is to stop."""
        with self.term.transaction():
            for record in self.term.records():
                if self._own in (None, record.id):
                    retry_faults(record)
                    self.term.files_changed(exercise=record.id)  # by a kill or an editor
        self._threads = [self._start(self.worker.run)]
        if outbox := self.outbox:
            self._threads.append(
                self._start(outbox.probe, lambda: outbox.run(lambda: self._is_ending))
            )
        if self._own is None:
            self._threads.append(self._start(self.grades.run))
        try:
            yield
        finally:
            self.stop.set()
            self.worker.wake()
            for thread in self._threads:
                thread.join(30)
            self._connections.close()

    def look(self, wait: float = _LOOK_SECONDS) -> None:
        self.watcher.look()
        if self._own is None:
            self.watcher.guarded("jobs", lambda: self.jobs.look_after(self.term))
        stuck = (f"{name}: {problem.error}" for name, problem in self.worker.problems.items())
        self.watcher.note("grading", " ".join(stuck))
        self.stop.wait(wait)

    def finish_mail(self, stop: threading.Event) -> None:
        """Wait until nothing more can be sent soon."""
        self._is_ending = True
        while self._threads[1:] and self._threads[1].is_alive() and not stop.is_set():
            self._threads[1].join(_LOOK_SECONDS)

    def _connect(self) -> Term:
        return self._connections.enter_context(self.term.again())

    def _start(self, *steps: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=self._run, args=steps, daemon=True)
        thread.start()
        return thread

    def _run(self, *steps: Callable[[], None]) -> None:
        """A site that takes work in and no longer grades it would be worse than one that stops."""
        while not self.stop.is_set():
            try:
                for step in steps:
                    step()
                return
            except (UserError, OSError) as error:  # such as a full disk
                log.error("%s", error)
                self.stop.wait(10)
            except Exception:
                log.exception("The grader stops after a fault of its own.")
                self.has_failed = True
                self.stop.set()
