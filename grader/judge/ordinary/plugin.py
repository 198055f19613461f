"""The pytest plugin for one run of an ordinary suite on one student process."""

import asyncio
import doctest
import inspect
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import pytest
from msgspec.structs import replace

from grader.judge.api.declaration import declared
from grader.judge.api.plugin import ChecksPlugin
from grader.judge.api.recording import Recording
from grader.judge.ordinary.declaring import function_of
from grader.judge.ordinary.failures import Comparison, verdict_of
from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.link import Link
from grader.judge.ordinary.runaway import no_runaway
from grader.judge.session.explain import contrast
from grader.judge.session.failed import CheckFailed
from grader.judge.session.messages import Verdict
from grader.sandbox.inside.crossing import CannotCross
from grader.scores.result import Failure

_PARTLY = "The solution earns only part of its points. Lower its weight to what can be earned."
_SKIPPED = Failure("The test skipped itself, which it does not do for the course's own solution.")


@dataclass(frozen=True)
class Outcome:
    """How one test, or one parametrized case, ended."""

    verdict: Verdict
    recording: Recording
    unusable: str  # why it should be left out, if this was a run of the reference


class SuitePlugin:
    def __init__(
        self,
        link: Link,
        imports: StudentImports,
        dialect: ChecksPlugin,
        work: Callable[["SuitePlugin", list[pytest.Item]], None],
    ) -> None:
        """`work` is called with the collected tests. `dialect` serves the `student` fixture."""
        self.link, self._imports, self._dialect, self._work = link, imports, dialect, work
        self.unloadable: dict[str, Verdict] = {}  # by test file
        self.load_errors: dict[str, str] = {}
        self.fault: BaseException | None = None
        self._comparison: Comparison | None = None
        self._verdict: Verdict | None = None
        self._skipped, self._has_passed = "", False

    def run_item(self, item: pytest.Item, following: pytest.Item | None) -> Outcome:
        link, function = self.link, function_of(item)
        link.start_test(declared(item).get("seconds"))
        self._comparison, self._verdict, self._skipped, self._has_passed = None, None, "", False
        getattr(function, "__dict__", {}).pop("__score__", None)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        verdict = link.fatal.verdict if link.fatal else self._verdict
        if not verdict and (self._skipped or not self._has_passed):
            verdict = Verdict("failed", _SKIPPED)
        verdict = self._with_partial_credit(verdict or Verdict("passed"), function)
        unusable = self._skipped or (link.unsafe if verdict.status != "passed" else "")
        unusable = unusable or (_PARTLY if verdict.share else "")
        recording = link.lines.recording() if link.lines.shown else Recording()
        return Outcome(verdict, recording, unusable)

    def _with_partial_credit(self, verdict: Verdict, function: Any) -> Verdict:
        score, weight = getattr(function, "__score__", -1), getattr(function, "__weight__", 0)
        if type(score) not in (int, float) or not weight or not score >= 0 or self.link.fatal:
            return verdict
        if score >= weight:
            return Verdict("passed")
        failure = verdict.failure or Failure(f"The test gave {score:g} of its {weight:g} points.")
        share = Fraction(str(score)) / Fraction(str(weight))
        return replace(verdict, status="failed", failure=failure, share=share)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        sys.meta_path.insert(0, self._imports)

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[Any], report: Any) -> None:
        if isinstance(report, pytest.CollectReport) and call.excinfo:
            error = call.excinfo.value
            error = (
                error.__cause__ or error
                if isinstance(error, pytest.Collector.CollectError)
                else error
            )
            file = report.nodeid.partition("::")[0]
            self.unloadable[file] = verdict_of(error, self.link, None)
            self.load_errors[file] = f"{self.link.unsafe}\n{report.longreprtext[-1500:]}".strip()

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.fault = excinfo.value
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._imports.is_collecting = False
        session.config.pluginmanager.unregister(name="terminalreporter")
        try:
            self._work(self, session.items)
        except Exception as fault:
            self.fault = fault
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with no_runaway(self.link):
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """An `async def` test needs no plugin of its own."""
        if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
            return None
        names = inspect.signature(test).parameters
        asyncio.run(test(**{n: value for n, value in pyfuncitem.funcargs.items() if n in names}))
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self._comparison = op, left, right
        self.link.lines.is_closed = True  # pytest now looks at both sides, to word its message

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        self.link.lines.is_closed |= bool(call.excinfo)
        report = yield
        if report.skipped or hasattr(report, "wasxfail"):
            self._skipped = "The solution skips it, or is expected to fail it."
        elif call.excinfo and not self._verdict:
            self._verdict = self._judge(item, call.excinfo.value)
        elif report.failed and not self._verdict:
            self._verdict = Verdict("failed", Failure("The test did not end as it expects to."))
        self._has_passed |= call.when == "call" and report.passed
        return report

    def _judge(self, item: pytest.Item, error: BaseException) -> Verdict:
        if "student" in getattr(item, "fixturenames", ()) and not self.link.lines.shown:
            return self._dialect.verdict(error)
        if isinstance(error, CannotCross):
            self.link.note_unsafe(str(error))
        if example := _doctest_failure(error):
            if isinstance(example, BaseException):
                return verdict_of(example, self.link, None)
            failure = Failure("", (example[0],), *contrast(*example[1:]))
            return CheckFailed("failed", failure, [example[2]]).verdict
        return verdict_of(error, self.link, self._comparison)


def _doctest_failure(error: Any) -> BaseException | tuple[str, str, str] | None:
    """What an example raised, or its source with the expected and the real output."""
    error = (
        getattr(error, "failures", [error])[0]
        if type(error).__module__ == "_pytest.doctest"
        else error
    )
    if isinstance(error, doctest.UnexpectedException):
        return error.exc_info[1]
    if isinstance(error, doctest.DocTestFailure):
        example = error.example
        return (
            example.source.rstrip(),
            example.want.rstrip() or "nothing",
            error.got.rstrip() or "nothing",
        )
    return None
