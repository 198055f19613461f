"""What staff have asked of the site and can watch: grading and mailing. It goes on after a kill."""

from collections.abc import Collection, Sequence
from functools import partial

from grader.base.errors import UserError
from grader.classroom.mailing import plan_mail
from grader.classroom.publishing import publish_class, publish_reports
from grader.mail.plan import Choices
from grader.record.job_log import Job, JobOutcome, Kind, PastJob
from grader.record.queue import Task
from grader.record.record import Record
from grader.record.term import Term
from grader.service.outbox import Outbox, Sending
from grader.service.worker import Worker
from grader.text import one_line, plural

__all__ = ["PastJob"]


def add_job(
    record: Record,
    kind: Kind,
    author: str,
    lines: Sequence[str] = (),
    flags: Collection[str] = (),
    only: Sequence[str] = (),
) -> int:
    """For grading, call it once the work is queued."""
    size = still_to_grade(record)
    return record.term.jobs.add(
        Job(kind, record.name, author, tuple(flags), tuple(map(one_line, lines)), size, tuple(only))
    )


def still_to_grade(record: Record) -> int:
    return record.term.queue.count(record.id, Task.DOWNLOAD, Task.REGRADE)


def mail_choices(flags: Collection[str]) -> Choices:
    return Choices("missing" in flags, "flagged" in flags, "unknown" in flags, "again" in flags)


class Jobs:
    def __init__(self, worker: Worker, outbox: Outbox | None) -> None:
        self._worker, self._outbox = worker, outbox
        self._sending: dict[int, Sending] = {}

    def progress(self, term: Term, past: PastJob) -> tuple[int, int]:
        """How much is done, and of how much."""
        if sending := self._sending.get(past.number):
            return len(sending.plan.due) - len(sending.unsent), len(sending.plan.due)
        record = past.job.kind != "mail" and term.record_named(past.job.out)
        return (max(past.job.size - still_to_grade(record), 0), past.job.size) if record else (0, 0)

    def look_after(self, term: Term) -> None:
        """Start the mail jobs that wait, and note the outcome of all that have ended."""
        for past in term.jobs.unfinished():
            try:
                if not (record := term.record_named(past.job.out)) or record.is_removed:
                    raise UserError(f"The term has no exercise {past.job.out} any more.")
                outcome = (
                    self._mail(record, past)
                    if past.job.kind == "mail"
                    else self._grading(record, past.job)
                )
            except UserError as error:
                outcome = JobOutcome(False, [*past.job.lines, str(error)])
            if outcome:
                term.jobs.finish(past.number, outcome)
                self._sending.pop(past.number, None)

    def _grading(self, record: Record, job: Job) -> JobOutcome | None:
        if still_to_grade(record):
            if problem := self._worker.problems.get(record.name):
                raise UserError(f"The work waits until this is fixed: {problem.error}")
            return None
        publish_reports(record)
        overview = publish_class(record)
        lines = [
            *job.lines,
            (f"Graded {job.size:,} now. " if job.size else "") + overview.summary(),
        ]
        if concerns := len(overview.attention) + len(overview.notices):
            lines.append(f"In need of your attention: {concerns:,}.")
        return JobOutcome(True, lines)

    def _mail(self, record: Record, past: PastJob) -> JobOutcome | None:
        if self._outbox is None:
            raise UserError("The site has no mail server.")
        if past.number not in self._sending:
            if any(not one.is_over for one in self._sending.values()):
                return None
            if {"again", "unknown"} & {*past.job.flags} and not record.term.facts.set(
                f"_began job {past.number}", True
            ):
                raise UserError(
                    "The site stopped meanwhile. Look at who has their report, and ask again."
                )
            plan = partial(plan_mail, record, mail_choices(past.job.flags), past.job.only)
            self._sending[past.number] = self._outbox.send_reports(record, plan)
        done = self._sending[past.number]
        if not done.is_over or (done.unsent and not done.stopped_by):  # the site is stopping
            return None
        lines = [f"Sent {plural(len(done.sent), 'report')}."]
        lines += [f"Not sent to {item.student.label}: {item.remark}." for item in done.failed]
        lines += [
            f"It may not have reached {item.student.label}: {item.remark}."
            for item in done.plan.unknown
        ]
        if done.unsent:
            lines.append(f"{len(done.unsent):,} are left to send: {done.stopped_by}.")
        return JobOutcome(not (done.failed or done.unsent), [*map(one_line, lines)])
