"""Commands that queue work, and see it done: `batch`, `regrade`, `open` and `history --undo`."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker
from grader.classroom.current import CurrentTerm
from grader.classroom.downloads.queueing import DownloadRequest, Taken, queue_download
from grader.classroom.history import undo
from grader.classroom.opening import OpenRequest, open_exercise
from grader.classroom.publishing import (
    ScoreChange,
    publish_class,
    publish_reports,
    published_scores,
    score_changes,
)
from grader.classroom.regrading import queue_regrade
from grader.classroom.terms import open_out, open_term_of, open_used, shares_slip_days
from grader.course.course import Course
from grader.course.settings import load_settings
from grader.record.opening import is_out
from grader.record.record import Record
from grader.record.term import Term
from grader.report.overview import Overview
from grader.sandbox.limits import SandboxMode
from grader.service.graders import Graders
from grader.service.jobs import still_to_grade
from grader.service.worker import Worker

ProgressBar = Callable[[], AbstractContextManager[Callable[[int, int], None]]]


@dataclass(frozen=True)
class Outcome:
    account: Account
    changes: list[ScoreChange]
    overview: Overview | None = None
    graded: int = 0  # students, in this run


@contextmanager
def term_for(
    out: Path, exercise: str, course: Path | None, with_others: bool = False
) -> Iterator[Term]:
    """For an OUT that may be new. A bad name or setting is refused before anything is made."""
    if not is_out(out):
        settings = load_settings(course)
        settings.rules(found := Course.open(course).exercise(exercise))
        settings.overrides(found)
    with_others = with_others or shares_slip_days(out, _slip_days(course))
    with open_term_of(out, with_others) as term:
        yield term


def grade_download(
    request: DownloadRequest,
    asker: Asker,
    graders: Graders,
    started: Callable[[Taken], None],
    bar: ProgressBar,
) -> Outcome:
    rules = request.rules
    assert rules.out and request.options
    with term_for(rules.out, rules.exercise, rules.course) as term, closing(graders):
        graders.low_priority = not term.is_lone  # a site may be serving the term
        before = published_scores(term)
        taken = queue_download(term, request, asker, graders.get_ready)
        started(taken)
        work_through(taken.record, graders, request.options.sandbox, bar)
        return _outcome(taken.record, taken.account, before, taken.queued)


def regrade(
    out: Path,
    course: Path | None,
    sandbox: SandboxMode,
    asker: Asker,
    graders: Graders,
    bar: ProgressBar,
) -> Outcome:
    """Grade the work that counts with today's checks, and the flags of the last run."""
    with open_out(out) as record, closing(graders):
        before = published_scores(record.term)
        record, account, count = queue_regrade(record, course, sandbox, asker, graders.get_ready)
        work_through(record, graders, sandbox, bar)
        return _outcome(record, account, before, count)


def open_for_students(request: OpenRequest, asker: Asker, bar: ProgressBar) -> Outcome:
    with term_for(request.out, request.exercise, request.course, with_others=True) as term:
        before = published_scores(term)
        record, account = open_exercise(term, request, asker)
        if not record.is_removed:
            work_through(record, Graders(None), "required", bar)
        return Outcome(account, score_changes(term, before))


def take_back(folder: Path, number: int, asker: Asker, bar: ProgressBar) -> Outcome:
    with open_used(folder) as term:
        before = published_scores(term)
        account = undo(term, number, asker)
        for record in term.records():
            work_through(record, Graders(None), "required", bar)
        return Outcome(account, score_changes(term, before))


def work_through(record: Record, graders: Graders, sandbox: SandboxMode, bar: ProgressBar) -> None:
    """Return when the exercise's downloads and regrades are graded, by this program or another."""
    if not (total := still_to_grade(record)):
        return
    with ExitStack() as stack:
        current = stack.enter_context(closing(CurrentTerm(record.term, sandbox)))
        own = stack.enter_context(record.term.again())
        worker, progress = (
            Worker(own, current, graders, threading.Event(), record.id),
            stack.enter_context(bar()),
        )

        def is_done() -> bool:
            if problem := worker.problems.get(record.name):
                raise problem.error
            if record.name not in current.exercises:
                raise UserError(
                    current.problems.get(record.name, f"{record.name} has left the term.")
                )
            left = still_to_grade(record)
            progress(max(total - left, 0), total)
            publish_reports(record, most=4)
            return not left

        worker.run(is_done)


def _outcome(
    record: Record, account: Account, before: dict[tuple[int, int], str], graded: int
) -> Outcome:
    publish_reports(record, everyone=True)
    overview = publish_class(record)
    return Outcome(account, score_changes(record.term, before), overview, graded)


def _slip_days(course: Path | None) -> int:
    try:
        return load_settings(course).late.slip_days
    except UserError:  # the command finds that again, if it is the file that it uses
        return 0
