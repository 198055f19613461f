"""Grading a class from its download."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from grader.base.errors import UserError
from grader.base.text import printable
from grader.classroom.allowances import settle_around
from grader.classroom.classroom import Classroom, RuleFlags, open_classroom
from grader.classroom.download import DownloadChoices, DownloadSummary, take_in
from grader.classroom.grading import AnyGrader, grade_pending, has_ungraded_work
from grader.classroom.new_term import Before
from grader.classroom.opening import last_options
from grader.classroom.origins import find_origins, origins_of
from grader.classroom.publishing import ScoreChange, publish_reports, take_score_changes
from grader.grading.diagnosis import outdated_warning
from grader.grading.grader import Grader
from grader.intake.inbox import LABEL
from grader.judge.session.options import Options
from grader.record.record import Record
from grader.report.overview import Overview
from grader.sandbox.limits import SandboxMode
from grader.scores.rules import Rules


@dataclass(frozen=True, kw_only=True)
class BatchRequest:
    exercise: str
    course: Path | None
    download: Path
    out: Path
    rules: RuleFlags
    choices: DownloadChoices
    options: Options
    jobs: int | None
    cluster: str | None  # a Dask scheduler's address


@dataclass(frozen=True)
class BatchResult:
    overview: Overview
    graded: int  # in this run
    changes: list[ScoreChange]


class BatchListener(Protocol):
    """Hears how a batch is getting on."""

    def started(self, download: DownloadSummary, settings: Path | None, rules: Rules) -> None: ...

    def grading(self) -> AbstractContextManager[Callable[[int, int], None]]:
        """Entered while the class is graded. It gives a function that takes (done, total)."""

    def remark(self, line: str) -> None: ...


def grade_class(request: BatchRequest, listener: BatchListener) -> BatchResult:
    origins = find_origins(request.exercise, request.course, request.out)
    exercise, settings = origins.exercise, origins.settings
    if request.out.resolve() == request.download.resolve():
        raise UserError("--out is the folder of submissions. Give the results one of their own.")
    with (
        open_classroom(request.out, exercise, request.options, origins.course) as classroom,
        _grader(classroom, request, listener) as grader,
    ):
        record = classroom.record
        # After bad input, or if the reference loses points, the record stays as it was.
        with record.transaction():
            before = Before(record)
            classroom.adopt_settings(settings, request.rules)
            _refuse_inbox(request.download, classroom)
            download = take_in(classroom, request.download, request.choices)
            download.remarks += classroom.dropped_flags()
            if origins.course and not request.course:
                download.remarks.append(f"The course is {origins.course}, as in the last run.")
            download.warnings += before.flag_carried_over(request.choices.same_term)
            download.warnings += filter(None, [outdated_warning(exercise)])
            listener.started(download, settings.path, record.rules)
            if has_ungraded_work(classroom):
                grader.check_reference()
        settle_around(record, publish=False)
        with listener.grading() as progress:
            graded = grade_pending(classroom, grader, progress)
        return _published(record, graded)


def regrade_class(
    out: Path,
    course: Path | None,
    sandbox: SandboxMode,
    jobs: int | None,
    progress_bar: Callable[[], AbstractContextManager[Callable[[int, int], None]]],
) -> BatchResult:
    """Grade the work that counts with today's checks, and the flags of the last run."""
    with Record.open(out) as record:
        origins, options = origins_of(record, course), last_options(record, sandbox)
    with (
        open_classroom(out, origins.exercise, options, origins.course) as classroom,
        Grader(origins.exercise, options, jobs) as grader,
    ):
        if has_ungraded_work(classroom):
            grader.check_reference()
        classroom.adopt_settings(origins.settings, {})
        settle_around(classroom.record, publish=False)
        with progress_bar() as progress:
            return _published(classroom.record, grade_pending(classroom, grader, progress))


def rescore_class(out: Path, course: Path | None) -> BatchResult:
    """Score the class by today's rules. No check is run, and the class list stays as it is."""
    with Record.open(out) as record:
        origins = origins_of(record, course)
    with open_classroom(out, origins.exercise, Options(), origins.course) as classroom:
        classroom.adopt_settings(origins.settings, {})
        settle_around(classroom.record, publish=False)
        return _published(classroom.record, graded=0)


def _published(record: Record, graded: int) -> BatchResult:
    students = record.students()
    overview = publish_reports(record, students)
    return BatchResult(overview, graded, take_score_changes(record, students))


def _grader(
    classroom: Classroom, request: BatchRequest, listener: BatchListener
) -> AbstractContextManager[AnyGrader]:
    exercise, options = classroom.exercise, classroom.options
    if request.cluster is None:
        return Grader(exercise, options, request.jobs)
    from grader.grading.cluster.client import Cluster  # needs Dask

    return Cluster(request.cluster, exercise, options, request.jobs, listener.remark)


def _refuse_inbox(path: Path, classroom: Classroom) -> None:
    watched = classroom.record.fact("inbox", str, "") == printable(str(path.resolve()))
    if watched or (path / LABEL).is_file():
        raise UserError(
            f"{path} is a robot's inbox, and only the robot knows the order and times of what is "
            "in it. Grade it with `grader robot --once`."
        )
