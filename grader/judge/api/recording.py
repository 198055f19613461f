"""What one run of one check asked of the student's code, kept for explaining a failure later."""

import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grader.judge.api.answers import Same
from grader.judge.api.cases import Cases
from grader.judge.bridge.lines import Lines


class Call(NamedTuple):
    source: str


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
    printed: str = ""  # kept only if it used stand-ins
    # Likewise: calls that do much as it did, with its typing and files, but without patches.
    sketch: tuple[str, ...] = ()
    # For a failure that used stand-ins: its calls on the reference, with their answers as expected.
    model: "Recording | None" = None


def recording_of(lines: Lines, has_passed: bool = False) -> Recording:
    """The lines, with their answers as what is expected. Empty if they cannot be repeated."""
    sketch = () if has_passed else lines.sketch()
    if not (lines.shown and lines.is_repeatable):
        return Recording(printed=lines.all_output, sketch=sketch)
    imports = lines.imports()
    expected = {place: Expectation(answer, _is_close) for place, answer in lines.answers.items()}
    expected |= {place: Expectation(Raises(kind), None) for place, kind in lines.errors.items()}
    calls = [*map(Call, [*imports, *lines.shown])]
    expected = {len(imports) + place: found for place, found in expected.items()}
    return Recording(calls, expected, printed=lines.all_output, sketch=sketch)


def _is_close(expected: Any, answer: Any) -> bool:
    if getattr(getattr(expected, "dtype", None), "kind", "") == "f":
        is_alike = getattr(answer, "shape", None) == expected.shape
        return is_alike and bool(sys.modules["numpy"].allclose(expected, answer))
    return type(expected) is float and bool(abs(expected - answer) <= 1e-9 * abs(expected))
