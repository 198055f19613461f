"""The plugin that a student's `conftest.py` loads, so that `pytest` runs the public checks."""

import contextlib
from collections.abc import Generator
from functools import cached_property
from pathlib import Path

import pytest

from grader.base.errors import GraderError, Refused, UserError
from grader.course.exercise import read_public_manifest
from grader.judge.api.declaration import declared, title_of
from grader.judge.api.plugin import ChecksPlugin
from grader.judge.session.failed import CheckFailed
from grader.judge.session.resources import JudgeResources
from grader.judge.session.session import Session
from grader.practice.checker import PRACTICE
from grader.practice.folder import StudentFolder
from grader.practice.notebook_pytest import NotebookChecks, print_summary
from grader.scores.result import exact, rounded
from grader.text import printable


class _LocalChecks(ChecksPlugin):
    def __init__(self, folder: Path, config: pytest.Config) -> None:
        super().__init__()
        self._student_folder, self._config = StudentFolder(folder, folder), config
        self._notes: tuple[str, ...] = ()
        self._points: dict[str, float] = {}  # of the checks that ran

    @cached_property
    def _session(self) -> Session:
        exercise = self._student_folder.exercise()
        submission = self._student_folder.submission(exercise)
        self._notes = submission.notes
        resources = JudgeResources(exercise, PRACTICE)
        self._config.add_cleanup(resources.close)
        session = Session(resources, submission.files)
        self._config.add_cleanup(session.close)
        session.load()
        return session

    def open_session(self) -> Session:
        try:
            self.session = self._session
        except (Refused, UserError, GraderError) as error:
            pytest.exit(printable(str(error)), returncode=pytest.ExitCode.TESTS_FAILED)
        self.session.begin_check()
        return self.session

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        check = declared(item)
        if not (self.session and check and isinstance(item, pytest.Function)):
            return report
        if call.when == "call" and report.passed and item.originalname not in self._points:
            self.session.passed.add(item.originalname)
        if call.when == "call":
            self._points[item.originalname] = check["points"]
        if call.excinfo and report.failed:
            self.session.passed.discard(item.originalname)
            error = call.excinfo.value
            if isinstance(error, CheckFailed) and error.verdict.failure:
                hints = [f"Hint: {hint}" for hint in check["hints"][:1]]
                hints = [] if error.verdict.failure.about_python else hints
                text = error.verdict.failure.as_text()
                report.longrepr = printable("\n\n".join([title_of(item), text, *hints]))
        return report

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if not self.session:
            return
        total = self.session.exercise.max_points
        unchecked = rounded(exact(total) - sum(map(exact, self._points.values())))
        print_summary(terminalreporter, (*self._notes, *self.session.all_notes), unchecked, total)


def register(config: pytest.Config, folder: Path) -> None:
    """Make the checks in `folder` runnable. Called from its `conftest.py`."""
    if not config.pluginmanager.has_plugin("grader"):
        folder = folder.resolve()
        plugin = (
            NotebookChecks(folder) if _needs_the_judge(folder) else _LocalChecks(folder, config)
        )
        config.pluginmanager.register(plugin, "grader")


def _needs_the_judge(folder: Path) -> bool:
    with contextlib.suppress(UserError):  # the first check reports that
        public = read_public_manifest(folder)
        return bool(
            public.notebooks or (public.manifest.suite and public.manifest.suite.imported_from)
        )
    return False
