"""What runs on a cluster's machines: one batch's exercise, and a `Grader` for it."""

import contextlib
import tempfile
import threading
from pathlib import Path
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin, get_worker
from msgspec.structs import replace

from grader.base.errors import GraderError, UserError
from grader.base.files import write_tree
from grader.course.exercise import Exercise
from grader.grading.grader import Grader, engine_digest, versions
from grader.intake.submission import Submission
from grader.judge.session.options import Options
from grader.scores.result import Person, Result

Work = tuple[Submission, Person] | None  # None asks only for the reference to be checked
Reply = Result | Exception | None

REINSTALL = "Give it this machine's release of the grader, Python and pytest, and restart it."


def installation() -> dict[str, str]:
    """All of this machine's software that a grade depends on."""
    return versions() | {"grader source": engine_digest()[:16]}


def require_same(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    if unlike := [f"{k} {theirs.get(k)}, not {ours[k]}" for k in ours if theirs.get(k) != ours[k]]:
        raise UserError(f"Worker {worker} has {'; '.join(unlike)}. {REINSTALL}")


def serve(batch: str, *work: Any) -> Reply:
    """The task. Errors are returned, since Dask would log a failed task's arguments."""
    try:
        batch_worker: BatchWorker = get_worker().plugins[batch]  # type: ignore[assignment]
        grader = batch_worker.grader()
        return grader.grade(*work) if work else None
    except Exception as error:
        return error


class BatchWorker(WorkerPlugin):
    """The scheduler sends this once to each worker, also to one that joins later."""

    def __init__(self, exercise: Exercise, options: Options) -> None:
        self._exercise, self._digest = exercise.name, exercise.digest
        self._installation = installation()
        self._overrides = exercise.overrides
        self._files = exercise.course_files()
        # As text, because one system cannot unpickle another's paths.
        self._dataset = f"own/{options.dataset.name}" if options.dataset else None
        if options.dataset and self._dataset:
            self._files[self._dataset] = options.dataset.read_bytes()
        self._options = replace(options, dataset=None)

    def setup(self, worker: Any) -> None:
        """Nothing here may fail or wait: the worker would stop, and nobody would be told why."""
        self._worker = worker
        self._lock = threading.Lock()
        self._cleanup = contextlib.ExitStack()
        self._grader: Grader | None = None
        self._dismissed = False

    def teardown(self, worker: Any) -> None:
        self._dismissed = True
        self._cleanup.close()

    def grader(self) -> Grader:
        """A grader with a judge for each thread, which has given the reference full marks here."""
        with self._lock:
            if not self._grader:
                require_same(self._worker.address, installation(), self._installation)
                try:
                    self._grader = self._open()
                except (UserError, GraderError) as error:
                    raise type(error)(f"Worker {self._worker.address}: {error}") from None
                finally:
                    if self._dismissed or not self._grader:
                        self._cleanup.close()
            return self._grader

    def _open(self) -> Grader:
        # For this user only, and where Dask clears up after a killed worker.
        home = tempfile.TemporaryDirectory(prefix="grader-", dir=self._worker.local_directory)
        course = Path(self._cleanup.enter_context(home)).resolve()
        write_tree(course, self._files)
        exercise = Exercise.from_course(course, self._exercise).overridden(self._overrides)
        if exercise.digest != self._digest:
            raise UserError(
                f"its copy of {self._exercise} differs from the one that this batch began with. "
                "Leave the exercise unedited, and run the batch again."
            )
        options = replace(self._options, dataset=course / self._dataset if self._dataset else None)
        grader = self._cleanup.enter_context(Grader(exercise, options, self._worker.state.nthreads))
        grader.check_reference()
        return grader


class BatchCleanup(SchedulerPlugin):
    """Takes the solutions off the cluster when a batch ends, even if it was killed."""

    def __init__(self, batch: str, client: str) -> None:
        self._batch, self._client = batch, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._batch)
            if self._batch in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._batch)
