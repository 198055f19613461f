"""Trying many small edits on a few calls. The judge alone knows which answers are right.

Work is counted in steps, which are lines run, so a limit does not depend on the machine's speed.
"""

from __future__ import annotations  # a tracer is made for every run, and they are slow to work out

import contextlib
import random
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Collection
from functools import cache
from types import FrameType
from typing import Any

from grader.sandbox.inside import wire
from grader.sandbox.inside.cells import Cells
from grader.sandbox.inside.evaluation import compile_lines, export, run_lines
from grader.sandbox.inside.holes import EDIT
from grader.sandbox.inside.programs import Edited, File, Loader, file_of
from grader.sandbox.inside.sights import Sight
from grader.sandbox.inside.tools import Tools

Tracer = Callable[[FrameType, str, Any], Any]
OUT_OF_STEPS = "out of steps"
RAISED = '{"error":'  # is in the outcome of a probe that raised an error
LOAD_STEPS = 400_000
_OUTSIDE_CALL_STEPS = 6  # for a call of given code or of the standard library
_STEPS_BY_NAME = {"_ask": 300, EDIT: 0}  # for a callback to the test, and for a hole
_MAX_OUTCOME = 10_000  # characters

_compiled = cache(compile_lines)


class OutOfSteps(BaseException):
    """Python turns off a tracer that raises an error. So if the student's code swallows this one,
    as a bare `except` does, it turns the tracer on again when it is dropped."""

    def __init__(self, on_call: Tracer, on_line: Tracer, paths: Collection[str]) -> None:
        super().__init__()
        self._on_call, self._on_line, self._paths = on_call, on_line, paths

    def __del__(self) -> None:
        frame = sys._getframe().f_back
        if frame and frame.f_code.co_filename in self._paths and not sys.gettrace():
            frame.f_trace = self._on_line
            sys.settrace(self._on_call)


def _edited(file: str, text: str, edit: Any) -> str:
    if not edit or edit[0] != file:
        return text
    data = text.encode("utf-8")
    return (data[: edit[1]] + str(edit[3]).encode("utf-8") + data[edit[2] :]).decode("utf-8")


class Runner:
    """Loads a program, and runs calls on it under a tracer."""

    def __init__(self, tools: Tools, seed: int) -> None:
        self.tools, self._seed, self._loader = tools, seed, Loader(tools)
        self.paths: dict[str, str] = {}  # the student's files, by the path that their code has
        self.error_at: list[list[Any]] | None = None  # the first error's lines, if they are wanted
        self._result: Callable[[], Any] = lambda: None
        self._request: object = None
        self._has_chance = True  # whether any code names `random`. To seed it takes long
        self._files: dict[str, File] = {}

    def load(
        self,
        request: dict[str, Any],
        edit: Any = None,
        limit: int = LOAD_STEPS,
        edited: Edited | None = None,
    ) -> int:
        """Import the request's files, with an edit if there is one. Returns the steps used.

        `edited` is the edit's code, if that has been compiled.
        """
        tools, size = self.tools, 0
        if request is not self._request:
            self._prepare(request)
        tools.edited_texts = {n: _edited(n, request["files"][n], edit) for n in request["by_cells"]}
        tools.edited = {name: file.code for name, file in self._files.items()}
        if edit:
            tools.edited[edit[0]], size, _ = edited or self._files[edit[0]].edited(*edit[1:])
        tools.console.reset()
        tracer, steps = self.counter(limit)
        sys.settrace(tracer)
        try:
            self._loader.load(request["modules"], request["imports"])
            is_for_a_test = request.get("calls", ()) is None  # which runs the cells itself
            for name in () if is_for_a_test else request["by_cells"]:
                Cells(tools).run_all(name)
        except OutOfSteps:
            pass
        finally:
            sys.settrace(None)
        if bridge := tools.extra.get("bridge"):
            bridge.follow_reload(self.paths)
        return steps() + size

    def _prepare(self, request: dict[str, Any]) -> None:
        tools, texts = self.tools, request["files"]
        vars(time)["sleep"] = lambda seconds: None  # it takes no steps, so nothing would limit it
        warnings.simplefilter("ignore", SyntaxWarning)  # which many edits cause
        self._has_chance = request["has_chance"]
        if request["cell_mark"]:
            tools.be_like_jupyter(request["cell_mark"])
        self._request, self.paths = request, {tools.path(name): name for name in texts}
        self._files = {n: file_of(path, texts[n], tools.flags) for path, n in self.paths.items()}

    def observe(self, tracer: Tracer, result: Callable[[], Any]) -> Any:
        """Run the request's calls under `tracer`, and give the `result`.

        With no calls, the judge is about to run a test. It then asks what was `seen`.
        """
        if (calls := self.tools.data["calls"]) is None:
            self.tools.tracer, self.tools.operations, self._result = tracer, 0, result
            return None
        with contextlib.suppress(OutOfSteps):
            self.run(calls, tracer)
        return result()

    def seen(self) -> Any:
        self.tools.tracer = None
        return self._result()

    def run(self, calls: list[Any], tracer: Tracer) -> list[dict[str, Any]]:
        """The reply to each call, as in grading. Raises `OutOfSteps` if the tracer does."""
        tools, replies = self.tools, []
        namespace = tools.namespace = {**tools.names, "__name__": "__check__", "__tools__": tools}
        if self._has_chance:
            random.seed(self._seed)
        for (source,) in calls:
            if source.startswith("__tools__"):
                tools.console.reset()
            try:
                compiled = _compiled(source)
                sys.settrace(tracer)
                try:
                    value = run_lines(compiled, namespace)
                finally:
                    sys.settrace(None)
                replies.append(export(value, namespace))
            except OutOfSteps:
                raise
            except BaseException as error:
                kinds = [kind.__name__ for kind in type(error).__mro__[:-1]]
                replies.append({"error": kinds, "name": str(getattr(error, "name", ""))})
                if self.error_at == []:
                    self.error_at = self._own_lines(error)
        return replies

    def counter(self, limit: int, sight: Sight | None = None) -> tuple[Tracer, Callable[[], int]]:
        """A tracer that stops at `limit`, and a function that gives its count."""
        steps, paths, imports = 0, self.paths, 0

        def on_import(frame: FrameType, event: str, argument: Any) -> Tracer:
            """A library's import is not counted: cut short, it would spoil the next run."""
            nonlocal imports
            imports -= event == "return"
            return on_import

        def on_line(frame: FrameType, event: str, argument: Any) -> Tracer:
            nonlocal steps
            steps += 1
            if steps > limit:
                raise OutOfSteps(on_call, on_line, paths)
            if sight:
                sight.note(frame, event)
            return on_line

        def on_call(frame: FrameType, event: str, argument: Any) -> Tracer | None:
            nonlocal steps, imports
            code = frame.f_code
            if not (is_own := code.co_filename in paths):
                if (name := code.co_name) == "_find_and_load":
                    imports += 1
                    return on_import
                if imports:
                    return None
                steps += _STEPS_BY_NAME.get(name, _OUTSIDE_CALL_STEPS)
            steps += is_own
            if steps > limit:
                raise OutOfSteps(on_call, on_line, paths)
            return on_line if is_own else None

        return on_call, lambda: steps

    def _own_lines(self, error: BaseException) -> list[list[Any]]:
        levels = traceback.walk_tb(error.__traceback__)
        paths = ((frame.f_code.co_filename, line) for frame, line in levels)
        return [[self.paths[path], line or 0] for path, line in paths if path in self.paths][-4:]


