"""An exercise's ordinary tests, as checks with verdicts."""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence

import pytest
from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.judge.api.declaration import declared
from grader.judge.api.suite import CaseRun, Rerunning, SuiteRun, combined, not_run
from grader.judge.ordinary.collecting import Collector
from grader.judge.ordinary.declaring import Items, read_checks
from grader.judge.ordinary.naming import case_name, test_of
from grader.judge.ordinary.plugin import SuitePlugin
from grader.judge.session.explain import NEEDS_OTHER_CALLS
from grader.judge.session.messages import Check, Verdict
from grader.judge.session.resources import JudgeResources
from grader.judge.session.session import Session
from grader.scores.result import Failure

_NOT_COLLECTED = Verdict(
    "error", Failure("With your code, the test file does not produce this test.")
)

Stop = Callable[[Check, Verdict], bool]


class OrdinarySuite:
    def __init__(self, resources: JudgeResources, files: list[str]) -> None:
        """`files` are paths in the exercise, all below `checks/`."""
        self._resources, self._exercise = resources, resources.exercise
        self._files = [name.removeprefix("checks/") for name in files]
        self._collector = Collector(resources)
        self._suite = self._collector.folder.suite
        self.checks: list[Check] = []
        self.declared: list[Check] = []  # those that have @check
        self._is_read = False
        exercise = self._exercise
        # A student's folder has no reference, and the starter has to do.
        stubs = () if exercise.course else exercise.stubs.items()
        own = {name: text.encode("utf-8") for name, text in stubs} or exercise.reference()
        with contextlib.closing(Session(resources, own)) as session:
            session.load()
            if session.problem:
                raise GraderError(f"The solution cannot be loaded:\n{session.problem[1].as_text()}")
            ending = self._collector.run(session, self._files, self._read)
        if not self._is_read:
            why = ending.failure.as_text() if ending and ending.failure else "Try plain pytest."
            raise GraderError(f"The tests in {exercise.folder / 'checks'} cannot be loaded. {why}")

    def run(self, run: SuiteRun, stop: Stop, known: Mapping[str, Verdict]) -> None:
        """Add the verdicts to `run`. The tests run in the order that their own runner has."""
        had_others = bool(run.verdicts)
        if self._run_checks(run, self.checks, stop, known):
            failed = {id for id in run.verdicts.keys() - known.keys() if id not in run.passed}
            is_mixed = had_others or any(check.hidden for check in self.checks)
            if is_mixed and any(not check.hidden and check.id in failed for check in self.checks):
                self._show_public_alone(run, failed)

    def rerunning(self, session: Session, names: Collection[str], work: Rerunning) -> None:
        """Call `work` with a function that runs any of these cases afresh."""
        files = {name: name.partition("::")[0] for name in names}
        path = self._collector.folder.path

        def start(plugin: SuitePlugin, items: list[pytest.Item]) -> None:
            def run(name: str) -> Verdict:
                with self._collector.undone(plugin.link):
                    return plugin.run_anew(path / files[name], name)

            work(run)

        self._collector.run(session, [n for n in self._files if n in files.values()], start)

    def _show_public_alone(self, run: SuiteRun, failed: set[str]) -> None:
        """What a public test shows must come from a process that has met no hidden input."""
        run.session.close()
        public = [check for check in self.checks if not check.hidden]
        with contextlib.closing(Session(self._resources, run.files)) as session:
            session.handovers, session.passed = run.session.handovers, set(run.session.passed)
            alone = SuiteRun(run.files, session)
            self._run_checks(alone, public, lambda check, verdict: False, {})
        for id in failed & alone.verdicts.keys():
            again, run.cases[id] = alone.verdicts[id], alone.cases.get(id, [])
            if again.status == "passed":
                again, run.cases[id] = Verdict("failed", Failure(NEEDS_OTHER_CALLS)), []
            run.verdicts[id] = replace(again, points=run.verdicts[id].points)

    def _run_checks(
        self, run: SuiteRun, checks: Sequence[Check], stop: Stop, known: Mapping[str, Verdict]
    ) -> bool:
        """Returns False if `stop` ended it. After a kill, the rest get a new process."""
        session, waiting = run.session, list(checks)
        is_stopped = False

        def record(verdict: Verdict) -> None:
            nonlocal is_stopped
            check = waiting.pop(0)
            run.verdicts[check.id] = verdict
            if verdict.status == "passed":
                session.passed.add(check.id)
            if is_stopped := stop(check, verdict):
                waiting.clear()

        def work(plugin: SuitePlugin, items: list[pytest.Item]) -> None:
            tests = self._by_test(items)
            while waiting and (plugin.link.is_alive or waiting[0].tests[0][0] not in tests):
                check = waiting[0]
                session.begin_check(False, (len(waiting) - 1) / len(checks))
                verdict = known.get(check.id) or not_run(check, self.checks, session)
                later = (tests[t][0] for c in waiting[1:] for t, _ in c.tests if t in tests)
                following = None if self._suite.commands else next(later, None)
                stuck = len(session.stuck)
                verdict = verdict or self._run_check(run, plugin, check, tests, following)
                if len(session.stuck) > stuck:  # it gets a new process, without that cell
                    run.cases.pop(check.id, None)
                    return
                record(verdict)
                if self._suite.commands:  # each has a process of its own
                    session.close()
                    return

        while waiting:
            before, stuck = len(waiting), len(session.stuck)
            if not session.process:
                session.load()
            if session.problem:
                ending: Verdict | None = Verdict(*session.problem)
            else:
                files = self._files_of(waiting[:1] if self._suite.commands else checks)
                ending = self._collector.run(session, files, work)
            if len(session.stuck) > stuck:
                continue
            while waiting and len(waiting) == before:  # the test files themselves cannot be loaded
                record(ending or _NOT_COLLECTED)
                before = before if self._suite.commands else len(waiting)
        return not is_stopped

    def _files_of(self, checks: Sequence[Check]) -> list[str]:
        used = {test.partition("::")[0] for check in checks for test, _ in check.tests}
        return [name for name in self._files if name in used]

    def _run_check(
        self,
        run: SuiteRun,
        plugin: SuitePlugin,
        check: Check,
        tests: Items,
        following: pytest.Item | None,
    ) -> Verdict:
        for test, cases in check.tests:
            if len(tests.get(test, ())) < cases:
                return plugin.unloadable.get(test.partition("::")[0], _NOT_COLLECTED)
        items, verdicts = [item for test, _ in check.tests for item in tests[test]], []
        for item, after in zip(items, [*items[1:], following], strict=True):
            outcome, name = plugin.run_item(item, after), case_name(item)
            verdicts.append(outcome.verdict)
            case = CaseRun(None, outcome.verdict.status == "passed", outcome.recording, name)
            run.cases.setdefault(check.id, []).append(case)
            if outcome.unusable:
                run.unusable[name] = outcome.unusable
            if plugin.link.trusting:
                run.trusting[check.id] = plugin.link.trusting
            if not plugin.link.is_alive:
                break
        failed = [verdict for verdict in verdicts if verdict.status != "passed"]
        if not failed and len(verdicts) < len(items):
            return _NOT_COLLECTED
        verdict = combined(failed) if failed else verdicts[-1]
        return replace(verdict, points=None) if self._suite.commands else verdict

    def _by_test(self, items: list[pytest.Item]) -> dict[str, list[pytest.Item]]:
        found: dict[str, list[pytest.Item]] = {}
        for item in items:
            name = case_name(item)
            if self._suite.left_out.keys().isdisjoint((name, test_of(name))):
                found.setdefault(test_of(name), []).append(item)
        return found

    def _read(self, plugin: SuitePlugin, items: list[pytest.Item]) -> None:
        for file, why in plugin.load_errors.items():
            raise GraderError(f"{self._exercise.folder / 'checks' / file} cannot be loaded:\n{why}")
        tests = self._by_test(items)
        names = list(dict.fromkeys(test_of(case_name(item)) for item in items))
        checks = [check for check in read_checks(self._exercise, tests, names) if check.tests]
        # Such a file may pass a hidden test's inputs before any test has begun.
        early = {path.relative_to(plugin.link.tests).as_posix() for path in plugin.calling_early}
        early &= set(self._files_of([check for check in checks if check.hidden]))
        self.checks = [
            replace(check, hidden=True) if early & set(self._files_of([check])) else check
            for check in checks
        ]
        self.declared = [check for check in self.checks if declared(tests[check.tests[0][0]][0])]
        self._is_read = True
