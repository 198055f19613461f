"""Graders that are kept warm, one for each state of an exercise's checks and flags."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from typing import Protocol

from grader.classroom.grading import grade_key
from grader.course.exercise import Exercise
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.judge.session.options import Options
from grader.scores.result import Person, Result

_WARM = 2  # that are kept while nothing waits for them. Each judge takes about 50 MB


class AnyGrader(Protocol):
    """A `Grader` on this machine, or a `Cluster`."""

    @property
    def jobs(self) -> int: ...

    def check_reference(self) -> None: ...

    def grade(
        self, submission: Submission, person: Person, *, locate: bool | None = None
    ) -> Result: ...

    def close(self) -> None: ...


@dataclass
class _Warm:
    grader: AnyGrader
    ready: Future[None]
    used: float = field(default_factory=time.monotonic)


@dataclass
class Graders:
    jobs: int | None
    cluster: str | None = None  # a Dask scheduler's address
    say: Callable[[str], None] = lambda line: None  # hears of the cluster's workers
    low_priority: bool = False
    _warm: dict[str, _Warm] = field(default_factory=dict)

    def get_ready(self, exercise: Exercise, options: Options) -> None:
        """Wait until the reference has got full marks, or raise."""
        if (key := grade_key(exercise, options)) not in self._warm:
            self._warm[key] = warm = _Warm(self._new(exercise, options), Future())
            warm.grader.check_reference()
            warm.ready.set_result(None)

    def ready(
        self,
        key: str,
        exercise: Exercise,
        options: Options,
        threads: Executor,
        wake: Callable[[], None],
    ) -> AnyGrader | None:
        """Like `get_ready`, but it does not wait: it gives None, and calls `wake` later."""
        if key not in self._warm:
            grader = self._new(exercise, options)
            self._warm[key] = _Warm(grader, threads.submit(grader.check_reference))
            self._warm[key].ready.add_done_callback(lambda _: wake())
        warm = self._warm[key]
        warm.used = time.monotonic()
        if not warm.ready.done():
            return None
        if error := warm.ready.exception():
            self.drop(key)
            raise error
        return warm.grader

    def has_room(self, needed: Collection[str]) -> bool:
        return len(needed) < _WARM

    def tidy(self, needed: Collection[str]) -> None:
        """Close those that have been idle for longest."""
        idle = sorted(self._warm.keys() - needed, key=lambda key: self._warm[key].used)
        for key in idle[: max(len(self._warm) - _WARM, 0)]:
            self.drop(key)

    def drop(self, key: str) -> None:
        if warm := self._warm.pop(key, None):
            warm.grader.close()

    def close(self) -> None:
        for key in list(self._warm):
            self.drop(key)

    def _new(self, exercise: Exercise, options: Options) -> AnyGrader:
        if self.cluster is not None:
            from grader.grading.cluster.client import Cluster  # needs Dask

            return Cluster(self.cluster, exercise, options, self.jobs, self.say)
        grader = Grader(exercise, options, self.jobs)
        grader.pool.low_priority = self.low_priority
        return grader
