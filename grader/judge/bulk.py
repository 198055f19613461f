"""Running `Cases`, and turning their wrong answers into one call that reproduces the fault."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.judge.cases import Cases, Chunk
from grader.judge.dialogue import Dialogue
from grader.judge.explain import NOT_ALONE, tidy
from grader.judge.failed import CheckFailed
from grader.sandbox.process import Stopped, Text

Same = Callable[[Any, Any], Any]
Describe = Callable[[Any], Any]

# What a check's own code raises when an answer has a form that its author did not foresee.
UNFORESEEN = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)
_PROGRESS_FROM_ROWS = 100_000


class _Answers(msgspec.Struct):
    columns: list[list[Any]]
    errors: list[tuple[int, Text]]
    objects: list[tuple[int, int, Text]]


@dataclass(frozen=True, eq=False)
class _Unfit:
    """An answer that equals nothing: an object, or an exception."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass
class _Run:
    wrong: dict[str, dict[int, Any]]  # expression: row: answer
    errors: dict[int, str] = field(default_factory=dict)  # row: the exception's class


def expect_all(dialogue: Dialogue, cases: Cases, same: Same | None, symptom: Describe) -> None:
    run = _shared_run(dialogue, cases) or _own_run(dialogue, cases)
    if not run.errors and not any(run.wrong[text] for text in cases.expressions):
        return
    rows = cases.rows if isinstance(cases.rows, range) else set(cases.rows)
    wrong = [
        (row, place, answer)
        for place, text in enumerate(cases.expressions)
        for row, answer in run.wrong[text].items()
        if row in rows and not matches(cases.expect[text][row], answer, same)
    ]
    symptoms = [f"{row} {cases.expressions[n]} {symptom(answer)}" for row, n, answer in wrong]
    symptoms += [f"{row} {kind}" for row, kind in run.errors.items()]
    wrong += [(row, -1, _Unfit(tidy(kind))) for row, kind in run.errors.items()]
    if wrong:
        row, place, answer = min(wrong, key=lambda found: found[:2])
        # A run ends early after many errors, so the simplest row may not have had its turn.
        failed = _replay(dialogue, cases, min(rows), -1, same) if run.errors else None
        failed = failed or _replay(dialogue, cases, row, place, same)
        verdict = (failed or _not_alone(dialogue, cases, row, max(place, 0), answer)).verdict
        assert verdict.failure
        told = symptoms if verdict.status in ("failed", "error") else ()
        dialogue.replayed = True
        raise CheckFailed(verdict.status, verdict.failure, told)


def matches(expected: Any, answer: Any, same: Same | None) -> bool:
    """An answer that makes the comparison raise is a wrong answer."""
    try:
        return bool(expected == answer or (same and same(expected, answer)))
    except UNFORESEEN:
        return False


def _shared_run(dialogue: Dialogue, cases: Cases) -> _Run | None:
    """The whole table's run, if it came through without an error or a kill."""
    if dialogue.lines:  # the check has bound names of its own, which a kill would take with it
        return None
    runs = dialogue.session.bulk_runs
    if cases.whole is not cases and cases.whole not in runs:
        try:
            run = _run(dialogue, cases.whole)
            runs[cases.whole] = None if run.errors else run
        except _Killed:
            runs[cases.whole] = None
    shared: _Run | None = runs.get(cases.whole)
    return shared


def _own_run(dialogue: Dialogue, cases: Cases) -> _Run:
    try:
        return _run(dialogue, cases)
    except _Killed as killed:
        row = _fatal_row(dialogue, cases, killed)
        if row is not None:
            texts = (cases.setup, *cases.expressions)
            dialogue.lines += [cases.source(text, row) for text in texts if text]
        raise dialogue.stopped(killed.stop, killed.limit) from None


class _Killed(Exception):
    def __init__(self, stop: Stopped, chunk: Chunk, limit: float) -> None:
        self.stop, self.chunk, self.limit = stop, chunk, limit


