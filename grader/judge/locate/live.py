"""Trying edits on whole tests, for those that type, print, patch, or use files or callbacks.

A test runs in the judge as it did for the grade, while the student's side has the edit loaded.
That is far dearer than a recorded call, so it comes last, for the checks that still fail.
"""

import contextlib
import json
import math
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from grader.judge.api.suite import SuiteRunner
from grader.judge.locate.edits.source import Candidate, Line
from grader.judge.locate.probes import PASSED, Probe
from grader.judge.locate.program import Program
from grader.judge.locate.trials import (
    KILL_STEPS,
    TOTAL_SECONDS,
    UNFINISHED,
    Measured,
    OutOfTime,
    Steps,
    Trials,
    request_for,
)
from grader.judge.session.failed import CheckFailed
from grader.judge.session.messages import Verdict
from grader.judge.session.session import Session
from grader.sandbox.inside.trials import LOAD_STEPS, OUT_OF_STEPS
from grader.sandbox.process import Stopped

T = TypeVar("T")
Run = Callable[[str], Verdict]

_TEST_STEPS = 3500  # what it costs to run a test, apart from its calls
_CALL_STEPS = 200
_SHARE = 10  # of a test's own steps, one in this many counts
_FAR = 1.5  # times as many operations as a test had come to when it failed
_CALL_SECONDS = 2
_WALL_SECONDS = 120  # for tests whose own work is slow, which no step counts


class PassesAlone(Exception):
    """A test that failed after the others does not fail by itself."""


class _Seen(NamedTuple):
    load_steps: Steps
    steps: Steps
    operations: Steps
    lines: list[tuple[str, int, int]]  # each with the last operation that ran it
    kinds: list[tuple[str, str]]
    error: str  # the class of the one that ended the last operation
    error_at: list[Line]


class _Rerun(Session):
    """Steps limit the code here, so its clock never runs out."""

    def begin_check(self, uses_dataset: bool = False, share_to_come: float = 0) -> None:
        self._deadline = self._check_deadline = self.seconds + self.limits.check_seconds
        self.stuck.clear()  # that was an edit's doing

    def call_limit(self, seconds: float | None) -> float:
        return _CALL_SECONDS


