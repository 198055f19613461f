"""Probes: a few short calls from the checks, on which thousands of edits can be tried quickly."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, zip_longest
from typing import Any

import pytest

from grader.judge.api.answers import matches
from grader.judge.api.cases import spread
from grader.judge.api.recording import Call, Expectation, Raises, TableRun
from grader.judge.api.suite import CaseRun, SuiteRun
from grader.judge.locate.nearness import likeness
from grader.sandbox.inside import wire
from grader.sandbox.inside.trials import OUT_OF_STEPS, RAISED

_WRONG_ROWS = 4  # from each table
_RIGHT_ROWS = 4
_CASES = 30  # from each check
_SMALL_TABLE = 30  # rows; all are taken
_TESTS = 16  # that are run again

PASSED = "passed"  # the outcome of a test
FRESH = ""  # in place of a check, for a call that no check makes
Replies = list[dict[str, Any]]


@dataclass(eq=False)
class Probe:
    check: str
    calls: tuple[Call, ...]
    expectations: dict[int, Expectation]  # by place in `calls`
    failed: bool  # when the checks were run
    item: pytest.Function | None = None  # set if only the check's own code can judge the answers
    test: str = ""  # set if that test is run again, in place of `calls`
    judged: dict[str, bool] = field(default_factory=dict)  # by outcome
    _near: dict[str, float] = field(default_factory=dict)

    @cached_property
    def needs_a_value(self) -> bool:
        """Whether an error is sure to be wrong. A check's own code may expect one."""
        expected = (one.expected for one in self.expectations.values())
        return not (self.item or self.test or any(isinstance(one, Raises) for one in expected))

    def passes(self, outcome: str, play_back: "Callable[[Probe, Replies], bool]") -> bool:
        """Whether an outcome from the student process is right. It may be anything at all."""
        if self.test:
            return outcome == PASSED
        if outcome not in self.judged:
            replies = read_replies(outcome, len(self.calls))
            if replies is None:
                self.judged[outcome] = False
            elif self.item:
                self.judged[outcome] = play_back(self, replies)
            else:
                self.judged[outcome] = all(map(self._is_expected, count(), replies))
        return self.judged[outcome]

    def nearness(self, outcome: str) -> float:
        """Of a wrong outcome, below 1. No end is worse than an error, and that than any answer."""
        if is_crash(outcome):
            return 0 if outcome == OUT_OF_STEPS else 0.1
        if outcome not in self._near:
            replies = read_replies(outcome, len(self.calls)) or []
            found = [
                likeness(expected, replies[place].get("value"))
                for place, (expected, _) in self.expectations.items()
                if place < len(replies)
            ]
            self._near[outcome] = 0.25 + 0.65 * sum(found) / max(len(found), 1)
        return self._near[outcome]

    def _is_expected(self, place: int, reply: dict[str, Any]) -> bool:
        if place not in self.expectations:
            return "error" not in reply
        expected, same = self.expectations[place]
        if isinstance(expected, Raises):
            return type(reply.get("error")) is list and expected.kind in reply["error"]
        return "value" in reply and matches(expected, reply["value"], same)


def is_crash(outcome: str) -> bool:
    return outcome == OUT_OF_STEPS or RAISED in outcome


def probes_from(run: SuiteRun, checks: Collection[str]) -> list[Probe]:
    """The checks take turns, so that any first few probes come from many of them."""
    by_check = [
        [probe for case in _some_cases(cases) for probe in _probes(check, case)]
        for check, cases in run.cases.items()
        if check in checks and run.verdicts[check].status != "not_implemented"
    ]
    by_check = [sorted(probes, key=lambda probe: not probe.failed) for probes in by_check]
    return [probe for turn in zip_longest(*by_check) for probe in turn if probe]


def whole_tests(run: SuiteRun, failing: Collection[str], checks: Collection[str]) -> list[Probe]:
    """Tests to run again: some that fail among `failing`, and some that pass among `checks`."""

    def some(among: Collection[str], passed: bool) -> list[Probe]:
        by_check = [
            [
                Probe(check, (), {}, not passed, test=c.name)
                for c in cases
                if c.name and c.passed == passed
            ]
            for check, cases in run.cases.items()
            if check in among
        ]
        return [probe for turn in zip_longest(*by_check) for probe in turn if probe][: _TESTS // 2]

    return [*some(failing, False), *some(checks, True)]


def _some_cases(cases: list[CaseRun]) -> list[CaseRun]:
    return sorted(cases, key=lambda case: case.passed)[:_CASES]


def _probes(check: str, case: CaseRun) -> Iterator[Probe]:
    recording = case.recording.model or case.recording
    for table in recording.tables:
        rows = table.cases.rows
        is_small = len(rows) <= _SMALL_TABLE
        wrong = spread(table.wrong_rows, _SMALL_TABLE if is_small else _WRONG_ROWS)
        others = spread(rows, _SMALL_TABLE if is_small else _RIGHT_ROWS)
        for row in dict.fromkeys([*wrong, *others]):
            yield _row_probe(check, table, row, row in table.wrong_rows)
    # Calls alone do not show what a test makes of the output.
    if recording.calls and not (
        recording.failed_in_table or (case.recording.model and recording.printed)
    ):
        made = len(recording.calls)
        expectations = {n: e for n, e in recording.expectations.items() if n < made}
        item = case.item if recording.own_logic else None
        yield Probe(check, tuple(recording.calls), expectations, not case.passed, item)


def _row_probe(check: str, table: TableRun, row: int, failed: bool) -> Probe:
    cases = table.cases
    calls = [*table.before, *([Call(cases.source(cases.setup, row))] if cases.setup else [])]
    expectations = {}
    for text in cases.expressions:
        expectations[len(calls)] = Expectation(cases.expect[text][row], table.same)
        calls.append(Call(cases.source(text, row)))
    return Probe(check, tuple(calls), expectations, failed)


def read_replies(outcome: str, calls: int) -> Replies | None:
    try:
        replies = [] if outcome == OUT_OF_STEPS else json.loads(outcome)
        for reply in replies:
            if "value" in reply.keys():  # noqa: SIM118 - it must be a dict
                reply["value"] = wire.decode(reply["value"])
    except Exception:
        return None
    return replies if type(replies) is list and len(replies) == calls else None
