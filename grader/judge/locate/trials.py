"""The judge's end of running probes and edits in a student process."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from grader.base.cells import CELL_MARK, is_notebook
from grader.course.exercise import Exercise
from grader.judge.locate.edits.source import Candidate, Line
from grader.judge.locate.probes import Probe
from grader.judge.locate.program import Program
from grader.judge.session.resources import JudgeResources
from grader.sandbox.inside import wire
from grader.sandbox.inside.tools import module_name
from grader.sandbox.inside.trials import OUT_OF_STEPS, RAISED
from grader.sandbox.process import Stopped, StudentProcess

T = TypeVar("T")
Steps = Annotated[int, Meta(ge=0)]

EDIT_STEPS = 600  # what it costs to try an edit, apart from compiling and running it
KILL_STEPS = 500_000
_MEMORY_MB = 100  # some edits make a list double for ever, and a low limit ends that sooner
_EDIT_SECONDS = 1  # for an edit that hangs without taking steps, as in 2 ** 10 ** 10
TOTAL_SECONDS = 30  # only code that lies about its steps, or sleeps, gets this far


class OutOfTime(Exception):
    pass


class Measured(Struct, array_like=True):
    """One probe on one program."""

    outcome: str
    steps: Steps
    lines: Sequence[Line] = ()
    error_at: Sequence[Line] = ()  # the student's lines in the traceback, if it raised
    last_lines: Sequence[Line] = ()  # of a test: those of its last call
    kinds: Sequence[tuple[str, str]] = ()  # each variable, with a kind of value that it held

    @property
    def raised(self) -> bool:
        return RAISED in self.outcome


UNFINISHED = Measured(OUT_OF_STEPS, 0)


class _Measurements(Struct):
    load_steps: Steps
    runs: list[Measured]


class _Tried(Struct):
    outcomes: list[str]
    results: list[list[tuple[Steps, Steps]]]
    steps: Steps


def request_for(exercise: Exercise, program: Program, data: dict[str, Any]) -> str:
    """`data`, with what the student's side needs to load the program."""
    imported = (n for n in exercise.solution_files if n not in exercise.manifest.scripts)
    modules = [module_name(n) for n in imported if n in program.files]
    loading: dict[str, Any] = {
        "files": program.texts,
        "modules": modules,
        "imports": exercise.names,
    }
    by_cells = [name for name in exercise.by_cells if name in program.files]
    has_cells = by_cells or any(map(is_notebook, program.files.values()))
    loading |= {"by_cells": by_cells, "cell_mark": CELL_MARK if has_cells else ""}
    given = (text for name, text in exercise.given.items() if name.endswith(".py"))
    texts = (*program.files.values(), *given, repr(data.get("probes")).encode("utf-8"))
    loading["has_chance"] = "edits" not in data or any(b"random" in text for text in texts)
    return wire.dumps({"json": data | loading})


class Trials:
    """One process, started when it is needed. Close it before any other process is started."""

    def __init__(self, resources: JudgeResources, files: dict[str, bytes]) -> None:
        self.steps = 0  # used so far
        self._resources, self._files = resources, files
        self._process: StudentProcess | None = None
        self._seconds = 0.0
        self._load_steps = 0
        self._announces = False  # each edit. That is slow, so it starts only after a kill

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._seconds += self._process.seconds
            self._process = None

    def measure(
        self,
        program: Program,
        probes: Sequence[Probe],
        limits: Sequence[int],
        total: int,
        looks: bool = True,
    ) -> list[Measured]:
        """Run as many of the first probes as fit in `total` steps. Only if it `looks` at them do
        the runs have their lines and kinds."""
        data = {"probes": [probe.calls for probe in probes], "limits": limits, "total": total}
        data["looks"] = looks
        try:
            found = self.ask("trials", "measure", program, data, _Measurements, seconds=5)
        except Stopped:
            self.steps += KILL_STEPS
            return []
        self._load_steps = found.load_steps
        self.steps += found.load_steps + sum(run.steps for run in found.runs)
        return found.runs[: len(probes)]

    def try_edits(
        self,
        program: Program,
        edits: Sequence[Candidate],
        probes: Sequence[Probe],
        limits: Sequence[int],
        total: int,
        ends: Sequence[Sequence[str]] = (),
    ) -> list[list[Measured]]:
        """Each probe, without its lines, for as many of the first edits as fit in `total` steps.

        `ends` has outcomes for each probe, after which an edit's other probes are `UNFINISHED`.
        `RAISED` there stands for any error.
        """
        data: dict[str, Any] = {"probes": [probe.calls for probe in probes], "limits": limits}
        data |= {"edits": [edit[:4] for edit in edits], "load_limit": 2 * self._load_steps + 5000}
        data |= {"total": total, "announce": self._announces}
        data["ends"] = ends or [()] * len(probes)
        again = partial(
            self.try_edits,
            program,
            probes=probes,
            limits=limits,
            total=total,
            ends=ends,
        )
        try:
            text = self.ask("trials", "try_edits", program, data, str, _EDIT_SECONDS)
            tried = msgspec.json.decode(text.encode("utf-8", "replace"), type=_Tried)
            results = [
                [Measured(tried.outcomes[number], steps) for number, steps in found]
                for found in tried.results[: len(edits)]
            ]
            self.steps += tried.steps + EDIT_STEPS * len(results)
        except (Stopped, IndexError, msgspec.DecodeError) as stop:
            if not self._announces:
                self._announces = True
                return again(edits)
            self.steps += KILL_STEPS
            beats = getattr(stop, "beats", None)
            fatal = min(max(beats[-1].step, 0), len(edits) - 1) if beats else 0
            results = again(edits[:fatal]) if fatal else []
            results += [[]] if len(results) == fatal else []
        return [(found + [UNFINISHED] * len(probes))[: len(probes)] for found in results or [[]]]

    def observe(
        self, method: str, program: Program, probe: Probe, data: dict[str, Any], kind: type[T]
    ) -> T:
        """What one of `Walks`' methods sees of a probe."""
        return self.ask("walks", method, program, data | {"calls": probe.calls}, kind, seconds=3)

    def ask(
        self, tool: str, method: str, program: Program, data: Any, kind: type[T], seconds: float
    ) -> T:
        """Call a method on the student's side. Raises `Stopped` unless it gives a `kind`."""
        exercise = self._resources.exercise
        manifest = exercise.manifest
        if not (self._process and self._process.alive):
            self.close()
            memory = None if manifest.packages else min(_MEMORY_MB, manifest.limits.memory_mb)
            files = exercise.with_given(self._files)
            self._process = self._resources.for_checks.start(files, manifest.seed, memory)
        if (left := TOTAL_SECONDS - self._seconds - self._process.seconds) <= 0:
            raise OutOfTime
        reply = self._process.run(
            f"__tools__.extra[{tool!r}].{method}()",
            call_seconds=seconds,
            budget_seconds=left,
            data=request_for(exercise, program, data),
            fresh=True,
        )
        try:
            return msgspec.convert(reply.value, kind)
        except msgspec.ValidationError:
            self.close()
            raise Stopped("bad_reply", []) from None
