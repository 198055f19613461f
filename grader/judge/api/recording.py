"""What one run of one check asked of the student's code, kept for explaining a failure later."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grader.judge.api.answers import Same
from grader.judge.api.cases import Cases


class Call(NamedTuple):
    source: str
    constructed: bool = False


class Raises(NamedTuple):
    """As an expected value: an exception of the class of this name."""

    kind: str


class Expectation(NamedTuple):
    expected: Any
    same: Same | None


@dataclass
class TableRun:
    """One `expect_all`."""

    cases: Cases
    same: Same | None
    before: list[Call]  # the calls that the check had made by then
    wrong_rows: list[int] = field(default_factory=list)


@dataclass
class Recording:
    calls: list[Call] = field(default_factory=list)  # those that the report shows, if it fails
    expectations: dict[int, Expectation] = field(default_factory=dict)  # by place in `calls`
    tables: list[TableRun] = field(default_factory=list)
    # Whether the check looked at an answer with code of its own, as a plain `assert` does.
    own_logic: bool = False
    failed_in_table: bool = False
    # For an ordinary test that failed: its calls on the reference, with their answers as expected.
    model: "Recording | None" = None
