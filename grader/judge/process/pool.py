"""Warm judge processes, started as they are needed and shared between threads."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from grader.base.errors import GraderError
from grader.course.exercise import Exercise
from grader.judge.process.client import WAKE_SECONDS, Judge
from grader.judge.session.options import Options

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class JudgePool:
    def __init__(self, exercise: Exercise, options: Options, size: int | None) -> None:
        self.size = size or usable_cores()
        self._exercise, self._options = exercise, options
        self._room = threading.Semaphore(self.size)
        self._lock = threading.Lock()
        self._idle: list[Judge] = []
        self._all: set[Judge] = set()
        self._closed = False
        self.low_priority = False  # of the judges that start from now on

    def start(self, count: int) -> None:
        """Have `count` judges get ready in the background."""
        with self._lock:
            if self._closed:
                raise GraderError("Grading was stopped.")
            while len(self._all) < min(count, self.size):
                self._idle.insert(0, Judge(self._exercise, self._options))
                self._all.add(self._idle[0])
                if self.low_priority:
                    self._idle[0].lower_priority()

    @contextmanager
    def judge(self) -> Iterator[Judge]:
        """Borrow a judge. One that has failed in any way is not used again."""
        with self._room:
            judge = self._take()
            try:
                yield judge
            except BaseException:
                with self._lock:
                    self._all.discard(judge)
                judge.close()
                raise
            with self._lock:
                self._idle.append(judge)

    def each(self, function: Callable[[T], R], work: Iterable[T]) -> Iterator[R]:
        """Call `function` from one thread for each judge. Results come as they finish.

        `work` is read only a little ahead, so a class of any size takes the same memory.
        """
        threads = ThreadPoolExecutor(self.size)
        waiting = iter(work)
        running: set[Future[R]] = set()
        try:
            while True:
                more = islice(waiting, 2 * self.size - len(running))
                running |= {threads.submit(function, item) for item in more}
                if not running:
                    return
                done, running = wait(running, WAKE_SECONDS, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            judges, self._all, self._idle = self._all, set(), []
        for judge in judges:
            judge.close()

    def _take(self) -> Judge:
        while True:
            with self._lock:
                if self._idle and not self._closed:
                    return self._idle.pop()
            self.start(len(self._all) + 1)