class Trials(Runner):
    _can_swap = False

    def measure(self) -> dict[str, Any]:
        """Run each probe on the files as they are, and note its steps and the lines that it runs.

        It stops early once the steps of `total` are used up.
        """
        request, runs, sight = self.tools.data, [], Sight()
        spent = load_steps = self.load(request)
        for calls, limit in zip(request["probes"], request["limits"], strict=True):
            if spent - load_steps > request["total"]:
                break
            self.error_at = []
            outcome, steps = self._try(calls, limit, sight if request["looks"] else None)
            spent += steps
            lines, kinds = sight.take(self.paths)
            runs.append([outcome, steps, [line[:2] for line in lines], self.error_at, [], kinds])
        self.error_at = None
        return {"load_steps": load_steps, "runs": runs}

    def watch(self) -> Any:
        """Count the steps of one test, on the files with the request's edit."""
        request, tools = self.tools.data, self.tools
        load_steps = self.load(request, request["edit"], request["load_limit"])
        sight, tools.escaped = Sight(lambda: tools.operations), None
        tracer, steps = self.counter(request["limit"], None if request["edit"] else sight)

        def result() -> list[Any]:
            """A test may catch an error, and fail with words of its own."""
            error = tools.escaped
            raised = [type(error).__name__, self._own_lines(error)] if error else ["", []]
            return [load_steps, steps(), tools.operations, *sight.take(self.paths), *raised]

        return self.observe(tracer, result)

    def try_edits(self) -> str:
        """Run the probes on each edit. The reply is one text, which is quick to send.

        A probe's `ends` are outcomes after which an edit's other probes are left out. `RAISED`
        there stands for any error.
        """
        request, spent = self.tools.data, 0
        results: list[list[tuple[int, int]]] = []  # the number of each outcome, and its steps
        numbers: dict[str, int] = {}
        ends = [(OUT_OF_STEPS, *some) for some in request["ends"]]
        probes = [*zip(request["probes"], request["limits"], ends, strict=True)]
        self.tools.step, self._can_swap = lambda: len(results), False
        self._prepare(request)
        for edit in request["edits"]:
            if spent > request["total"]:
                break
            if request["announce"]:  # so that the judge knows which edit to blame for a kill
                self.tools.beat()
            found = []
            with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                spent += self._load_quickly(request, edit)
                for calls, limit, last in probes:
                    outcome, steps = self._try(calls, limit)
                    spent += steps
                    found.append((numbers.setdefault(outcome, len(numbers)), steps))
                    if outcome in last or (RAISED in last and RAISED in outcome):
                        break
            results.append(found)
        return wire.dumps({"outcomes": list(numbers), "results": results, "steps": spent})

    def _load_quickly(self, request: dict[str, Any], edit: Any) -> int:
        """A lone file that keeps no state need not be imported again for each function's edit."""
        file = self._files[edit[0]]
        edited = file.with_hole(*edit[1:])
        is_local = edited.is_in_a_function and "global" not in edit[3]
        if self._can_swap and is_local:
            self._loader.swap_functions(edit[0], edited.code)
            return edited.size
        is_plain = len(self._files) == 1 and not request["by_cells"] and file.is_stateless
        self._can_swap = is_plain and is_local
        return self.load(request, edit, request["load_limit"], edited)

    def _try(self, calls: list[Any], limit: int, sight: Sight | None = None) -> tuple[str, int]:
        tracer, steps = self.counter(limit, sight)
        try:
            outcome = wire.dumps(self.run(calls, tracer))
        except (OutOfSteps, MemoryError, ValueError, RecursionError):
            outcome = OUT_OF_STEPS
        is_usable = len(outcome) <= _MAX_OUTCOME and "MemoryError" not in outcome
        return outcome if is_usable else OUT_OF_STEPS, steps()
