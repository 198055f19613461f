"""Grading the attempts that wait in a term's queues, first come first served."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from grader.base.errors import GraderError, UserError
from grader.classroom.attempts import Attempts
from grader.classroom.classroom import Classroom
from grader.classroom.receipts import SITE
from grader.grading.grader import Grader
from grader.lms.roster.member import ClassMember
from grader.record.attempt_queue import AttemptQueue, QueuedAttempt
from grader.record.locks import answering, is_grading
from grader.term.live.exercises import LiveExercise
from grader.term.live.live_term import LiveTerm

log = logging.getLogger(__name__)

_WARM = 2  # exercises that keep their judges while nothing waits. Each judge takes about 50 MB
_RETRY_SECONDS = 60


@dataclass
class _Warm:
    """A grader, from when it is started until its exercise changes or it is needed no more."""

    key: str
    grader: Grader
    ready: Future[None]
    started: float = field(default_factory=time.monotonic)
    used: float = field(default_factory=time.monotonic)


class Answering:
    """One thread calls `run`. Any other may call `wake`, `expect` and `wait_for`."""

    def __init__(self, term: LiveTerm, jobs: int, stop: threading.Event) -> None:
        self._term, self._jobs, self._stop = term, jobs, stop
        self._wake = threading.Event()
        self._answered = threading.Condition()
        self._warm: dict[str, _Warm] = {}
        self._expected: str | None = None
        self._running: dict[Future[None], tuple[str, str]] = {}  # OUT, and student or group
        self._locks: dict[str, ExitStack] = {}
        self._resting: dict[str, float] = {}  # by OUT, until when
        self.problems: dict[str, str] = {}  # by OUT, why its attempts are left waiting

    def wake(self) -> None:
        self._wake.set()

    def expect(self, name: str) -> None:
        """Someone has the exercise's page open, so start its judges if there is room."""
        if name not in self._warm:
            self._expected = name
            self.wake()

    def wait_for(self, is_answered: Callable[[], bool], seconds: float) -> None:
        with self._answered:
            self._answered.wait_for(is_answered, seconds)

    def run(self) -> None:
        threads = ThreadPoolExecutor(self._jobs + _WARM)
        try:
            while not self._stop.is_set():
                self._wake.clear()
                self._collect()
                self._dispatch(threads)
                self._wake.wait(1)
        except BaseException:
            self._stop.set()  # or the attempts in hand would count as the grader's faults
            raise
        finally:
            for warm in self._warm.values():
                warm.grader.close()  # what was being graded stays in the queue
            threads.shutdown()
            self._collect()  # frees the locks, for which the site's other threads may be waiting

    def _collect(self) -> None:
        for work in [work for work in self._running if work.done()]:
            name, _ = self._running.pop(work)
            if error := work.exception():  # such as a full disk
                self._report(name, error)
                self._resting[name] = time.monotonic() + 5
        for name in self._locks.keys() - self._busy():
            self._locks.pop(name).close()

    def _dispatch(self, threads: ThreadPoolExecutor) -> None:
        exercises = self._term.exercises
        heads = [head for live in exercises.values() for head in self._heads(live)]
        for live, number, queued in sorted(heads, key=lambda head: head[2].time):
            if len(self._running) >= self._jobs:
                break
            student = next((one for one in live.students if one.id == queued.student), None)
            if student is None:  # they have left the class
                continue
            owner = (live.name, f"/{student.group}" if student.group else student.id)
            if owner in self._running.values() or not self._take_turn(live):
                continue
            if grader := self._ready_grader(live, threads):
                work = threads.submit(self._answer, live, grader, student, number, queued)
                self._running[work] = owner
                work.add_done_callback(lambda _: self.wake())
        self._collect()
        needed = self._busy() | {live.name for live, _, _ in heads}
        expected, self._expected = exercises.get(self._expected or ""), None
        if expected and len(needed) < _WARM:
            self._ready_grader(expected, threads)
        idle = sorted(self._warm.keys() - needed, key=lambda name: self._warm[name].used)
        for name in idle[: max(len(self._warm) - _WARM, 0)]:
            self._warm.pop(name).grader.close()

    def _heads(self, live: LiveExercise) -> list[tuple[LiveExercise, int, QueuedAttempt]]:
        if len(self._running) >= self._jobs or self._resting.get(live.name, 0) > time.monotonic():
            return []
        try:
            with live.record() as record:
                return [(live, *head) for head in AttemptQueue(record).queue_heads()]
        except UserError as error:
            self._report(live.name, error)
            return []

    def _take_turn(self, live: LiveExercise) -> bool:
        """A batch or a robot goes first, and has the OUT to itself."""
        try:
            if live.name not in self._locks:
                self._locks[live.name] = ExitStack()
                self._locks[live.name].enter_context(answering(live.out))
                # A command may have changed the class or the flags since they were last read.
                self._term.refresh()
        except (UserError, OSError):
            del self._locks[live.name]
            return False
        return self._term.exercises.get(live.name) is live and not is_grading(live.out)

    def _ready_grader(self, live: LiveExercise, threads: ThreadPoolExecutor) -> Grader | None:
        """None until the reference has got full marks from it."""
        try:
            warm = self._warm.get(live.name)
            has_failed = warm and warm.ready.done() and warm.ready.exception()
            is_due = warm and has_failed and time.monotonic() > warm.started + _RETRY_SECONDS
            if warm and (warm.key != live.key or is_due):
                if live.name in self._busy():
                    return None
                self._warm.pop(live.name).grader.close()
            if live.name not in self._warm:
                grader = Grader(live.exercise, live.options, self._jobs)
                grader.pool.low_priority = True
                ready = threads.submit(grader.check_reference)
                ready.add_done_callback(lambda _: self.wake())
                self._warm[live.name] = _Warm(live.key, grader, ready)
            warm = self._warm[live.name]
            warm.used = time.monotonic()
            if not warm.ready.done():
                return None
            warm.ready.result()
        except (UserError, GraderError, OSError) as error:
            self._report(live.name, error)
            return None
        self.problems = {name: text for name, text in self.problems.items() if name != live.name}
        return warm.grader

    def _answer(
        self,
        live: LiveExercise,
        grader: Grader,
        student: ClassMember,
        number: int,
        queued: QueuedAttempt,
    ) -> None:
        with live.record() as record:
            classroom = Classroom(record, live.exercise, live.options, live.origins.course)
            queue, limit = AttemptQueue(record), live.attempts_per_day
            attempts = Attempts(classroom, queue, None, grader, SITE, None, limit, self._stop)
            attempts.answer(student, number, queued)
        with self._answered:
            self._answered.notify_all()

    def _busy(self) -> set[str]:
        return {name for name, _ in self._running.values()}

    def _report(self, name: str, error: BaseException) -> None:
        if self.problems.get(name) != str(error):
            log.error("%s: %s", name, error)
            self.problems = self.problems | {name: str(error)}
