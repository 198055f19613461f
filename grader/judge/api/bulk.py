"""Running `Cases` on the student's side, and gathering the wrong answers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec

from grader.judge.api.answers import matches
from grader.judge.api.cases import CHUNK_ROWS, Cases, Chunk
from grader.judge.api.recording import Call
from grader.judge.api.transcript import Transcript
from grader.judge.session.explain import tidy
from grader.sandbox.process import Stopped, Text

_LARGE = 100_000  # rows


class _Answers(msgspec.Struct):
    columns: list[list[Any]]
    errors: list[tuple[int, Text]]
    objects: list[tuple[int, int, Text]]


@dataclass(frozen=True, eq=False)
class NotAValue:
    """An object or exception given as an answer. It never equals the expected value."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass
class Run:
    wrong: dict[str, dict[int, Any]]  # expression: row: answer
    errors: dict[int, str] = field(default_factory=dict)  # row: the exception's class


class _Killed(Exception):
    def __init__(self, stop: Stopped, chunk: Chunk, limit: float) -> None:
        self.stop, self.chunk, self.limit = stop, chunk, limit


def run_cases(transcript: Transcript, cases: Cases) -> Run:
    """Fails the check if the student's process does not survive."""
    return _shared_run(transcript, cases) or _own_run(transcript, cases)


def _shared_run(transcript: Transcript, cases: Cases) -> Run | None:
    """The whole table's run, if it came through without an error or a kill."""
    if transcript.lines:  # the check has bound names of its own, which a kill would take with it
        return None
    runs = transcript.session.bulk_runs
    if cases.whole is not cases and cases.whole not in runs:
        try:
            run = _run(transcript, cases.whole)
            runs[cases.whole] = None if run.errors else run
        except _Killed as killed:
            runs[cases.whole] = None
            if killed.stop.cause == "budget":
                transcript.session.extend_check()
    shared: Run | None = runs.get(cases.whole)
    return shared


def _own_run(transcript: Transcript, cases: Cases) -> Run:
    try:
        return _run(transcript, cases)
    except _Killed as killed:
        row = _fatal_row(transcript, cases, killed)
        if row is not None:
            texts = (cases.setup, *cases.expressions)
            lines = [cases.source(text, row) for text in texts if text]
            transcript.lines += lines
            transcript.recording.calls += map(Call, lines)
            transcript.recording.tables[-1].wrong_rows = [row]
        raise transcript.stopped(killed.stop, killed.limit) from None


def _fatal_row(transcript: Transcript, cases: Cases, killed: _Killed) -> int | None:
    """The row on which the process died. If no heartbeat shows it, run again with more of them."""
    stop = killed.stop
    if stop.cause in ("budget", "bad_reply"):
        return None
    if len(stop.beats) < 2:
        try:
            _run_chunk(transcript, cases, killed.chunk, announce=True)
            return None
        except _Killed as again:
            stop = again.stop
    step = stop.beats[-1].step if stop.beats else -1
    return killed.chunk.rows[step] if 0 <= step < len(killed.chunk) else None


def _run(transcript: Transcript, cases: Cases) -> Run:
    """A large table is always shared by two processes, so the cores do not affect the result."""
    second_process = (
        transcript.session.second_process()
        if len(cases.rows) >= _LARGE and not transcript.lines
        else None
    )
    if second_process is None:
        return _run_chunks(transcript, cases, 0, 1)
    with closing(second_process), ThreadPoolExecutor(1) as thread:
        odd = thread.submit(
            _run_chunks, Transcript(second_process, transcript.seconds), cases, 1, 2
        )
        run = _run_chunks(transcript, cases, 0, 2)
        run.errors |= odd.result().errors
        for text, wrong in odd.result().wrong.items():
            run.wrong[text] |= wrong
    return run


def _run_chunks(transcript: Transcript, cases: Cases, number: int, step: int) -> Run:
    run = Run({text: {} for text in cases.expressions})
    seed, total = transcript.session.exercise.manifest.seed, len(cases.rows)
    while not run.errors and (chunk := cases.chunk(number, seed)):
        number += step
        answers = _run_chunk(transcript, cases, chunk, meanwhile=partial(cases.chunk, number, seed))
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
        if total >= _LARGE:
            transcript.session.progress(min(number * CHUNK_ROWS, total), total)
    return run


def _run_chunk(
    transcript: Transcript,
    cases: Cases,
    chunk: Chunk,
    announce: bool = False,
    meanwhile: Callable[[], object] | None = None,
) -> _Answers:
    width, size, limit = len(cases.expressions), len(chunk), transcript.limit
    source = f"__tools__.bulk({cases.loop!r}, {width}, {announce})"
    try:
        reply = transcript.send(source, data=chunk.data, meanwhile=meanwhile)
        if reply.error:
            raise Stopped("memory" if "MemoryError" in reply.error.types else "bad_reply", [])
        try:
            answers = msgspec.convert(reply.value, _Answers)
            for index, column, text in answers.objects:
                answers.columns[column][index] = NotAValue(tidy(text))
        except (msgspec.ValidationError, IndexError):
            raise Stopped("bad_reply", []) from None
        complete = answers.errors or all(len(column) == size for column in answers.columns)
        in_range = all(0 <= index < size for index, _ in answers.errors)
        if not (complete and in_range and len(answers.columns) == width):
            raise Stopped("bad_reply", [])
    except Stopped as stop:
        raise _Killed(stop, chunk, limit) from None
    return answers
