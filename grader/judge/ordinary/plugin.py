"""The pytest plugin for one run of an ordinary suite on one student process."""

import asyncio
import doctest
import inspect
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from grader.judge.api.declaration import declared
from grader.judge.api.plugin import ChecksPlugin
from grader.judge.api.recording import Recording, recording_of
from grader.judge.bridge.link import Link
from grader.judge.ordinary.declaring import as_points, function_of
from grader.judge.ordinary.failures import Comparison, verdict_of
from grader.judge.ordinary.imported.runner import Runner, in_order
from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.naming import case_name
from grader.judge.ordinary.options import choosing_options
from grader.judge.ordinary.runaway import no_runaway
from grader.judge.session.differences import text_difference
from grader.judge.session.explain import contrast
from grader.judge.session.failed import CheckFailed
from grader.judge.session.messages import Verdict
from grader.sandbox.inside.crossing import CannotCross
from grader.scores.result import Failure

FIRST_ARGUMENT = "--capture=sys"
_PARTLY = "The solution earns only part of its points. Lower its weight to what can be earned."
_SKIPPED = Failure("The test skipped itself, which it does not do for the course's own solution.")


@dataclass(frozen=True)
class Outcome:
    """How one test, or one parametrized case, ended."""

    verdict: Verdict
    recording: Recording
    unusable: str  # why it should be left out, if this was a run of the reference


