"""The process in which a suite runs under its own runner, with the instructor's own code."""

import contextlib
import importlib
import json
import os
import random
import sys
import time
import traceback
import unittest
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

from grader.judge.ordinary.naming import case_name, test_of, unittest_cases


class _Notes:
    """All that is found out, in the form of `own_runner.OwnRun`."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self._seed = folder, seed
        self.tests: dict[str, dict[str, Any]] = {}
        self.errors: dict[str, str] = {}
        self.deselected: list[str] = []
        self.read: dict[tuple[str, str], None] = {}
        self.commands: list[str] = []

    def name(self, path: Any) -> str:
        """Empty for what lies outside the folder."""
        full, top = os.path.abspath(path) if isinstance(path, str | Path) else "", str(self.folder)
        return full[len(top) + 1 :].replace(os.sep, "/") if full.startswith(top + os.sep) else ""

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event in ("subprocess.Popen", "os.system"):
            self.commands.append(str(details[:2]))
        elif event == "os.forkpty":  # by pexpect, whose frame has the command
            self.commands.append(str(sys._getframe(2).f_locals.get("argv")))
        elif event == "open" and not details[2] & os.O_WRONLY and (name := self.name(details[0])):
            frame: FrameType | None = sys._getframe(1)
            while frame and not (frame.f_code.co_filename[:1] != "<" and self._file(frame)):
                frame = frame.f_back
            self.read[self._file(frame) if frame else "", name] = None

    def _file(self, frame: FrameType) -> str:
        return self.name(frame.f_code.co_filename)

    def seed(self) -> None:
        """As in the judge."""
        for module in (random, sys.modules.get("numpy.random")):
            if module:
                module.seed(self._seed % 2**32)

    def add(self, case: str, outcome: str, seconds: float, message: str, function: Any) -> None:
        test = self.tests.setdefault(test_of(case), {"cases": {}, "seconds": 0})
        if test["cases"].get(case, "passed") == "passed":
            test["cases"][case] = outcome
        test["seconds"] += seconds
        if outcome != "passed":
            test.setdefault("message", message[-1500:])
        if "gradescope_utils" in sys.modules:
            test |= _gradescope_points(function, "failed" in test["cases"].values())


def _gradescope_points(function: Any, has_failed: bool) -> dict[str, float]:
    """By gradescope-utils' own rule."""
    from gradescope_utils.autograder_utils.json_test_runner import JSONTestResult

    test = SimpleNamespace(_testMethodName="it", it=function, shortDescription=lambda: "it")
    scorer = JSONTestResult(None, True, 0, [], [], "")
    if scorer.getLeaderboardData(test)[0]:
        return {"score": 0, "weight": 0}
    try:
        result = scorer.buildResult(test, (None, "") if has_failed else None)
        return {"score": float(result.get("score", 0)), "weight": float(result.get("max_score", 0))}
    except (TypeError, ValueError):  # the score is no number
        return {"score": 0, "weight": float(scorer.getWeight(test) or 0)}


class _Pytest:
    def __init__(self, notes: _Notes) -> None:
        self._notes = notes

    def pytest_load_initial_conftests(self, parser: Any, args: list[str]) -> None:
        """The settings may have options for plugins that are not installed here, such as --cov."""
        for option in parser.parse_known_and_unknown_args(args)[1]:
            if option.startswith("-") and option in args:
                del args[place := args.index(option)]
                if "=" not in option and not args[place].startswith("-"):
                    del args[place]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._notes.errors[report.nodeid.partition("::")[0]] = report.longreprtext[-1500:]

    def pytest_deselected(self, items: list[Any]) -> None:
        self._notes.deselected += [test_of(case_name(item)) for item in items]

    def pytest_runtest_setup(self) -> None:
        self._notes.seed()

    def pytest_runtest_makereport(self, item: Any) -> None:
        self._item = item

    def pytest_runtest_logreport(self, report: Any) -> None:
        item = self._item
        owner = getattr(item.parent, "obj", None)
        function = getattr(owner, getattr(item, "originalname", ""), None)
        outcome = "ours" if "student" in getattr(item, "fixturenames", ()) else report.outcome
        self._notes.add(case_name(item), outcome, report.duration, report.longreprtext, function)


def _run_pytest(notes: _Notes, arguments: list[str], settings: str, folders: list[str]) -> None:
    import pdb  # noqa: F401 - as in the judge, before a file called code.py can hide what it needs

    import pytest

    if any(os.path.isfile(f"{f}/code{end}") for f in folders for end in (".py", "/__init__.py")):
        del sys.modules["code"]
    first = ["-pno:cacheprovider", "-pno:xdist", "-pno:randomly", "-pno:cov", "-c", settings]
    last = ["--maxfail=0", "--continue-on-collection-errors", f"--rootdir={notes.folder}"]
    last += [f"--confcutdir={notes.folder}", "--tb=short", "-o", "required_plugins="]
    last += [f"-Wignore::pytest.Pytest{kind}Warning" for kind in ("Config", "UnknownMark")]
    sys.path[:0] = folders
    status = pytest.main([*first, *arguments, *last], plugins=[_Pytest(notes)])
    if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
        notes.errors[""] = ""  # what it printed says why