class LiveTrials(Trials):
    def __init__(self, suite: SuiteRunner, files: dict[str, bytes]) -> None:
        super().__init__(suite.resources, files)
        self._suite, self._session = suite, _Rerun(suite.resources, files)
        self._deadline = time.monotonic() + _WALL_SECONDS
        self._reached: dict[str, int] = {}  # by test: its operations, when it first failed

    @property
    def _is_overdue(self) -> bool:
        return self._session.all_seconds > TOTAL_SECONDS or time.monotonic() > self._deadline

    def close(self) -> None:
        self._session.close()

    def measure(
        self,
        program: Program,
        probes: Sequence[Probe],
        limits: Sequence[int],
        total: int,
        looks: bool = True,
    ) -> list[Measured]:
        found: list[Measured] = []
        until = self.steps + total

        def work(run: Run) -> None:
            place = len(found)
            found.append(self._try(run, program, None, probes[place], limits[place]))

        self._repeat(probes, work, lambda: len(found) < len(probes) and self.steps <= until)
        return found

    def try_edits(
        self,
        program: Program,
        edits: Sequence[Candidate],
        probes: Sequence[Probe],
        limits: Sequence[int],
        total: int,
        ends: Sequence[Sequence[str]] = (),
    ) -> list[list[Measured]]:
        results: list[list[Measured]] = [[]]
        until = self.steps + total

        def work(run: Run) -> None:
            if len(results[-1]) == len(probes):
                results.append([])
            runs, place = results[-1], len(results[-1])
            edit = edits[len(results) - 1]
            runs.append(last := self._try(run, program, edit, probes[place], limits[place]))
            if last.outcome == OUT_OF_STEPS or not (last.outcome == PASSED or probes[place].failed):
                runs += [UNFINISHED] * (len(probes) - len(runs))

        def goes_on() -> bool:
            is_between = len(results[-1]) == len(probes)
            return not is_between or (len(results) < len(edits) and self.steps <= until)

        self._repeat(probes, work, goes_on)
        return [(found + [UNFINISHED] * len(probes))[: len(probes)] for found in results]

    def observe(
        self, method: str, program: Program, probe: Probe, data: dict[str, Any], kind: type[T]
    ) -> T:
        """Raises `PassesAlone` if the code is the student's own, and now passes the test."""
        seen: list[T] = []
        verdicts: list[Verdict] = []

        def work(run: Run) -> None:
            self._call(
                "walks",
                method,
                request_for(self._session.exercise, program, data | {"calls": None}),
            )
            verdicts.append(run(probe.test))
            seen.append(self._seen("walks", kind))

        self._repeat([probe], work, lambda: not seen)
        if not seen:
            raise Stopped("bad_reply", [])
        if program is program.original and verdicts[-1].status == "passed":
            raise PassesAlone
        return seen[0]

    def _repeat(
        self, probes: Sequence[Probe], work: Callable[[Run], None], goes_on: Callable[[], bool]
    ) -> None:
        """Do `work` again and again. If it kills the process, the rest gets a new one."""
        session, is_stuck = self._session, False

        def in_one_process(run: Run) -> None:
            nonlocal is_stuck
            process = session.process
            while goes_on() and process and session.process is process:
                if self._is_overdue:
                    return
                session.begin_check()
                try:
                    work(run)
                except Stopped:
                    return
                is_stuck = False

        while goes_on() and not is_stuck:
            if self._is_overdue:
                raise OutOfTime
            session.begin_check()
            if not session.process:
                session.load()
            is_stuck = True
            if not session.problem:
                with _without_sleep():
                    self._suite.rerunning(session, [p.test for p in probes], in_one_process)

    def _try(
        self, run: Run, program: Program, edit: Candidate | None, probe: Probe, limit: int
    ) -> Measured:
        data: dict[str, Any] = {"calls": None, "limit": limit, "edit": edit and edit[:4]}
        data["load_limit"] = 2 * self._load_steps + 5000 if edit else LOAD_STEPS
        try:
            self._call("trials", "watch", request_for(self._session.exercise, program, data))
            verdict = run(probe.test)
            seen = self._seen("trials", _Seen)
        except Stopped:
            self.steps += _CALL_STEPS if self._session.process else KILL_STEPS // _SHARE
            return UNFINISHED
        self._load_steps = self._load_steps if edit else seen.load_steps
        self.steps += _TEST_STEPS + _CALL_STEPS * seen.operations
        self.steps += (seen.load_steps + seen.steps) // _SHARE
        lines = [line for line in seen.lines if line[0] in program.files]
        last = max((operation for _, _, operation in lines), default=0)
        failure, outcome = verdict.failure, _outcome(verdict, seen)
        error_at = [(failure.file, failure.line)] if failure and failure.line else seen.error_at
        if seen.steps > limit:
            # The limit comes from a run that failed early. The real checks will judge the rest.
            is_far = edit and seen.operations > _FAR * self._reached.get(probe.test, math.inf)
            outcome = PASSED if is_far else OUT_OF_STEPS
        elif not edit and outcome != PASSED:
            self._reached.setdefault(probe.test, seen.operations + 1)
        return Measured(
            outcome,
            seen.steps,
            [line[:2] for line in lines],
            error_at if outcome != PASSED else [],
            [line[:2] for line in lines if line[2] == last],
            seen.kinds,
        )

    def _call(self, tool: str, method: str, data: str = "null") -> Any:
        try:
            reply = self._session.run(
                f"__tools__.extra[{tool!r}].{method}()", _CALL_SECONDS, data=data
            )
        except CheckFailed:
            raise Stopped("bad_reply", []) from None
        if reply.error:  # the edit is not Python, say
            raise Stopped("bad_reply", [])
        return reply.value

    def _seen(self, tool: str, kind: type[T]) -> T:
        try:
            if self._session.process:
                return msgspec.convert(self._call(tool, "seen"), kind)
        except msgspec.ValidationError:
            self.close()
        raise Stopped("bad_reply", [])


def trials_for(probe: Probe, suite: SuiteRunner, files: dict[str, bytes]) -> Trials:
    return LiveTrials(suite, files) if probe.test else Trials(suite.resources, files)


@contextlib.contextmanager
def _without_sleep() -> Iterator[None]:
    """A test's pause would be repeated for each of hundreds of edits."""
    sleep, ours = time.sleep, threading.get_ident()
    vars(time)["sleep"] = lambda seconds: None if threading.get_ident() == ours else sleep(seconds)
    try:
        yield
    finally:
        vars(time)["sleep"] = sleep


def _outcome(verdict: Verdict, seen: _Seen) -> str:
    """As a recorded call's outcome is written, after how far the test got."""
    failure = verdict.failure
    if verdict.status in ("passed", "timeout") or not failure:
        return PASSED if verdict.status == "passed" else OUT_OF_STEPS
    ending: dict[str, object] = {"error": failure.reason[:100]}
    if seen.error_at and not failure.line:
        ending = {"error": seen.error}
    elif verdict.status == "failed":
        answer = zlib.crc32(ascii((failure.actual, failure.output)).encode())
        ending = {"value": None if failure.actual == "None" else answer}
    return json.dumps([seen.operations, ending], separators=(",", ":"))
