"""Running the checks that pytest has collected on one set of files."""

import random
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import pytest
from msgspec.structs import replace

from grader.judge.api.plugin import ChecksPlugin
from grader.judge.api.recording import Recording
from grader.judge.session.empty_stubs import empty_functions, raising
from grader.judge.session.explain import NEEDS_OTHER_CALLS
from grader.judge.session.handovers import Handovers
from grader.judge.session.messages import Check, Verdict
from grader.judge.session.resources import JudgeResources
from grader.judge.session.session import Session
from grader.scores.result import Failure


@dataclass(frozen=True)
class CaseRun:
    """One run of a check, or of one of its parametrized cases."""

    item: pytest.Function | None  # None if it used stand-ins. It then has a `name`
    passed: bool
    recording: Recording
    name: str = ""


@dataclass
class SuiteRun:
    files: dict[str, bytes]
    session: Session
    problem: Failure | None = None  # why no check could run
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    cases: dict[str, list[CaseRun]] = field(default_factory=dict)  # by check
    unusable: dict[str, str] = field(
        default_factory=dict
    )  # ordinary tests: skipped or unsafe, and why
    trusting: dict[str, str] = field(default_factory=dict)  # checks that code could fool, and how

    @property
    def passed(self) -> set[str]:
        return {id for id, verdict in self.verdicts.items() if verdict.status == "passed"}

    @property
    def needing_models(self) -> list[CaseRun]:
        failed = (c for cases in self.cases.values() for c in cases if c.name and not c.passed)
        return [case for case in failed if not case.recording.model]

    @property
    def all_passed(self) -> bool:
        return len(self.passed) == len(self.verdicts)


Rerunning = Callable[[Callable[[str], Verdict]], None]  # gets a function that runs a case by name


class OtherTests(Protocol):
    """Ordinary tests, which run after the checks in our own dialect."""

    checks: list[Check]

    def run(
        self, run: SuiteRun, stop: Callable[[Check, Verdict], bool], known: Mapping[str, Verdict]
    ) -> None: ...

    def rerunning(self, session: Session, names: Collection[str], work: Rerunning) -> None: ...


