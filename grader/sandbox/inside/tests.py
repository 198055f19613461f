"""Running a student's own tests with pytest, on their code or on an implementation of ours."""

import contextlib
import importlib.util
import io
import marshal
import os
import sys
import unittest
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from grader.sandbox.inside import NO_SETTINGS
from grader.sandbox.inside.tools import Tools

_run_pytest = pytest.main
_UNUSED = "cacheprovider faulthandler unraisableexception threadexception junitxml pastebin"
_OPTIONS = ["--rootdir=.", "--confcutdir=.", "--capture=sys", "--color=no", "-qq"]
_OPTIONS += [f"-pno:{plugin}" for plugin in _UNUSED.split()]


class _Implementation:
    """Imports modules from compiled code, so that there is no source to read."""

    def __init__(self, modules: dict[str, bytes]) -> None:
        self.modules = modules

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return importlib.util.spec_from_loader(name, loader) if name in self.modules else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(self.modules[module.__name__]), vars(module))


class _Recorder:
    def __init__(self, tools: Tools, skip: list[int]) -> None:
        self.tools, self.skip = tools, skip
        self.numbers: dict[str, int] = {}
        self.passed: set[str] = set()
        self.failed: dict[str, str] = {}
        self.problem = ""

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.problem = report.longreprtext

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self.numbers = {item.nodeid: number for number, item in enumerate(items, 1)}
        items[:] = [item for item in items if self.numbers[item.nodeid] not in self.skip]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.tools.step = lambda: self.numbers[nodeid]
        self.tools.beat()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed.setdefault(report.nodeid, report.longreprtext[-1500:])
        elif report.passed and report.when == "call":
            self.passed.add(report.nodeid)


def run(tools: Tools, file: str, skip: list[int]) -> dict[str, Any]:
    """Run `file`, without the tests numbered in `skip`, on the modules in `tools.data` if any."""
    options = ["--tb=short"]
    if tools.data:
        sys.meta_path.insert(0, _Implementation(tools.data))
        options = ["--tb=no", "--assert=plain"]
    # A test file may end with one of these calls, unguarded.
    for runner in (unittest, pytest):
        vars(runner)["main"] = lambda *arguments, **keywords: None
    recorder = _Recorder(tools, skip)
    Path("pytest.ini").write_bytes(b"")  # so that no settings of the student's apply
    status = _run_pytest(["-c", "pytest.ini", *_OPTIONS, *options, file], plugins=[recorder])
    if status == pytest.ExitCode.USAGE_ERROR or status == pytest.ExitCode.INTERNAL_ERROR:
        recorder.problem = recorder.problem or "The file stopped pytest while it was being loaded."
    return {
        "tests": list(recorder.numbers),
        "passed": sorted(recorder.passed - set(recorder.failed)),
        "failed": recorder.failed,
        "problem": recorder.problem[-1500:].replace(tools.folder + os.sep, ""),
    }


def warm_up() -> None:
    """Have pytest import all that it will need, so that each fork starts with that done."""
    with contextlib.redirect_stdout(io.StringIO()):
        _run_pytest(["-c", NO_SETTINGS, *_OPTIONS, "--noconftest", "--markers"])
    for name in ("pdb", "unittest.mock", "_pytest._argcomplete"):
        importlib.import_module(name)