def _fatal_row(dialogue: Dialogue, cases: Cases, killed: _Killed) -> int | None:
    """Where no heartbeat caught the row, go again with one before each row."""
    stop = killed.stop
    if stop.cause in ("budget", "nonsense"):
        return None
    if len(stop.beats) < 2:
        try:
            _run_chunk(dialogue, cases, killed.chunk, announce=True)
            return None
        except _Killed as again:
            stop = again.stop
    step = stop.beats[-1].step if stop.beats else -1
    return killed.chunk.rows[step] if 0 <= step < len(killed.chunk) else None


def _run(dialogue: Dialogue, cases: Cases) -> _Run:
    run, done = _Run({text: {} for text in cases.expressions}), 0
    seed = dialogue.session.exercise.manifest.seed
    while not run.errors and (chunk := cases.chunk(done, seed)):
        done += len(chunk)
        answers = _run_chunk(dialogue, cases, chunk, meanwhile=partial(cases.chunk, done, seed))
        run.errors = {chunk.rows[index]: kind for index, kind in answers.errors}
        for text, expected, got in zip(
            cases.expressions, chunk.expected, answers.columns, strict=True
        ):
            if not matches(expected, got, None):
                run.wrong[text] |= {
                    row: answer
                    for row, right, answer in zip(chunk.rows, expected, got, strict=False)
                    if row not in run.errors and not matches(right, answer, None)
                }
        if len(cases.rows) >= _PROGRESS_FROM_ROWS:
            dialogue.session.progress(done, len(cases.rows))
    return run


def _run_chunk(
    dialogue: Dialogue,
    cases: Cases,
    chunk: Chunk,
    announce: bool = False,
    meanwhile: Callable[[], object] | None = None,
) -> _Answers:
    width, size, limit = len(cases.expressions), len(chunk), dialogue.limit
    source = f"__tools__.bulk({cases.loop!r}, {width}, {announce})"
    try:
        reply = dialogue.send(source, data=chunk.data, meanwhile=meanwhile)
        if reply.error:
            raise Stopped("memory" if "MemoryError" in reply.error.types else "nonsense", [])
        try:
            answers = msgspec.convert(reply.value, _Answers)
            for index, column, text in answers.objects:
                answers.columns[column][index] = _Unfit(tidy(text))
        except (msgspec.ValidationError, IndexError):
            raise Stopped("nonsense", []) from None
        complete = answers.errors or all(len(column) == size for column in answers.columns)
        in_range = all(0 <= index < size for index, _ in answers.errors)
        if not (complete and in_range and len(answers.columns) == width):
            raise Stopped("nonsense", [])
    except Stopped as stop:
        raise _Killed(stop, chunk, limit) from None
    return answers


def _replay(
    dialogue: Dialogue, cases: Cases, row: int, place: int, same: Same | None
) -> CheckFailed | None:
    """Run one row line by line in a new process, to be sure that the lines shown go wrong.

    The expression at `place`, or each one for -1, is tried alone, then all of the table's in turn.
    """
    earlier = dialogue.lines
    suspects = cases.expressions if place < 0 else cases.expressions[place : place + 1]
    for texts in dict.fromkeys([*zip(suspects), cases.whole.expressions]):
        dialogue.lines = list(earlier)
        if not earlier:
            dialogue.session.start_afresh()
        try:
            if cases.setup:
                dialogue.ask(cases.source(cases.setup, row))
            for text in texts:
                expected = cases.expect[text][row]
                answer = dialogue.evaluate(cases.source(text, row), named=False)
                if text in cases.expressions and not matches(expected, answer, same):
                    return dialogue.mismatch(expected, answer, ())
        except CheckFailed as failed:
            return failed
    dialogue.lines = earlier
    return None


def _not_alone(dialogue: Dialogue, cases: Cases, row: int, place: int, answer: Any) -> CheckFailed:
    text = cases.expressions[place]
    dialogue.lines += [cases.source(part, row) for part in (cases.setup, text) if part]
    failure = dialogue.mismatch(cases.expect[text][row], answer, ()).verdict.failure
    assert failure
    return CheckFailed("failed", replace(failure, reason=NOT_ALONE))
