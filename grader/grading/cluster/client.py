"""Grading on the workers of a Dask cluster, which share no files with this machine."""

import contextlib
import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from grader.base.errors import GraderError, UserError
from grader.base.extras import install_command
from grader.course.exercise import Exercise
from grader.grading.scoring import ungraded
from grader.intake.submission import Submission
from grader.judge.session.options import Options
from grader.scores.result import Person, Result
from grader.text import plural, printable

try:
    import distributed
except ImportError as error:
    raise UserError(
        "--cluster needs Dask, which is not installed. Leave out --cluster to grade on this "
        f"machine, or run: {install_command('cluster')}"
    ) from error

from grader.grading.cluster import worker
from grader.grading.cluster.worker import Reply, Work

_TRIES = 3
_POLL_SECONDS = 2
_CONNECT_SECONDS = 10


class Cluster:
    """A `Grader` on each worker, behind the same calls. It connects on first use."""

    def __init__(
        self,
        address: str,
        exercise: Exercise,
        options: Options,
        jobs: int | None = None,
        say: Callable[[str], None] = lambda line: None,
    ) -> None:
        self._address, self._exercise, self._options = address.strip(), exercise, options
        self._jobs, self._say = jobs, say
        self._name = f"grader-{uuid.uuid4().hex}"
        self._cleanup = contextlib.ExitStack()
        self._threads: int | None = None
        self._next_count = 0.0

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def check_reference(self) -> None:
        """Raise unless a worker gives the reference full marks. The others try it as they begin."""
        for _, reply in self._run([None]):
            if isinstance(reply, Exception):
                raise GraderError(f"The cluster could not grade the reference: {reply}")

    @property
    def jobs(self) -> int:
        return self._capacity()

    def close(self) -> None:
        self._cleanup.close()

    def grade(
        self, submission: Submission, person: Person, *, locate: bool | None = None
    ) -> Result:
        """From any number of threads. The workers search for the line as the options say."""
        return next(self.grade_all([(submission, person)]))

    def grade_all(self, work: Iterable[tuple[Submission, Person]]) -> Iterator[Result]:
        """Results come as they finish. A fault of the cluster gives `grader_error`, not a zero."""
        for item, reply in self._run(work):
            assert item and reply
            if isinstance(reply, Exception):
                reason = "A grading machine failed. Your work has not been graded yet."
                cause = printable(f"The cluster failed ({type(reply).__name__}): {reply}")
                reply = ungraded(self._exercise, item[1], "grader_error", reason, cause)
            yield reply

    def _run(self, work: Iterable[Work]) -> Iterator[tuple[Work, Reply]]:
        """Dask reruns what a dead worker held. What comes back as a fault is tried again here."""
        client, waiting, running = self._client, iter(work), 0
        finished: queue.SimpleQueue[tuple[Work, int, Reply]] = queue.SimpleQueue()

        def ask(item: Work, tries: int) -> None:
            """In a thread, since even a finished task blocks again if its worker then dies."""
            reply: Reply
            try:
                reply = client.submit(worker.serve, self._name, *item or (), pure=False).result()
            except distributed.KilledWorker as error:
                reply = error
            except Exception as error:
                reply = self._lost(error)
            finished.put((item, tries, reply))

        def submit(item: Work, tries: int) -> None:
            threading.Thread(target=ask, args=(item, tries), daemon=True).start()

        while True:
            for item in islice(waiting, max(self._capacity() - running, 0)):
                submit(item, 1)
                running += 1
            if not running:
                return
            try:
                item, tries, reply = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            faulty = isinstance(reply, Result) and reply.status == "grader_error"
            if (faulty or isinstance(reply, Exception)) and tries < _TRIES:
                submit(item, tries + 1)
            elif isinstance(reply, GraderError | UserError):
                raise reply
            else:
                running -= 1
                yield item, reply

    def _capacity(self) -> int:
        """How much may be in flight. Says so when the workers come or go."""
        if time.monotonic() >= self._next_count:
            with self._connected():
                workers = self._client.nthreads()
            before, self._threads = self._threads, sum(workers.values())
            self._next_count = time.monotonic() + _POLL_SECONDS
            if not workers and before != 0:
                self._say(f"Waiting for workers to join {self._address}. Ctrl-C stops.")
            elif workers and not before:
                self._say(f"Grading on {plural(len(workers), 'worker')} at {self._address}.")
        return self._jobs or 2 * (self._threads or 1)

    @cached_property
    def _client(self) -> Any:
        client = self._cleanup.enter_context(_connect(self._address))
        with self._connected():
            for name, theirs in client.run(worker.installation, on_error="return").items():
                if isinstance(theirs, Exception):
                    raise UserError(f"Worker {name} lacks the grader: {theirs}. {worker.REINSTALL}")
                worker.require_same(name, theirs, worker.installation())
            client.register_plugin(worker.BatchCleanup(self._name, client.id), name=self._name)
            self._cleanup.callback(self._dismiss, client)
            client.register_plugin(
                worker.BatchWorker(self._exercise, self._options), name=self._name
            )
        return client

    def _dismiss(self, client: Any) -> None:
        if client.status == "running":
            with contextlib.suppress(Exception):  # `BatchCleanup` does it otherwise
                client.unregister_worker_plugin(self._name)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            raise self._lost(error) from error

    def _lost(self, error: BaseException) -> GraderError:
        return GraderError(
            f"The scheduler at {self._address} failed ({type(error).__name__}: {error}). See that "
            "it is up and has the grader installed, and run the batch again. No grade is lost."
        )


def _connect(address: str) -> Any:
    if not address:
        raise UserError("--cluster is empty. Give it the scheduler's address, or leave it out.")
    try:
        client: Any = distributed.Client
        return client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise UserError(
            f"No Dask scheduler answers at {address!r} ({error}). Give --cluster the address that "
            "the scheduler printed, such as tcp://HOST:8786 or tls://HOST:8786."
        ) from error
