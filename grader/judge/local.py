"""The plugin that a student's `conftest.py` loads, so that plain `pytest` runs the public checks."""

from functools import cached_property
from pathlib import Path

import pytest

from grader.errors import Refused, UserError
from grader.exercise import Exercise
from grader.intake.submission import prepare
from grader.intake.upload import read_upload
from grader.judge.bench import Bench
from grader.judge.declaration import declared
from grader.judge.plugin import ChecksPlugin
from grader.judge.session import Session
from grader.options import Options


class _LocalChecks(ChecksPlugin):
    def __init__(self, folder: Path, config: pytest.Config) -> None:
        super().__init__()
        self._folder, self._config = folder, config

    @cached_property
    def _session(self) -> Session:
        exercise = Exercise.from_student_folder(self._folder)
        files = prepare(exercise, read_upload(self._folder)).files
        bench = Bench(exercise, Options(sandbox="preferred", practice=True))
        self._config.add_cleanup(bench.close)
        session = bench.session(files)
        self._config.add_cleanup(session.close)
        return session

    def open_session(self) -> Session:
        try:
            self.session = self._session
        except (Refused, UserError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.session.begin_check()
        return self.session

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if self.session and isinstance(item, pytest.Function) and call.when == "call":
            record = self.session.passed.discard if call.excinfo else self.session.passed.add
            record(item.originalname)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        for hint in declared(item).get("hints", ())[:1]:
            item.add_report_section("setup", "hint", hint)


def register(config: pytest.Config, folder: Path) -> None:
    """Make the checks in `folder` runnable. Called from its `conftest.py`."""
    if not config.pluginmanager.has_plugin("grader"):
        config.pluginmanager.register(_LocalChecks(folder, config), "grader")