class SuitePlugin:
    session: pytest.Session  # once the tests are collected

    def __init__(
        self,
        link: Link,
        imports: StudentImports,
        dialect: ChecksPlugin,
        work: Callable[["SuitePlugin", list[pytest.Item]], None],
        expects_stubs: bool,
    ) -> None:
        """`work` is called with the collected tests. `dialect` serves the `student` fixture."""
        self.link, self._imports, self._dialect, self._work = link, imports, dialect, work
        self._expects_stubs = link.stubs_may_raise = expects_stubs
        self.calling_early: set[Path] = set()  # files that pass values as they are imported
        self.unloadable: dict[str, Verdict] = {}  # by test file
        self.load_errors: dict[str, str] = {}
        self.fault: BaseException | None = None
        self._comparison: Comparison | None = None
        self._verdict: Verdict | None = None
        self._skipped, self._has_passed = "", False
        self._runner = Runner(link)
        self._modules_before: set[str] = set()  # the tests were collected

    def run_item(self, item: pytest.Item, following: pytest.Item | None) -> Outcome:
        link, function, session = self.link, function_of(item), self.link.session
        assert link.around
        link.start_test()
        link.around.start_test(session.exercise.manifest.seed)
        self._runner.start_test(item.name)
        seconds = declared(item).get("seconds")
        link.limit = lambda: session.call_limit(seconds)
        # A test that gives its own score may go on after a function that is not written yet.
        link.stubs_may_raise = self._expects_stubs or hasattr(function, "__wrapped__")
        self._comparison, self._verdict, self._skipped, self._has_passed = None, None, "", False
        getattr(function, "__dict__", {}).pop("__score__", None)
        if mark := item.get_closest_marker("timeout"):  # pytest-timeout's
            link.set_alarm(float(mark.kwargs.get("timeout") or next(iter(mark.args), 0)))
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        verdict = link.fatal.verdict if link.fatal else self._verdict
        link.end_test()
        session.import_notes.pop(link.lines.typed_into, None)
        if not verdict and (self._skipped or not self._has_passed):
            verdict = Verdict("failed", _SKIPPED)
        verdict = self._with_own_score(verdict or Verdict("passed"), function)
        if "runner" in getattr(item, "fixturenames", ()) and self._is_imported:
            verdict = self._runner.reworded(verdict, declared(item).get("points", 1))
        unusable = self._skipped or (link.unsafe if verdict.status != "passed" else "")
        is_partly = verdict.status != "passed" and verdict.points
        return Outcome(
            verdict,
            self._runner.recording or recording_of(link.lines, verdict.status == "passed"),
            unusable or (_PARTLY if is_partly else ""),
        )

    def run_anew(self, file: Path, name: str) -> Verdict:
        """Import a test file again, and run one test. It may have used up its data last time."""
        link, imports = self.link, self._imports
        link.start_test()
        self._runner.start_over()
        imports.forget(self._modules_before)
        self.unloadable.clear()
        imports.is_collecting = True
        try:
            items = self.session.perform_collect([str(file)])
        finally:
            imports.is_collecting = False
        for item in items:
            if case_name(item) == name and not link.fatal:
                return self.run_item(item, None).verdict
        ending = [link.fatal.verdict] if link.fatal else [*self.unloadable.values()]
        return ending[0] if ending else Verdict("error")

    @pytest.fixture
    def runner(self) -> Runner:
        """For the tests that were imported from another grader."""
        return self._runner

    @property
    def _is_imported(self) -> bool:
        suite = self.link.session.exercise.manifest.suite
        return bool(suite and suite.imported_from)

    def _with_own_score(self, verdict: Verdict, function: Any) -> Verdict:
        """As in gradescope-utils, what `set_score` was given counts however the test ends."""
        given, suite = (
            getattr(function, "__score__", None),
            self.link.session.exercise.manifest.suite,
        )
        if given is None or self.link.fatal or self._skipped:
            return verdict
        weight = as_points(getattr(function, "__weight__", 0)) or 0
        if (score := as_points(given)) is None:
            return Verdict("failed", verdict.failure or Failure("The test could not give a score."))
        if score >= weight:
            is_extra = score > weight and suite and suite.points == "gradescope"
            return Verdict("passed", points=score if is_extra else None)
        reason = f"The test gave {float(score):g} of its {float(weight):g} points."
        failure = verdict.failure or self.link.lines.with_call(Failure(reason))
        return replace(verdict, status="failed", failure=failure, points=score)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, args: list[str]) -> None:
        sys.meta_path.insert(0, self._imports)
        ours = args.index(FIRST_ARGUMENT)  # what stands before it is from the suite's settings
        args[:ours] = choosing_options(args[:ours])

    def pytest_sessionstart(self) -> None:
        self._modules_before = set(sys.modules)

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "public: students see all of this test's feedback")
        config.addinivalue_line("markers", "order: the turn of an imported test")

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        calls = self.link.calls_with_values
        report = yield
        if isinstance(collector, pytest.File) and self.link.calls_with_values > calls:
            self.calling_early.add(collector.path)
        return report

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
        self._imports.is_collecting, self.session = False, session
        session.config.pluginmanager.unregister(name="terminalreporter")
        try:
            self._work(self, in_order(session.items) if self._is_imported else session.items)
        except Exception as fault:
            self.fault = fault
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with no_runaway(self.link):
            return (yield)

    pytest_runtest_setup = pytest_runtest_call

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
        if not call.excinfo and call.when == "call" and hasattr(report, "wasxfail"):
            pass  # a failure that was expected has not come, which pytest counts as a pass
        elif report.skipped or hasattr(report, "wasxfail"):
            self._skipped = "The solution skips it, or is expected to fail it."
        elif call.excinfo and not self._verdict:
            self._verdict = self._judge(item, call.excinfo.value)
        elif report.failed and not self._verdict:
            self._verdict = Verdict("failed", Failure("The test did not end as it expects to."))
        self._has_passed |= call.when == "call" and report.passed
        return report

    def _judge(self, item: pytest.Item, error: BaseException) -> Verdict:
        if isinstance(error, pytest.FixtureLookupError):
            reason = (
                f"The test needs the fixture {error.argname!r}, which the checks do not have. "
                "That is no fault of your code: tell your instructor."
            )
            return Verdict("error", Failure(reason), check_raised=True)
        if "student" in getattr(item, "fixturenames", ()):
            return self._dialect.verdict(error)
        if isinstance(error, CannotCross):
            self.link.note_unsafe(str(error))
        if example := _doctest_failure(error):
            if isinstance(example, BaseException):
                return verdict_of(example, self.link, None)
            lines = self.link.lines
            failure = Failure("", (example[0],), *contrast(*example[1:]))
            failure = replace(failure, difference=text_difference(example[1], example[2]))
            failure = replace(failure, call=lines.with_call(failure).call or failure.call)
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
