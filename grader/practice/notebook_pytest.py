"""Plain `pytest` where the tests cannot run by themselves: on a notebook, or if imported."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from grader.base.errors import GraderError, UserError
from grader.course.exercise import PUBLIC_MANIFEST
from grader.practice.checker import PracticeResult, checking
from grader.practice.folder import StudentFolder
from grader.scores.result import CheckResult
from grader.text import printable


class _Outcome(pytest.Item):
    check: CheckResult

    def runtest(self) -> None:
        if self.check.status != "passed":
            pytest.fail(printable(f"{self.check.title}\n\n{self.check.message}"), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class _Outcomes(pytest.File):
    def collect(self) -> Iterator[_Outcome]:
        plugin: Any = self.config.pluginmanager.get_plugin("grader")
        for check in plugin.take_checks():
            item = _Outcome.from_parent(self, name=check.id.rpartition("::")[2])
            item.check = check
            yield item


class NotebookChecks:
    """The public checks run as under `grader check`, and pytest shows how each has ended."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._practice: PracticeResult | None = None

    def take_checks(self) -> tuple[CheckResult, ...]:
        """The first file that pytest collects stands for all of them."""
        if self._practice:
            return ()
        try:
            with checking(StudentFolder(self._folder, self._folder)) as checker:
                self._practice = checker.check()
        except (UserError, GraderError) as error:
            raise pytest.Collector.CollectError(printable(str(error))) from None
        if problem := self._practice.result.problem:
            raise pytest.Collector.CollectError(printable(problem.as_text()))
        return self._practice.result.checks

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> _Outcomes | None:
        """The checks need not be in files that pytest takes for tests."""
        is_ours = file_path.resolve() == self._folder / PUBLIC_MANIFEST
        if is_ours and not any(file_path.parent.rglob("test_*.py")):
            return _Outcomes.from_parent(parent, path=file_path)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(
        self, module_path: Path, parent: pytest.Collector
    ) -> _Outcomes | None:
        is_ours = module_path.resolve().is_relative_to(self._folder / "checks")
        return _Outcomes.from_parent(parent, path=module_path) if is_ours else None

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if practice := self._practice:
            print_summary(
                terminalreporter,
                practice.result.notes,
                practice.unchecked_points,
                practice.total_points,
            )


def print_summary(
    reporter: "pytest.TerminalReporter", notes: tuple[str, ...], unchecked: float, total: float
) -> None:
    reporter.section("public checks")
    for note in notes:
        reporter.line(printable(f"Note: {note}"))
    if unchecked:
        reporter.line(
            f"This is not your grade: {unchecked} of the {total} points remain unchecked."
        )
