"""A check's `pytest FILE`, for a file of the instructor's. Those tests run in the judge."""

import contextlib
import io
import os
from typing import Any

import pytest

from grader.judge.ordinary.check50.place import Place
from grader.judge.ordinary.dialogue import Progress
from grader.judge.ordinary.failures import Comparison, verdict_of
from grader.sandbox.inside import NO_SETTINGS
from grader.scores.result import Failure

_OPTIONS = """--noconftest --import-mode=importlib --assert=plain --capture=sys --tb=no
    -pno:cacheprovider -pno:faulthandler -pno:legacypath
    -pno:unraisableexception -pno:threadexception"""


class OwnTests:
    """A plugin for that run of pytest, which keeps its first failure."""

    def __init__(self, place: Place, arguments: list[str]) -> None:
        self._place, self._arguments = place, arguments
        self._comparison: Comparison | None = None
        self.failure: Failure | None = None
        files = [os.path.abspath(word.partition("::")[0]) for word in arguments if ".py" in word]
        if not files or not all(map(place.programs.folder.may_run, files)):
            place.refuse("It runs pytest on the student's own tests.")

    def run(self, *command: object) -> Progress:
        options = [*_OPTIONS.split(), "-c", NO_SETTINGS, "--rootdir=.", *self._arguments]
        with contextlib.redirect_stdout(out := io.StringIO()), self._place.programs.imports.anew():
            code = pytest.main(options, plugins=[self])
        if fatal := self._place.link.fatal:
            raise fatal
        return Progress(int(code), out.getvalue())

    def pytest_runtest_logstart(self) -> None:
        if not self.failure:  # the report shows only the calls of the test that fails
            self._place.link.lines.start_test()

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self._comparison = op, left, right

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo and not self.failure:
            error = call.excinfo.value
            error = error.__cause__ or error if call.when == "collect" else error
            self.failure = verdict_of(error, self._place.link, self._comparison).failure
            self._place.link.lines.is_closed = True
