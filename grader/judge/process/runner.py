"""Collecting an exercise's checks once, and then running them on one submission after another."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import TYPE_CHECKING, Any

import pytest
from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.judge.api.bulk import core_rows
from grader.judge.api.declaration import group_checks
from grader.judge.api.plugin import ChecksPlugin
from grader.judge.api.suite import SuiteRun, SuiteRunner
from grader.judge.process import jsonreport
from grader.judge.process.overriding import require_freeable, reweighted
from grader.judge.process.stability import instability
from grader.judge.process.student_tests import StudentTests
from grader.judge.session.messages import (
    INVISIBLE_NOTE,
    AnyJob,
    Check,
    Job,
    JobResult,
    Progress,
    Suite,
    Verdict,
    for_sending,
)
from grader.judge.session.resources import JudgeResources
from grader.sandbox.inside import NO_SETTINGS
from grader.scores.result import exact, rounded
from grader.text import printable

if TYPE_CHECKING:
    from grader.judge.ordinary.suite import OrdinarySuite

_UNUSED = """cacheprovider capture doctest faulthandler junitxml logging pastebin
    setuponly setupplan stepwise threadexception unittest unraisableexception warnings"""


def serve(
    resources: JudgeResources, jobs: Iterable[AnyJob], send: Callable[[object], None]
) -> None:
    """Send the `Suite`, and then an answer, or a `GraderError`, for each job."""
    exercise = resources.exercise
    folder = exercise.folder / "checks"
    own, ordinary = exercise.check_files(public_only=resources.options.practice)
    runner = _Runner(resources, jobs, send, ordinary)
    os.chdir(exercise.folder)
    arguments = own or ["checks", "--ignore-glob=*", "--noconftest"]
    arguments += ["-c", NO_SETTINGS, "--rootdir=.", "--confcutdir=checks", "-qq", "--tb=no"]
    arguments += [f"-pno:{plugin}" for plugin in _UNUSED.split()] + jsonreport.OPTIONS
    status = pytest.main(arguments, plugins=[runner, runner.checks, runner.report])
    if runner.fault:
        raise runner.fault
    if status not in (
        pytest.ExitCode.OK,
        pytest.ExitCode.TESTS_FAILED,
        pytest.ExitCode.NO_TESTS_COLLECTED,
    ):
        raise GraderError(f"pytest could not run {folder} ({status!r}). Try it with plain pytest.")


class _Runner:
    def __init__(
        self,
        resources: JudgeResources,
        jobs: Iterable[AnyJob],
        send: Callable[[object], None],
        ordinary: list[str],
    ) -> None:
        self._ordinary = ordinary
        self.checks = ChecksPlugin()
        self.report = jsonreport.JsonReport(self.checks.verdict)
        self.fault: BaseException | None = None
        self._resources, self._jobs, self._send = resources, jobs, send
        self._tests = StudentTests(resources) if resources.exercise.manifest.tests else None
        self._groups: dict[Check, list[pytest.Function]] = {}
        self._last_run: SuiteRun | None = None
        self._knowledge: Any = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and not self.fault:
            file = self._resources.exercise.folder / report.nodeid
            self.fault = GraderError(f"{file} cannot be loaded:\n{report.longreprtext[-1500:]}")

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.fault = excinfo.value
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if self.fault:
            return True
        others = None
        if self._ordinary:
            from grader.judge.ordinary.suite import OrdinarySuite  # most exercises never need it

            others = OrdinarySuite(self._resources, self._ordinary)
        self._send(self._prepare(session, others))
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        session.config.pluginmanager.unregister(terminal)  # it would keep every report
        suite = SuiteRunner(self._resources, self._groups, self.checks, self.report.take, others)
        gc.freeze()  # what is here by now will stay, so no collection need look at it again
        gc.set_threshold(60_000)  # a search makes many small objects, and soon drops them
        for job in self._jobs:
            try:
                self._send(self._answer(job, suite))
            except GraderError as fault:
                self._send(fault)
        return True

    def _prepare(self, session: pytest.Session, others: "OrdinarySuite | None") -> Suite:
        exercise, options = self._resources.exercise, self._resources.options
        self._groups = group_checks(exercise, session.items)
        ordinary, declared_ones = (others.checks, others.declared) if others else ([], [])
        if not exercise.manifest.suite and self._adds_up([*self._groups, *declared_ones]):
            # The first release did not run tests without @check, so they have no points to earn.
            ordinary = [
                c if c in declared_ones else replace(c, points=Fraction(0)) for c in ordinary
            ]
        checks = (*self._groups, *ordinary, *([self._tests.check] if self._tests else []))
        categories = {
            **dict.fromkeys((c.category for c in checks), 0),
            **exercise.manifest.categories,
        }
        for name, points in categories.items():
            total = sum((check.points for check in checks if check.category == name), Fraction(0))
            if total != exact(points) and not (options.practice or options.adopting):
                raise GraderError(
                    f"{exercise.folder / 'exercise.toml'}: [categories] gives {name!r} {points} "
                    f"points, but its checks add up to {rounded(total)}. Change one or the other."
                )
        if not options.practice:
            require_freeable(exercise, checks)
        self.checks.loaded_dataset = self._resources.dataset.result()
        return Suite(reweighted(exercise, checks), self._resources.confinement.protections)

    def _adds_up(self, checks: Iterable[Check]) -> bool:
        total = sum(
            check.points for check in (*checks, *([self._tests.check] if self._tests else []))
        )
        return total == sum(map(exact, self._resources.exercise.manifest.categories.values()))

    def _answer(self, job: AnyJob, suite: SuiteRunner) -> object:
        if isinstance(job, Job):
            return self._grade(job, suite)
        # A right solution never needs these.
        from grader.judge.explain.inquiry import Inquiry, Knowledge
        from grader.judge.explain.steps import explain

        assert self._last_run
        self._knowledge = self._knowledge or Knowledge(suite)
        return explain(
            job, self._knowledge.mistakes, Inquiry(self._knowledge, self._last_run, job.locate)
        )

    def _grade(self, job: Job, suite: SuiteRunner) -> JobResult:
        self._last_run = None
        self._resources.take_lacked()

        def stop(check: Check, verdict: Verdict) -> bool:
            return job.stop_at_first_failure and check.points > 0 and verdict.status != "passed"

        def progress(done: int, total: int) -> None:
            self._send(Progress(done, total))

        run = suite.run(job.files, stop, progress=progress, core_only=job.core_only)
        unstable = "" if job.stop_at_first_failure or job.verdicts_only else instability(suite, run)
        if not job.verdicts_only:
            suite.mark_empty_stubs(run)
        self._last_run, session, verdicts = run, run.session, for_sending(run.verdicts)
        verdicts |= dict.fromkeys(self._resources.exercise.overrides.free, Verdict("passed"))
        if self._tests and job.student_tests and self._tests.check.id not in verdicts:
            verdicts[self._tests.check.id] = self._tests.run(run.files, session.seconds)
        notes = [*session.all_notes, *_invisible_character_notes(run), *filter(None, [unstable])]
        return JobResult(
            verdicts,
            run.problem,
            tuple(notes),
            session.all_seconds,
            session.requests,
            (session.pace.rows_run, session.pace.rows_total),
            unstable and f"The score is unstable. The student is told: {unstable}",
            tuple(_tables(run)) if job.note_tables else (),
            run.unusable,
            run.trusting,
            self._resources.take_lacked(),
            session.crossing_seconds,
        )


def _tables(run: SuiteRun) -> Iterator[tuple[str, tuple[int, ...]]]:
    for case in chain.from_iterable(run.cases.values()):
        for table in case.recording.tables:
            is_caught = core_rows(run.session, table.cases).intersection(table.wrong_rows)
            yield table.cases.key, () if is_caught else tuple(table.wrong_rows)


def _invisible_character_notes(run: SuiteRun) -> list[str]:
    if run.all_passed or not (found := run.session.explain.code.invisible_character()):
        return []
    file, line, name = found
    return [
        f"{printable(file)}, line {line}, {INVISIBLE_NOTE} {name} inside a text. "
        "Such a text looks right, but is not equal to the one without it. It often comes with "
        "copied symbols or emoji. Delete the text, and copy it from the handout or type it again."
    ]
