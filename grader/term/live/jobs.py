"""Doing staff's long jobs, one at a time: grading, applying new rules, and mailing."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from grader.base.errors import GraderError, UserError
from grader.base.text import one_line, plural
from grader.classroom.batch import (
    BatchRequest,
    BatchResult,
    grade_class,
    regrade_class,
    rescore_class,
)
from grader.classroom.download import DownloadChoices, DownloadSummary
from grader.classroom.mailing import MailRequest, mail_class
from grader.mail.plan import Choices
from grader.record.attempt_queue import AttemptQueue
from grader.record.job_log import Job, JobLog, JobOutcome
from grader.scores.rules import Rules
from grader.term.live.exercises import LiveExercise
from grader.term.live.live_term import LiveTerm

log = logging.getLogger(__name__)


class _Stopped(Exception):
    pass


class Progress:
    """How the running job is getting on. It is a `BatchListener`."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self.done = self.total = 0
        self.lines: list[str] = []

    def started(self, download: DownloadSummary, settings: Path | None, rules: Rules) -> None:
        self.remark(f"Found {plural(download.uploads, 'submission')} ({download.format}).")
        for line in download.remarks + download.warnings:
            self.remark(line)

    @contextmanager
    def grading(self) -> Iterator[Callable[[int, int], None]]:
        yield self._update

    def remark(self, line: str) -> None:
        self.lines = [*self.lines, one_line(line)]

    def _update(self, done: int, total: int) -> None:
        if self._stop.is_set():
            raise _Stopped
        self.done, self.total = done, total


class Jobs:
    def __init__(
        self, term: LiveTerm, cores: int, mail_flags: Mapping[str, Any], stop: threading.Event
    ) -> None:
        self._term, self._cores, self._mail_flags, self._stop = term, cores, mail_flags, stop
        # Mail can take half an hour, so it has a thread of its own.
        self._wakes = {False: threading.Event(), True: threading.Event()}
        self.running: dict[int, Progress] = {}

    def add(self, job: Job) -> int:
        with self._term.record() as record:
            number = JobLog(record).add(job)
        self._wakes[job.kind == "mail"].set()
        return number

    def run(self, mail: bool) -> None:
        """Do the jobs that send mail, or else all the others, until the site stops."""
        while not self._stop.is_set():
            self._wakes[mail].clear()
            with self._term.record() as record:
                waiting = [p for p in JobLog(record).unfinished() if (p.job.kind == "mail") == mail]
            if not waiting:
                self._wakes[mail].wait(1)
                continue
            number, job = waiting[0].number, waiting[0].job
            with nullcontext() if mail else self._term.turn(job.out, threading.TIMEOUT_MAX):
                self.running[number] = Progress(self._stop)
                outcome = self._do(job, self.running[number])
            if not self._stop.is_set():
                self._term.refresh()
                with self._term.record() as record:
                    JobLog(record).finish(number, outcome)
            del self.running[number]

    def mail_request(self, live: LiveExercise, flags: Collection[str], send: bool) -> MailRequest:
        return MailRequest(
            out=live.out,
            course=live.origins.course,
            flags=self._mail_flags,
            only=(),
            choices=Choices("missing" in flags, "flagged" in flags),
            send=send,
            sample=None,
            eml=None,
            mark_arrived=False,
            stop=self._stop,
        )

    def _do(self, job: Job, progress: Progress) -> JobOutcome:
        try:
            if not (live := self._term.exercises.get(job.out)):
                raise UserError(f"The term has no folder {job.out} any more.")
            tasks = {
                "download": self._grade,
                "regrade": self._regrade,
                "rules": self._rescore,
                "mail": self._mail,
            }
            return JobOutcome(tasks[job.kind](live, job, progress), progress.lines)
        except (UserError, GraderError, OSError, _Stopped) as error:
            return JobOutcome(False, [*progress.lines, str(error)])
        except Exception:  # one job must not stop the site at every start
            log.exception("A job failed.")
            return JobOutcome(False, ["The grader had a fault. The site's log has the details."])

    def _grade(self, live: LiveExercise, job: Job, progress: Progress) -> bool:
        download = self._term.folder / job.download
        if not download.exists():
            raise UserError(f"{download} is gone. Upload the download again.")
        request = BatchRequest(
            exercise=live.exercise.name,
            course=live.origins.course,
            download=download,
            out=live.out,
            rules={},
            choices=DownloadChoices(job.matches, None, "replace" in job.flags),
            options=live.options,
            jobs=self._cores,
            cluster=None,
        )
        return _sum_up(grade_class(request, progress), progress)

    def _regrade(self, live: LiveExercise, job: Job, progress: Progress) -> bool:
        course, sandbox = live.origins.course, live.options.sandbox
        done = regrade_class(live.out, course, sandbox, self._cores, progress.grading)
        with live.record() as record:
            AttemptQueue(record).retry_errors()
        return _sum_up(done, progress)

    def _rescore(self, live: LiveExercise, job: Job, progress: Progress) -> bool:
        return _sum_up(rescore_class(live.out, live.origins.course), progress)

    def _mail(self, live: LiveExercise, job: Job, progress: Progress) -> bool:
        request = self.mail_request(live, job.flags, send=True)
        done = mail_class(request, progress.grading, lambda item, error: None)
        progress.remark(f"Sent {plural(len(done.sent), 'report')}.")
        for item in done.failed:
            progress.remark(f"Not sent to {item.student.label}: {item.remark}.")
        for item in done.plan.unknown:
            progress.remark(f"It may not have reached {item.student.label}: {item.remark}.")
        if done.unsent:
            progress.remark(f"{len(done.unsent):,} are left to send: {done.stopped_by}.")
        return not (done.failed or done.unsent)


def _sum_up(done: BatchResult, progress: Progress) -> bool:
    progress.remark(
        (f"Graded {done.graded:,} now. " if done.graded else "") + done.overview.summary()
    )
    if done.changes:
        progress.remark(f"{plural(len(done.changes), 'score')} changed.")
    if concerns := len(done.overview.attention) + len(done.overview.notices):
        progress.remark(f"In need of your attention: {concerns:,}.")
    return True
