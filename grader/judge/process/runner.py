"""Collecting an exercise's checks once, and then running them on one submission after another."""

import os
import random
from collections.abc import Callable, Iterable
from fractions import Fraction

import pytest
from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.judge.api.declaration import group_checks
from grader.judge.api.plugin import ChecksPlugin
from grader.judge.process import jsonreport
from grader.judge.process.student_tests import StudentTests
from grader.judge.session.explain import NEEDS_OTHER_CALLS
from grader.judge.session.messages import Check, Job, JobResult, Progress, Suite, Verdict
from grader.judge.session.resources import JudgeResources
from grader.judge.session.session import Session
from grader.sandbox.inside import NO_SETTINGS
from grader.scores.result import Failure, exact, rounded

_UNUSED = """cacheprovider capture doctest faulthandler junitxml logging pastebin
    setuponly setupplan stepwise threadexception unittest unraisableexception warnings"""


def serve(resources: JudgeResources, jobs: Iterable[Job], send: Callable[[object], None]) -> None:
    """Send the `Suite`, and then an `Outcome`, or a `GraderError`, for each job."""
    exercise = resources.exercise
    folder = exercise.folder / "checks"
    public = [exercise.folder / name for name in exercise.manifest.public_checks]
    hidden = (
        [] if resources.options.practice else sorted(set(folder.glob("test_*.py")) - set(public))
    )
    runner = _Runner(resources, jobs, send)
    os.chdir(exercise.folder)
    arguments = [str(path.relative_to(exercise.folder)) for path in public + hidden] or ["checks"]
    arguments += ["-c", NO_SETTINGS, "--rootdir=.", "--confcutdir=checks", "-qq", "--tb=no"]
    arguments += [f"-pno:{plugin}" for plugin in _UNUSED.split()] + jsonreport.OPTIONS
    status = pytest.main(arguments, plugins=[runner, runner.checks, runner.report])
    if runner.fault:
        raise runner.fault
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise GraderError(f"pytest could not run {folder} ({status!r}). Try it with plain pytest.")


class _Runner:
    def __init__(
        self, resources: JudgeResources, jobs: Iterable[Job], send: Callable[[object], None]
    ) -> None:
        self.checks = ChecksPlugin()
        self.report = jsonreport.JsonReport(self.checks.verdict)
        self.fault: BaseException | None = None
        self._resources, self._jobs, self._send = resources, jobs, send
        self._tests = StudentTests(resources) if resources.exercise.manifest.tests else None
        self._groups: dict[Check, list[pytest.Function]] = {}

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
        self._send(self._prepare(session))
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        session.config.pluginmanager.unregister(terminal)  # it would keep every report
        for job in self._jobs:
            try:
                self._send(self._run(job))
            except GraderError as fault:
                self._send(fault)
        return True

    def _prepare(self, session: pytest.Session) -> Suite:
        exercise, options = self._resources.exercise, self._resources.options
        self._groups = group_checks(exercise, session.items)
        checks = (*self._groups, *([self._tests.check] if self._tests else []))
        for name, points in exercise.manifest.categories.items():
            total = sum((check.points for check in checks if check.category == name), Fraction(0))
            if total != exact(points) and not options.practice:
                raise GraderError(
                    f"{exercise.folder / 'exercise.toml'}: [categories] gives {name!r} {points} "
                    f"points, but its checks add up to {rounded(total)}. Change one or the other."
                )
        self.checks.loaded_dataset = self._resources.dataset.result()
        return Suite(checks, self._resources.confinement.protections)

    def _run(self, job: Job) -> JobResult:
        session = Session(self._resources, job.files, lambda *counts: self._send(Progress(*counts)))
        self.checks.session = session
        verdicts: dict[str, Verdict] = {}
        try:
            session.load()
            problem = session.problem
            for number, check in enumerate(() if problem else self._groups, 1):
                session.begin_check(check.uses_dataset, 1 - number / len(self._groups))
                verdicts[check.id] = self._run_check(session, check)
                if verdicts[check.id].status == "passed":
                    session.passed.add(check.id)
                elif job.stop_at_first_failure:
                    break
        finally:
            session.close()
        if self._tests and job.student_tests:
            verdicts[self._tests.check.id] = self._tests.run(job.files, session.seconds)
        notes = tuple(session.notes)
        return JobResult(verdicts, problem and problem[1], notes, session.seconds, session.requests)

    def _run_check(self, session: Session, check: Check) -> Verdict:
        for other in self._groups:
            if other.id in check.needs and other.id not in session.passed:
                return Verdict("not_run", Failure(f"This waits for: {other.title}"))
        if session.out_of_time:
            return Verdict("not_run", Failure("Earlier checks used up all the time allowed."))
        failed: list[Verdict] = []
        for item in self._groups[check]:
            verdict = self._run_item(item)
            if verdict.symptom and not failed and not self.checks.replayed:
                verdict = self._confirm(session, item, verdict)
            if verdict.status != "passed":
                failed.append(verdict)
                if not verdict.symptom:  # a timeout, say: more cases would tell nothing more
                    return replace(failed[0], symptom=None)
        if not failed:
            return Verdict("passed")
        counts, sums = zip(*(verdict.symptom for verdict in failed), strict=True)
        return replace(failed[0], symptom=(sum(counts), sum(sums)))

    def _run_item(self, item: pytest.Function) -> Verdict:
        random.seed(self._resources.exercise.manifest.seed)
        # With the session named as the next item, its fixtures live on between submissions.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.session)
        return self.report.take(item)

    def _confirm(self, session: Session, item: pytest.Function, verdict: Verdict) -> Verdict:
        """A student tries a failure's lines in a new Python, so show what happens in one."""
        if not (verdict.failure and session.use_new_process()):
            return verdict
        if (again := self._run_item(item)).status != "passed":
            return again
        return replace(verdict, failure=replace(verdict.failure, reason=NEEDS_OTHER_CALLS))
