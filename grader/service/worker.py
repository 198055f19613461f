"""The worker. It does the tasks in the term's queue, the most urgent first.

Every program that queues work runs one, and a lock lets only one of them work at a time. That one
works for all, and lets go of the lock when the queue is empty.

Hand-ins come first, then replies, searches, downloads and regrades. When many hand in on the site
at once, each gets a score first, and the search for the wrong line comes later. The site's judges
run at a low priority, so pages stay quick.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from grader.base.errors import GraderError, UserError
from grader.classroom.current import CurrentExercise, CurrentTerm
from grader.record.locks import Busy, sole_owner
from grader.record.queue import Queued, Task
from grader.record.term import Term
from grader.service.graders import Graders
from grader.service.tasks import Tasks

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.2  # for what another program has queued
_REST_SECONDS = 30  # after a problem with an exercise, unless that is edited
_MOST_THREADS = 512  # enough for a cluster. They start only when they are needed


class _Running(NamedTuple):
    queued: Queued
    owner: object  # the student or group
    live: CurrentExercise


class Problem(NamedTuple):
    """Why an exercise's work is left waiting."""

    error: BaseException
    live: CurrentExercise
    since: float


class Worker:
    """One thread calls `run`. Any other may call `wake` and `expect`."""

    def __init__(
        self,
        term: Term,
        current: CurrentTerm,
        graders: Graders,
        stop: threading.Event,
        own: int | None = None,
    ) -> None:
        """Without a sandbox it grades only its `own` exercise, and nothing from the site."""
        self._term, self._current, self._graders, self._stop = term, current, graders, stop
        self._only = own if current.sandbox == "off" else None
        self._wake, self._lock = threading.Event(), ExitStack()
        self._has_turn, self._expected = False, ""
        self._tasks = Tasks(term, stop)
        self._running: dict[Future[None], _Running] = {}
        self._served: dict[object, float] = {}  # by student or group: when they last had a core
        self.problems: dict[str, Problem] = {}  # by OUT

    def wake(self) -> None:
        self._wake.set()

    def try_again(self) -> None:
        """Do not wait any longer after a problem."""
        self.problems = {}
        self.wake()

    def expect(self, name: str) -> None:
        """Someone has the exercise's page open, so start its judges if there is room."""
        self._expected = name

    def run(self, is_done: Callable[[], bool] = lambda: False) -> None:
        threads = ThreadPoolExecutor(_MOST_THREADS)
        try:
            while not self._stop.is_set():
                self._wake.clear()
                self._collect()
                self._dispatch(threads)
                if is_done():
                    break
                self._wake.wait(_LOOK_SECONDS)
        finally:
            self._tasks.end()  # what is being graded stays in the queue
            self._graders.close()
            threads.shutdown(wait=self._graders.cluster is None, cancel_futures=True)
            self._running.clear()
            self._tasks = Tasks(self._term, self._stop)
            self._give_up_turn()

    def take_turn(self) -> bool:
        try:
            if not self._has_turn:
                self._lock.enter_context(sole_owner(self._term.folder, "grading"))
                self._has_turn = True
        except Busy:
            pass
        return self._has_turn

    def _give_up_turn(self) -> None:
        self._lock.close()
        self._has_turn = False

    def _collect(self) -> None:
        for work in [work for work in self._running if work.done()]:
            _, owner, live = self._running.pop(work)
            self._served[owner] = time.time()
            if error := work.exception():  # such as a full disk
                self._note(live, error)

    def _dispatch(self, threads: ThreadPoolExecutor) -> None:
        had_turn, waiting = self._has_turn, self._waiting()
        if waiting and self.take_turn() and not had_turn:
            waiting = self._waiting()  # another worker may have done some of it
        if not (waiting or self._running):
            self._give_up_turn()
        needed = set()
        for one in (*self._running.values(), *(waiting if self._has_turn else ())):
            try:
                needed.add(one.live.key)
                if one not in self._running.values() and not self._start(one, waiting, threads):
                    break
            except (UserError, GraderError, OSError) as error:
                self._note(one.live, error)
                return self.wake()
        expected, self._expected = self._current.exercises.get(self._expected), ""
        if expected and self._graders.has_room(needed) and expected.name not in self.problems:
            try:
                self._graders.ready(
                    expected.key, expected.exercise, expected.options, threads, self.wake
                )
            except (UserError, GraderError, OSError) as error:
                self._note(expected, error)
        self._graders.tidy(needed)

    def _waiting(self) -> list[_Running]:
        """Hand-ins are served in the order in which their senders were free, so none can crowd."""
        for name, problem in self.problems.items():
            is_edited = (
                live := self._current.exercises.get(name)
            ) and live.exercise is not problem.live.exercise
            if is_edited or time.monotonic() > problem.since + _REST_SECONDS:
                self.problems = {n: one for n, one in self.problems.items() if n != name}
        heads = self._term.queue.heads([one.live.id for one in self.problems.values()], self._only)
        if heads:
            self._current.refresh()
        exercises = {live.id: live for live in self._current.exercises.values()}
        running, found = {one.queued.attempt for one in self._running.values()}, []
        for head in heads:
            if head.attempt not in running and (live := exercises.get(head.exercise)):
                student = live.by_key.get(head.person or 0)
                sender = (student and student.group) or head.person
                found.append(
                    _Running(head, (live.id, sender) if head.task <= Task.HAND_IN else None, live)
                )

        def place(one: _Running) -> tuple[Task, float, int]:
            free = max(one.queued.time, self._served.get(one.owner, 0)) if one.owner else 0
            return one.queued.task, free, one.queued.attempt

        return sorted(found, key=place)

    def _start(self, one: _Running, waiting: list[_Running], threads: ThreadPoolExecutor) -> bool:
        """Start it if it can be. Return False if the cores are taken."""
        queued, live, running = one.queued, one.live, self._running.values()
        if one.owner and any(other.owner == one.owner for other in running):
            return True
        if not (
            grader := self._graders.ready(live.key, live.exercise, live.options, threads, self.wake)
        ):
            return True
        # A hand-in does not wait for the rest, of which one too many keeps the judges busy.
        taken = sum(bool(other.owner) for other in running) if one.owner else len(running)
        if taken >= grader.jobs + (queued.task >= Task.DOWNLOAD):
            return False
        same = [other.queued for other in waiting if other.live is live and other is not one]
        is_crowded = len([*running, *waiting]) > grader.jobs and any(
            other.task == Task.HAND_IN for other in same
        )
        work = threads.submit(
            self._tasks.do, queued, live, grader, same, is_crowded and not self._graders.cluster
        )
        self._running[work] = one
        work.add_done_callback(lambda _: self.wake())
        return True

    def _note(self, live: CurrentExercise, error: BaseException) -> None:
        self.problems = self.problems | {live.name: Problem(error, live, time.monotonic())}
