"""The one adapter to pytest-json-report, which is pinned because this leans on its insides.

It guards against three of that plugin's ways. A test with a failed subtest can be listed as
"subtests passed", so each exception is recorded as it happens. Tests vanish after a collection
error, so the caller asks for each test by name. Output is not capped, so none is captured.
"""

from collections.abc import Callable
from typing import Any

import pytest

from grader.base.errors import GraderError
from grader.judge.session.messages import Verdict

OPTIONS = ["-ppytest_jsonreport.plugin", "--json-report", "--json-report-file=none"]
OPTIONS += [
    "--json-report-omit",
    "collectors",
    "log",
    "traceback",
    "streams",
    "warnings",
    "keywords",
]


class JsonReport:
    def __init__(self, judge_exception: Callable[[BaseException], Verdict]) -> None:
        self._judge_exception = judge_exception
        self._failures: dict[str, Verdict | GraderError] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo and item.nodeid not in self._failures:
            try:
                self._failures[item.nodeid] = self._judge_exception(call.excinfo.value)
            except GraderError as fault:
                self._failures[item.nodeid] = fault

    def take(self, item: pytest.Item) -> Verdict:
        """The verdict on a test that has just run. Only an explicit pass is a pass."""
        plugin: Any = item.config._json_report  # type: ignore[attr-defined]
        entry = plugin._json_tests.pop(item.nodeid, {})
        failure = self._failures.pop(item.nodeid, None)
        if isinstance(failure, GraderError):
            raise GraderError(f"{item.nodeid}: {failure}")
        if failure:
            return failure
        stages = [entry.get(stage, {}).get("outcome") for stage in ("setup", "call", "teardown")]
        if stages != ["passed"] * 3 or entry["outcome"] not in ("passed", "subtests passed"):
            raise GraderError(
                f"{item.nodeid} neither passed nor failed. Do not skip or xfail checks."
            )
        return Verdict("passed")