class SuiteRunner:
    def __init__(
        self,
        resources: JudgeResources,
        groups: dict[Check, list[pytest.Function]],
        plugin: ChecksPlugin,
        take_verdict: Callable[[pytest.Item], Verdict],
        others: OtherTests | None = None,
    ) -> None:
        self.resources, self.others = resources, others
        self.checks = [*groups, *(others.checks if others else ())]
        self._groups, self._plugin, self._take_verdict = groups, plugin, take_verdict
        self._items = {item.nodeid: item for items in groups.values() for item in items}
        self._allowed: frozenset[Hashable] | None = None  # see `Handovers`

    def run(
        self,
        files: dict[str, bytes],
        stop: Callable[[Check, Verdict], bool] = lambda check, verdict: False,
        known: Mapping[str, Verdict] | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
        core_only: bool = False,
    ) -> SuiteRun:
        """Run the checks in order until `stop` says so. Those in `known` keep that verdict."""
        exercise = self.resources.exercise
        while True:
            session = Session(self.resources, files, progress, core_only)
            session.handovers = handovers = Handovers(self._allowed)
            run = self._run(session, stop, known)
            if self._allowed is not None or not handovers.asked or not exercise.course:
                return run
            is_whole = not known and len(run.verdicts) == len(self.checks)
            if is_whole and files == exercise.reference():
                vars(self)["_reference_run"] = run
            self._allowed = self._reference_run.session.handovers.names
            if handovers.stayed_within(self._allowed):
                return run

    def is_ordinary(self, case: str) -> bool:
        return case not in self._items

    def rerunning(self, session: Session, names: Collection[str], work: Rerunning) -> None:
        """Call `work` with a function that runs these cases. All are ordinary, or none is."""
        session.handovers = Handovers(self._allowed)
        if self.others and any(map(self.is_ordinary, names)):
            self.others.rerunning(session, names, work)
        else:
            work(lambda name: self.run_item(session, self._items[name]))

    def add_models(self, run: SuiteRun) -> None:
        """Give each failure that used stand-ins the calls and answers that the reference has."""
        for case in run.needing_models:
            models = self._reference_run.cases if self.resources.exercise.course else {}
            same = (c for cases in models.values() for c in cases if c.name == case.name)
            case.recording.model = next((model.recording for model in same), Recording())

    @cached_property
    def _reference_run(self) -> SuiteRun:
        session = Session(self.resources, self.resources.exercise.reference(), core_only=True)
        return self._run(session, lambda check, verdict: False, None)

    def _run(
        self,
        session: Session,
        stop: Callable[[Check, Verdict], bool],
        known: Mapping[str, Verdict] | None,
    ) -> SuiteRun:
        run = SuiteRun(session.files, session)
        freed = dict.fromkeys(self.resources.exercise.overrides.free, Verdict("passed"))
        known = {**(known or {}), **freed}
        try:
            session.load()
            run.files = session.files
            run.problem = session.problem[1] if session.problem else None
            for number, check in enumerate(() if run.problem else self._groups, 1):
                session.begin_check(check.uses_dataset, 1 - number / len(self.checks))
                verdict = known.get(check.id) or self._run_check(run, check)
                run.verdicts[check.id] = verdict
                if verdict.status == "passed":
                    session.passed.add(check.id)
                if stop(check, verdict):
                    return run
            if self.others and not run.problem:
                self.others.run(run, stop, known)
        finally:
            session.close()
        return run

    def mark_empty_stubs(self, run: SuiteRun) -> None:
        """A check that failed, and that reaches an empty function, is not implemented.

        If a check that passed reaches that function too, doing nothing may be its whole job.
        """
        failed = {id for id, v in run.verdicts.items() if v.status in ("failed", "error")}
        code, passed = run.session.explain.code, run.passed
        empty = empty_functions(self.resources.exercise, code) if failed else []
        others = {id: v for id, v in run.verdicts.items() if id not in failed | passed}
        while empty:
            again = self.run(run.files | raising(empty, code), known=others).verdicts
            reached = {
                id: code.function_at(verdict.failure.file, verdict.failure.line)
                for id, verdict in again.items()
                if verdict.status == "not_implemented" and verdict.failure
            }
            if harmless := [f for f in empty if f in map(reached.get, passed)]:
                empty = [function for function in empty if function not in harmless]
                continue
            for id in failed & reached.keys():
                run.verdicts[id] = replace(
                    run.verdicts[id], status="not_implemented", failure=again[id].failure
                )
            return

    def run_item(self, session: Session, item: pytest.Function) -> Verdict:
        self._plugin.session = session
        random.seed(self.resources.exercise.manifest.seed)
        # With the session named as the next item, its fixtures live on between submissions.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.session)
        return self._take_verdict(item)

    def _run_check(self, run: SuiteRun, check: Check) -> Verdict:
        session = run.session
        if waiting := not_run(check, self.checks, session):
            return waiting
        failed: list[Verdict] = []
        for item in self._groups[check]:
            verdict = self.run_item(session, item)
            if verdict.symptom and not failed and not self._plugin.replayed:
                verdict = self._confirm(session, item, verdict)
            case = CaseRun(item, verdict.status == "passed", self._plugin.recording)
            if self._plugin.used_stand_ins:
                case = CaseRun(None, case.passed, case.recording, item.nodeid)
            run.cases.setdefault(check.id, []).append(case)
            if not case.passed:
                failed.append(verdict)
                if not verdict.symptom:  # a timeout, say: more cases would tell nothing more
                    break
        return combined(failed) if failed else Verdict("passed")

    def _confirm(self, session: Session, item: pytest.Function, verdict: Verdict) -> Verdict:
        """A student tries a failure's lines in a new Python, so show what happens in one."""
        if not (verdict.failure and session.use_new_process()):
            return verdict
        if (again := self.run_item(session, item)).status != "passed":
            return again
        return replace(verdict, failure=replace(verdict.failure, reason=NEEDS_OTHER_CALLS))


def not_run(check: Check, checks: list[Check], session: Session) -> Verdict | None:
    """Why the check cannot have its turn, if it cannot."""
    for other in checks:
        if other.id in check.needs and other.id not in session.passed:
            return Verdict("not_run", Failure(f"This waits for: {other.title}"))
    if session.out_of_time:
        return Verdict("not_run", Failure("Earlier checks used up all the time allowed."))
    return None


def combined(failed: list[Verdict]) -> Verdict:
    """One verdict for a check's failed cases: the first, with the wrong answers of all."""
    if not all(verdict.symptom for verdict in failed):
        return replace(failed[0], symptom=None)
    counts, sums = zip(*(verdict.symptom for verdict in failed), strict=True)
    answers = frozenset[int]().union(*(verdict.answers for verdict in failed))
    return replace(failed[0], symptom=(sum(counts), sum(sums)), answers=answers)