class _Result(unittest.TextTestResult):
    notes: _Notes
    names: dict[int, str]

    def startTest(self, test: unittest.TestCase) -> None:
        self.notes.seed()
        self._lists: list[list[Any]] = [self.errors, self.failures, self.skipped]
        self._before = [len(found) for found in self._lists], len(self.unexpectedSuccesses)
        self._began = time.monotonic()
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        errors, failures, skipped = (
            found[count:] for found, count in zip(self._lists, self._before[0], strict=True)
        )
        has_failed = errors or failures or len(self.unexpectedSuccesses) > self._before[1]
        outcome = "failed" if has_failed else "skipped" if skipped else "passed"
        message = "".join(text for _, text in (errors + failures + skipped)[:1])
        function = getattr(test, test._testMethodName, None)
        seconds = time.monotonic() - self._began
        self.notes.add(self.names.pop(id(test)), outcome, seconds, message, function)


def _run_unittest(notes: _Notes, suites: list[tuple[str, Any]]) -> None:
    cases = [(f"{file}::{n}", case) for file, suite in suites for n, case in unittest_cases(suite)]
    for name, case in cases:
        if error := getattr(case, "_exception", None):
            notes.errors[name.partition("::")[0]] = str(error)[-1500:]
    cases = [(name, case) for name, case in cases if not hasattr(case, "_exception")]
    _Result.notes, _Result.names = notes, {id(case): name for name, case in cases}
    kind: Any = _Result
    runner = unittest.TextTestRunner(buffer=True, resultclass=kind)
    result = runner.run(unittest.TestSuite(case for _, case in cases))
    whys = [text for test, text in result.errors if not isinstance(test, unittest.TestCase)]
    for name, case in cases:
        if id(case) in _Result.names:  # its class could not be set up
            function = getattr(case, case._testMethodName, None)
            notes.add(name, "failed" if whys else "skipped", 0, "".join(whys[:1]), function)


def _load_files(notes: _Notes, files: list[str]) -> Iterator[tuple[str, Any]]:
    for file in files:
        top = (path := notes.folder / file).parent
        while (top / "__init__.py").is_file() and top != notes.folder.parent:
            top = top.parent
        if str(top) not in sys.path:
            sys.path.insert(0, str(top))
        try:
            module = importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts))
            yield file, unittest.TestLoader().loadTestsFromModule(module, pattern=path.name)
        except BaseException:
            notes.errors[file] = traceback.format_exc(limit=-3)[-1500:]


def _load_by_arguments(notes: _Notes, arguments: list[str]) -> Iterator[tuple[str, Any]]:
    found = []

    class Program(unittest.TestProgram):
        def runTests(self) -> None:
            found.append(vars(self)["test"])

    try:
        Program(None, argv=["unittest", *arguments])
    except BaseException:
        notes.errors[""] = traceback.format_exc(limit=-3)[-1500:]
    for _, case in unittest_cases(found):
        yield notes.name(getattr(sys.modules[type(case).__module__], "__file__", "")), [case]


def main() -> None:
    order = json.load(sys.stdin)
    notes, began = _Notes(Path(order["folder"]), order["seed"]), time.monotonic()
    sys.addaudithook(notes.audit)
    if any(b"numpy" in path.read_bytes() for path in map(notes.folder.joinpath, order["files"])):
        with contextlib.suppress(ImportError):
            importlib.import_module("numpy.random")
    notes.read.clear()
    notes.seed()
    if order["submission"]:
        from gradescope_utils.autograder_utils import files

        files.SUBMISSION_BASE = order["submission"]
        files.check_submitted_files.__defaults__ = (order["submission"],)
    tool, *arguments = order["run"]
    if tool == "pytest":
        _run_pytest(notes, arguments, order["settings"], order["import_folders"])
    else:
        sys.path[:0] = order["import_folders"]
        if order["by_file"]:
            _run_unittest(notes, list(_load_files(notes, order["files"])))
        else:
            _run_unittest(notes, list(_load_by_arguments(notes, arguments)))
    modules = [getattr(module, "__dict__", {}).get("__file__") for module in sys.modules.values()]
    found = {key: getattr(notes, key) for key in ("tests", "errors", "deselected", "commands")}
    found |= {"read": list(notes.read), "imported": list(filter(None, map(notes.name, modules)))}
    found |= {"seconds": time.monotonic() - began, "megabytes": _megabytes()}
    Path(order["to"]).write_text(json.dumps(found), encoding="utf-8")
    os._exit(0)  # a thread of the tests may never end


def _megabytes() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (2**20 if sys.platform == "darwin" else 2**10)
