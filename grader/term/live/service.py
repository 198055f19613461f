"""All that goes on behind the site's pages, each part in a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from grader.base.errors import UserError
from grader.mail.settings import mail_settings, read_sender, read_server
from grader.record.attempt_queue import AttemptQueue
from grader.term.live.answering import Answering
from grader.term.live.jobs import Jobs
from grader.term.live.letters import Letters
from grader.term.live.live_term import LiveTerm
from grader.term.live.upkeep import Upkeep

log = logging.getLogger(__name__)


class Service:
    def __init__(self, term: LiveTerm, cores: int, mail_flags: Mapping[str, Any]) -> None:
        self.term, self.stop = term, threading.Event()
        self.answering = Answering(term, cores, self.stop)
        self.jobs = Jobs(term, cores, mail_flags, self.stop)
        self._upkeep = Upkeep(term, self.stop)
        self.letters: Letters | None = None  # None without a mail server
        if (mail := mail_settings(term.course, mail_flags)).smtp:
            self.letters = Letters(read_server(mail), read_sender(mail), self.stop)
        self.has_failed = False

    def problems(self) -> list[str]:
        """What staff should know of."""
        parts = (self.term.problems, self._upkeep.problems, self.answering.problems)
        found = {text: name for part in parts for name, text in part.items()}
        mail = [self.letters.problem] if self.letters and self.letters.problem else []
        return [f"{name}: {text}" if name else text for text, name in found.items()] + mail

    def place_in_queue(self, time: float) -> int:
        """That of an attempt that came at `time`, from 1."""
        ahead, stuck = 0, {*self.term.problems, *self.answering.problems}
        for live in self.term.exercises.values():
            if live.is_released and live.name not in stuck:
                with live.record() as record:
                    ahead += AttemptQueue(record).waiting(before=time)
        return ahead + 1

    @contextmanager
    def running(self) -> Iterator[None]:
        for live in reversed(self.term.exercises.values()):
            with live.record() as record:
                if live.is_released:
                    AttemptQueue(record).retry_errors()
            if live.opening.state == "open":
                self.answering.expect(live.name)
        parts: list[Callable[[], None]] = [self.answering.run, self._upkeep.run]
        parts += [partial(self.jobs.run, mail) for mail in (False, True)]
        parts += [self.letters.run] if self.letters else []
        threads = [threading.Thread(target=self._run, args=[part], daemon=True) for part in parts]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.stop.set()
            self.answering.wake()
            for thread in threads:
                thread.join(30)
            self._upkeep.finish()

    def _run(self, part: Callable[[], None]) -> None:
        """A site that takes work in and no longer grades it would be worse than one that stops."""
        while not self.stop.is_set():
            try:
                part()
            except (UserError, OSError) as error:  # such as a full disk
                log.error("%s", error)
                self.has_failed |= self.stop.is_set()
                self.stop.wait(10)
            except Exception:
                log.exception("The site stops after a fault of its own.")
                self.has_failed = True
                self.stop.set()
