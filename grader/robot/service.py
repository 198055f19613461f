"""The robot's loop: take new work from the inbox, grade it, and keep the overview current."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

from grader.base.errors import UserError
from grader.classroom.attempts import Attempts
from grader.classroom.notices import set_inbox_notices
from grader.classroom.publishing import publish_class, publish_student
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.robot.inbox import Inbox
from grader.robot.outbox import Outbox
from grader.robot.settings_watch import SettingsWatch

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
# Polling and publishing rest this many times as long as they took, so grading keeps the cores.
_REST = 20


class Robot:
    def __init__(
        self,
        inbox: Inbox,
        attempts: Attempts,
        outbox: Outbox,
        settings: SettingsWatch,
        roster: Roster,
    ) -> None:
        self._settings = settings
        self._inbox = inbox
        self._attempts = attempts
        self._outbox = outbox
        self._record = attempts.record
        self._wake = threading.Event()
        self._running: dict[str, Future[None]] = {}
        self._served_at: dict[str, float] = {}
        self._unpublished = True
        self._publish_at = 0.0
        self._use(roster)

    def run(self, once: bool) -> None:
        """Until asked to stop or, with `once`, until there is nothing left to do."""
        stop, jobs = self._attempts.stop, self._attempts.grader.jobs
        self._attempts.queue.retry_errors()
        with ThreadPoolExecutor(1) as mail_thread, ThreadPoolExecutor(jobs) as workers:
            mailing = mail_thread.submit(self._outbox.run)
            try:
                collect_at, unsettled = 0.0, None
                while not (stop.is_set() or mailing.done()):
                    self._wake.clear()
                    if (started := time.monotonic()) >= collect_at:
                        self._follow_settings()
                        unsettled = self._inbox.collect()
                        collect_at = _next_poll(started, unsettled)
                    self._dispatch(workers, jobs)
                    if time.monotonic() >= self._publish_at:
                        self._publish()
                    self._record.back_up_now_and_then()
                    if once and unsettled is None and not self._running:
                        break
                    self._wake.wait(collect_at - time.monotonic())
                self._outbox.finish()
                mailing.result()
            finally:
                stop.set()
                self._outbox.wake()
                self._attempts.grader.close()  # what was being graded stays in the queue
        self._unpublished = True
        self._publish()

    def _dispatch(self, workers: ThreadPoolExecutor, jobs: int) -> None:
        """A student gets one core at most, and whoever has gone longest without one is next."""
        for student in [student for student, work in self._running.items() if work.done()]:
            self._running.pop(student).result()
            self._served_at[student] = time.monotonic()
            self._unpublished = True
            self._outbox.wake()
        heads = self._attempts.queue.queue_heads() if len(self._running) < jobs else []
        for number, queued in sorted(heads, key=lambda h: self._served_at.get(h[1].student, 0)):
            who = self._students.get(queued.student)
            in_order = queued.time <= self._inbox.unsettled.get(queued.student, queued.time)
            if who and in_order and len(self._running) < jobs and not self._is_served(who):
                self._running[who.id] = workers.submit(self._attempts.answer, who, number, queued)
                self._running[who.id].add_done_callback(lambda _: self._wake.set())

    def _is_served(self, student: ClassMember) -> bool:
        return any(member.id in self._running for member in self._record.members(student))

    def _publish(self) -> None:
        problems = list(self._inbox.problems.values())
        if set_inbox_notices(self._record, self._attempts.origin, problems) or self._unpublished:
            started = time.monotonic()
            try:
                publish_class(self._record)
            except UserError as error:  # such as grades.csv being open in a spreadsheet
                log.warning("%s", error)
            self._unpublished = False
            self._publish_at = time.monotonic() + _REST * (time.monotonic() - started)

    def _follow_settings(self) -> None:
        """A student who joins late, a corrected address or a new due date needs no restart."""
        if self._settings.changed():
            wait(self._running.values())  # a student's id must not change in mid-grade
            try:
                self._use(self._settings.read({}))
                log.info(
                    "Read the settings and rosters again. %s", self._record.rules.describe_due()
                )
            except UserError as error:
                log.warning("The rules and the class list stay as they were. %s", error)

    def _use(self, roster: Roster) -> None:
        self._students = {student.id: student for student in roster.students}
        self._inbox.use_roster(roster)
        for student in roster.students:
            publish_student(self._record, student)
        self._unpublished = True


def _next_poll(started: float, unsettled: float | None) -> float:
    """When to look again: within a second, or sooner if a waiting copy will be ready by then."""
    now = time.monotonic()
    rest = min(max(_POLL_SECONDS, _REST * (now - started)), 1)
    return now + (rest if unsettled is None else min(rest, max(unsettled, 0.05)))
