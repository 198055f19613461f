"""Running a unittest suite inside pytest with unittest's own loader, order and set-up."""

import re
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from grader.judge.ordinary.naming import unittest_cases


class _Result(unittest.TestResult):
    """One for a whole run, since it knows which class and module have been set up."""

    def __init__(self) -> None:
        super().__init__()
        self.buffer = True  # as Gradescope's runner does. Some tests read `sys.stdout.getvalue()`
        self._testRunEntered = True  # so that a suite of one test tears nothing down
        self.raised: list[BaseException] = []
        self.has_started = False

    def startTest(self, test: unittest.TestCase) -> None:
        self.has_started = True
        super().startTest(test)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.raised.append(err[1])

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.raised.append(err[1])

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.raised.append(pytest.skip.Exception(reason))

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        """unittest counts that as a success."""

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.raised.append(AssertionError("The test did not end as it expects to."))


class UnittestPlugin:
    def __init__(self) -> None:
        self._result = _Result()
        self._set_up_error: BaseException | None = None  # of the latest class or module

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> Any:
        """A file of plain functions is left to pytest."""
        text = module_path.read_bytes()
        if re.search(rb"(?m)^(async )?def test", text) and b"unittest" not in text:
            return None
        module = _Module.from_parent(parent, path=module_path)
        module.plugin = self
        return module

    def pytest_sessionfinish(self) -> None:
        """Tear down the last class and module."""
        vars(self._result)["_testRunEntered"] = False
        unittest.TestSuite().run(self._result)
        self._result = _Result()

    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        if nextitem is None:
            self.pytest_sessionfinish()

    def run(self, case: unittest.TestCase) -> None:
        result = self._result
        result.raised, result.has_started = [], False
        streams = sys.stdout, sys.stderr
        vars(result).update(_original_stdout=streams[0], _original_stderr=streams[1])
        unittest.TestSuite([case]).run(result)
        if not result.has_started:  # its class could not be set up, now or for an earlier test
            self._set_up_error = next(iter(result.raised[-1:]), self._set_up_error)
            raise self._set_up_error or AssertionError("The test could not be set up.")
        if result.raised:
            raise result.raised[0]


class _Module(pytest.Module):
    plugin: UnittestPlugin

    def collect(self) -> Iterator[pytest.Item]:
        found = unittest.TestLoader().loadTestsFromModule(self.obj, pattern=self.path.name)
        for name, case in unittest_cases(found):
            if error := getattr(case, "_exception", None):  # `load_tests` has failed
                raise error
            item = UnittestItem.from_parent(self, name=name)
            item.case, item.plugin = case, self.plugin
            for mark in getattr(item.function, "pytestmark", ()):
                item.own_markers.append(mark)
            yield item


class UnittestItem(pytest.Item):
    case: unittest.TestCase
    plugin: UnittestPlugin

    @property
    def function(self) -> Any:
        is_a_doctest = type(self.case).__module__ == "doctest"
        return None if is_a_doctest else getattr(type(self.case), self.case._testMethodName, None)

    def runtest(self) -> None:
        self.plugin.run(self.case)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str:
        """Nothing reads it, and pytest would parse every file of the traceback to write it."""
        return excinfo.typename

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
