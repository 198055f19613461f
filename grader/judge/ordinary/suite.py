"""An exercise's ordinary tests. pytest collects them anew for each student process.

So whatever a test file does when it is imported, it does with that student's code.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import pytest

from grader.base.errors import GraderError
from grader.judge.api.declaration import declared
from grader.judge.api.plugin import ChecksPlugin
from grader.judge.api.recording import Recording
from grader.judge.api.suite import CaseRun, SuiteRun, combined, not_run
from grader.judge.ordinary import gradescope
from grader.judge.ordinary.declaring import read_checks, test_of
from grader.judge.ordinary.guards import Guards
from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.link import Link
from grader.judge.ordinary.patches import Patches
from grader.judge.ordinary.plugin import Outcome, SuitePlugin
from grader.judge.ordinary.workfolder import TEMPORARY, WorkFolder
from grader.judge.session.messages import Check, Verdict
from grader.judge.session.resources import JudgeResources
from grader.judge.session.session import Session
from grader.sandbox.inside import NO_SETTINGS
from grader.scores.result import Failure

_UNUSED = """cacheprovider faulthandler junitxml pastebin setuponly setupplan stepwise
    threadexception unraisableexception"""
_NOT_COLLECTED = Failure("With your code, the test file does not produce this test.")

Stop = Callable[[Check, Verdict], bool]
Work = Callable[[SuitePlugin, list[pytest.Item]], None]


class OrdinarySuite:
    def __init__(self, resources: JudgeResources, files: list[str]) -> None:
        """`files` are paths in the exercise, all below `checks/`."""
        self._resources, self._exercise = resources, resources.exercise
        self._files = [name.removeprefix("checks/") for name in files]
        self._folder = WorkFolder(self._exercise, resources.home / "tests")
        sources = ((self._exercise.folder / name).read_bytes() for name in files)
        self._stubs_may_raise = any(b"NotImplementedError" in source for source in sources)
        self._checks: dict[str, Check] = {}  # by `test_of`
        self.declared: list[Check] = []  # those that have @check
        self._cases: dict[str, int] = {}  # how many each test has
        suite = self._exercise.manifest.suite
        self._left_out = set(suite.left_out) if suite else set()
        with self._own_session() as session:
            self._pytest(session, self._read)
        self.checks = list(self._checks.values())

    def run(self, run: SuiteRun, stop: Stop, known: Mapping[str, Verdict]) -> None:
        """Add the verdicts to `run`. After a kill, the remaining tests get a new process."""
        waiting = dict(self._checks)

        def record(test: str, verdict: Verdict) -> None:
            check = waiting.pop(test)
            run.verdicts[check.id] = verdict
            if verdict.status == "passed":
                run.session.passed.add(check.id)
            if stop(check, verdict):
                waiting.clear()

        def work(plugin: SuitePlugin, items: list[pytest.Item]) -> None:
            by_test = self._by_test(items)
            for test, check in list(waiting.items()):
                if test in waiting and (plugin.link.is_alive or test not in by_test):
                    run.session.begin_check(False, (len(waiting) - 1) / len(self._checks))
                    verdict = known.get(check.id) or not_run(check, self.checks, run.session)
                    following = next(
                        (by_test[t][0] for t in list(waiting)[1:] if t in by_test), None
                    )
                    cases = by_test.get(test, [])
                    record(test, verdict or self._run_test(run, plugin, test, cases, following))

        while waiting:
            before = len(waiting)
            if not run.session.process:
                run.session.load()
            ending = run.session.problem and Verdict(*run.session.problem)
            ending = ending or self._pytest(run.session, work)
            while waiting and len(waiting) >= before:  # the test files themselves cannot be loaded
                record(next(iter(waiting)), ending)
                before = len(waiting)

    def add_models(self, run: SuiteRun) -> None:
        """Give each failed test the calls and answers that it has with the reference."""
        for cases in run.cases.values():
            for case in cases:
                if case.name and not case.passed:
                    case.recording.model = self._models.get(case.name, Recording())

    @cached_property
    def _models(self) -> dict[str, Recording]:
        if not self._exercise.course:
            return {}
        with self._own_session() as session:
            run = SuiteRun(session.files, session)
            self.run(run, lambda check, verdict: False, {})
        return {case.name: case.recording for cases in run.cases.values() for case in cases}

    def _run_test(
        self,
        run: SuiteRun,
        plugin: SuitePlugin,
        test: str,
        items: list[pytest.Item],
        following: pytest.Item | None,
    ) -> Verdict:
        if len(items) < self._cases[test]:
            return plugin.unloadable.get(test.partition("::")[0], Verdict("error", _NOT_COLLECTED))
        outcomes: list[Outcome] = []
        for item, after in zip(items, [*items[1:], following], strict=True):
            outcomes.append(outcome := plugin.run_item(item, after))
            passed = outcome.verdict.status == "passed"
            case = CaseRun(None, passed, outcome.recording, item.nodeid)
            run.cases.setdefault(self._checks[test].id, []).append(case)
            if outcome.unusable:
                run.unusable[item.nodeid] = outcome.unusable
            if plugin.link.trusting:
                run.trusting[self._checks[test].id] = plugin.link.trusting
            if not plugin.link.is_alive:
                break
        failed = [o.verdict for o in outcomes if o.verdict.status != "passed"]
        if not failed:
            is_whole = len(outcomes) == len(items)
            return Verdict("passed") if is_whole else Verdict("error", _NOT_COLLECTED)
        return combined(failed)

    def _by_test(self, items: list[pytest.Item]) -> dict[str, list[pytest.Item]]:
        found: dict[str, list[pytest.Item]] = {}
        for item in items:
            if not self._left_out & {item.nodeid, test_of(item.nodeid)}:
                found.setdefault(test_of(item.nodeid), []).append(item)
        return found

    def _read(self, plugin: SuitePlugin, items: list[pytest.Item]) -> None:
        for file, why in plugin.load_errors.items():
            raise GraderError(f"{self._exercise.folder / 'checks' / file} cannot be loaded:\n{why}")
        self._cases = {test: len(cases) for test, cases in self._by_test(items).items()}
        checks = read_checks(self._exercise, items)
        self._checks = {test: checks[test] for test in self._cases}
        marked = {test_of(item.nodeid) for item in items if declared(item)}
        self.declared = [check for test, check in self._checks.items() if test in marked]

    @contextlib.contextmanager
    def _own_session(self) -> Iterator[Session]:
        """The reference. In a student's folder there is none, and the files there have to do."""
        exercise = self._exercise
        stubs = {name: text.encode("utf-8") for name, text in exercise.stubs.items()}
        session = Session(self._resources, exercise.reference() if exercise.course else stubs)
        with contextlib.closing(session):
            session.load()
            if session.problem:
                raise GraderError(f"The solution cannot be loaded:\n{session.problem[1].as_text()}")
            yield session

    def _pytest(self, session: Session, work: Work) -> Verdict:
        """Collect, and call `work`. Returns the verdict for tests that it could not get to."""
        self._folder.reset(session.files)
        path, patches = self._folder.path, Patches()
        link = Link(session, path, patches)
        link.stubs_may_raise = self._stubs_may_raise
        imports, dialect = StudentImports(self._exercise, link), ChecksPlugin()
        dialect.session, dialect.loaded_dataset = session, self._resources.dataset.result()
        plugin = SuitePlugin(link, imports, dialect, work)
        arguments = [*self._files, "-c", NO_SETTINGS, "--rootdir=.", "--confcutdir=.", "-qq"]
        arguments += ["--tb=no", "--capture=sys", "-Wignore", f"--basetemp={TEMPORARY}/pytest"]
        arguments += ["-o", "python_files=*.py", *(f"-pno:{name}" for name in _UNUSED.split())]
        session.begin_check()
        with self._isolated(imports), Guards(link, imports, patches).active():
            status = pytest.main(arguments, plugins=[plugin, dialect])
        if isinstance(plugin.fault, GraderError):
            raise plugin.fault
        if plugin.fault or (not self._checks and status != pytest.ExitCode.OK):
            cause = repr(plugin.fault or status)
            raise GraderError(
                f"pytest could not run the tests ({cause}). Try them with plain pytest."
            )
        return link.fatal.verdict if link.fatal else Verdict("error", _NOT_COLLECTED)

    @contextlib.contextmanager
    def _isolated(self, imports: StudentImports) -> Iterator[None]:
        """Afterwards, no module, path or setting of this run is left for the next."""
        path, suite = self._folder.path, self._exercise.manifest.suite
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(path)
            patch.setattr(
                sys, "path", [str(path), str(path / (suite.root if suite else "")), *sys.path]
            )
            patch.setattr(sys, "meta_path", [imports, *sys.meta_path])
            patch.setattr(sys, "dont_write_bytecode", False)
            patch.setattr(tempfile, "tempdir", str(path / TEMPORARY))
            for name in (*imports.files, "conftest"):
                patch.delitem(sys.modules, name, raising=False)
            for name, module in gradescope.modules().items():
                patch.setitem(sys.modules, name, module)
            before, environment = set(sys.modules), dict(os.environ)
            try:
                yield
            finally:
                for name in set(sys.modules) - before:
                    found = getattr(sys.modules[name], "__dict__", {})
                    if str(path) in str(found.get("__file__") or found.get("__spec__")):
                        del sys.modules[name]
                os.environ.clear()
                os.environ.update(environment)
