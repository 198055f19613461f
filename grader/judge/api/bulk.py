"""Running `Cases` on the student's side, and gathering the wrong answers.

A table's core rows always run. The others run only if the student's code is fast enough.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec

from grader.judge.api.answers import NotAValue, matches
from grader.judge.api.cases import CHUNK_ROWS, Cases, Chunk, spread
from grader.judge.api.recording import Call
from grader.judge.api.transcript import Transcript
from grader.judge.session.explain import tidy
from grader.judge.session.pace import Timer
from grader.judge.session.session import Session
from grader.sandbox.process import Reply, Stopped, Text

_LARGE = 100_000  # rows
_MAX_ERRORS = 25  # after which a run ends
_SPREAD_ROWS = 4  # of each table, evenly apart, are core rows too


class _Answers(msgspec.Struct):
    columns: list[list[Any]]
    errors: list[tuple[int, Text]]
    objects: list[tuple[int, int, Text]]
    paused: bool = False


@dataclass
class Run:
    wrong: dict[str, dict[int, Any]]  # expression: row: answer
    errors: dict[int, str] = field(default_factory=dict)  # row: the exception's class
    skipped: set[int] = field(default_factory=set)  # rows that there was no time for

    def add(self, other: "Run") -> None:
        self.errors |= other.errors
        for text, wrong in other.wrong.items():
            self.wrong[text] |= wrong


class _Killed(Exception):
    def __init__(self, stop: Stopped, chunk: Chunk, limit: float) -> None:
        self.stop, self.chunk, self.limit = stop, chunk, limit


def run_cases(transcript: Transcript, cases: Cases) -> Run:
    """Fails the check if the student's process does not survive."""
    session = transcript.session
    run = _shared_run(transcript, cases) or _own_run(transcript, cases, paced=True)
    if run.skipped and (core := sorted(run.skipped & core_rows(session, cases))):
        run.add(_own_run(transcript, cases.only(*cases.expressions, rows=core), paced=False))
        run.skipped -= set(core)
    session.pace.rows_total += len(cases.rows)
    session.pace.rows_run += len(cases.rows) - len(run.skipped)
    return run


def core_rows(session: Session, cases: Cases) -> set[int]:
    stored = (session.core_rows or {}).get(cases.key, ())
    return {*stored, *spread(cases.rows, _SPREAD_ROWS)}


def _shared_run(transcript: Transcript, cases: Cases) -> Run | None:
    """The whole table's run, if it came through in time, without an error or a kill."""
    if transcript.lines.shown:  # it has bound names of its own, which a kill would take with it
        return None
    runs = transcript.session.bulk_runs
    if cases.whole is not cases and cases.whole not in runs:
        try:
            run = _run(transcript, cases.whole, paced=True)
            runs[cases.whole] = None if run.errors or run.skipped else run
        except _Killed as killed:
            runs[cases.whole] = None
            if killed.stop.cause == "budget":
                transcript.session.extend_check()
    shared: Run | None = runs.get(cases.whole)
    return shared


def _own_run(transcript: Transcript, cases: Cases, paced: bool) -> Run:
    try:
        return _run(transcript, cases, paced)
    except _Killed as killed:
        row = _fatal_row(transcript, cases, killed)
        if row is not None:
            texts = (cases.setup, *cases.expressions)
            lines = [cases.source(text, row) for text in texts if text]
            transcript.lines.shown += lines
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
            _run_chunk(transcript, cases, killed.chunk, None, announce=True)
            return None
        except _Killed as again:
            stop = again.stop
    step = stop.beats[-1].step if stop.beats else -1
    return killed.chunk.rows[step] if 0 <= step < len(killed.chunk) else None


def _run(transcript: Transcript, cases: Cases, paced: bool) -> Run:
    """A large table is always shared by two processes, so the cores do not affect the result."""
    second_process = (
        transcript.session.second_process()
        if len(cases.rows) >= _LARGE and not transcript.lines.shown
        else None
    )
    if second_process is None:
        return _run_chunks(transcript, cases, 0, 1, paced)
    with closing(second_process), ThreadPoolExecutor(1) as thread:
        odd = thread.submit(
            _run_chunks, Transcript(second_process, transcript.seconds), cases, 1, 2, paced
        )
        run = _run_chunks(transcript, cases, 0, 2, paced)
        run.add(odd.result())
        run.skipped |= odd.result().skipped
    return run


def _run_chunks(transcript: Transcript, cases: Cases, number: int, step: int, paced: bool) -> Run:
    run, session = Run({text: {} for text in cases.expressions}), transcript.session
    seed, total = session.exercise.manifest.seed, len(cases.rows)
    timer = None
    if paced and session.core_rows is not None:
        timer = Timer(session.pace, total // step, lambda: session.all_seconds)
    for place in range(number, math.ceil(total / CHUNK_ROWS), step):
        if timer and not timer.go_on:
            run.skipped.update(cases.rows[place * CHUNK_ROWS : (place + 1) * CHUNK_ROWS])
            continue
        chunk = cases.chunk(place, seed)
        assert chunk
        prepare_next = partial(cases.chunk, place + step, seed)
        answers = _run_chunk(transcript, cases, chunk, timer, meanwhile=prepare_next)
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
        if run.errors:
            break
        if answers.paused:
            run.skipped.update(chunk.rows[len(answers.columns[0]) :])
        if total >= _LARGE:
            session.progress(min((place + step) * CHUNK_ROWS, total), total)
    return run


def _run_chunk(
    transcript: Transcript,
    cases: Cases,
    chunk: Chunk,
    timer: Timer | None,
    announce: bool = False,
    meanwhile: Callable[[], object] | None = None,
) -> _Answers:
    """The result is `paused` if the timer ended the run early."""
    width, limit = len(cases.expressions), transcript.limit
    found = _Answers([[] for _ in range(width)], [], [], paused=True)
    while found.paused and (not timer or timer.go_on):
        start, most = len(found.columns[0]), _MAX_ERRORS - len(found.errors)
        source = f"__tools__.bulk({cases.loop!r}, {width}, {announce}, {start}, {most})"
        try:
            reply = transcript.send(source, data=chunk.data, meanwhile=meanwhile, again=start > 0)
            answers = _read(reply, width, start, len(chunk))
        except Stopped as stop:
            raise _Killed(stop, chunk, limit) from None
        for column, more in zip(found.columns, answers.columns, strict=True):
            column += more
        found.errors, found.paused = found.errors + answers.errors, answers.paused
        if timer:
            timer.count(len(answers.columns[0]))
    return found


def _read(reply: Reply, width: int, start: int, size: int) -> _Answers:
    """The answers to a chunk of `size` rows, from row `start` on. Raises `Stopped`."""
    if reply.error:
        raise Stopped("memory" if "MemoryError" in reply.error.types else "bad_reply", [])
    try:
        answers = msgspec.convert(reply.value, _Answers)
        for index, column, text in answers.objects:
            answers.columns[column][index] = NotAValue(tidy(text))
        [end] = {start + len(column) for column in answers.columns}
    except (msgspec.ValidationError, IndexError, ValueError):
        raise Stopped("bad_reply", []) from None
    is_whole = start < end < size if answers.paused else end == size or answers.errors
    in_range = all(start <= index < size for index, _ in answers.errors)
    if not (is_whole and in_range and len(answers.columns) == width):
        raise Stopped("bad_reply", [])
    return answers
