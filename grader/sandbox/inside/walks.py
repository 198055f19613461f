"""Following one run of one of the student's functions: its branches and its variables."""

import ast
import contextlib
import reprlib
import zlib
from fractions import Fraction
from types import FrameType
from typing import Any

from grader.sandbox.inside.trials import OutOfSteps, Runner, Tracer

_MAX_STEPS = 150_000
_MAX_RECORDED = 400
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, Fraction)
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset, dict)


class _Values(reprlib.Repr):
    """Short spellings of values. A student's `__repr__` is never called: it may be the fault."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxdict, self.maxlong, self.maxstring, self.maxother = 3, 5, 20, 40, 30
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = 7

    def repr1(self, value: Any, level: int) -> str:
        if type(value) in _PLAIN:
            return super().repr1(value, level)
        for kind in _CONTAINERS:
            if isinstance(value, kind):
                plain = kind(kind.items(value)) if kind is dict else kind(kind.__iter__(value))
                return super().repr1(plain, level)
        if isinstance(value, int):
            return super().repr1(int.__int__(value), level)
        return f"<{type(value).__name__}>"


_spell = _Values().repr


def _variables(frame: FrameType) -> dict[str, str]:
    """The frame's variables, and the attributes of the objects that they hold."""
    found = {}
    for name, value in list(frame.f_locals.items()):
        if not name.startswith((".", "__")):
            found[name] = _spell(value)
            with contextlib.suppress(AttributeError, TypeError):
                fields = {} if callable(value) else object.__getattribute__(value, "__dict__")
                found |= {f"{name}.{key}": _spell(field) for key, field in fields.items()}
    return found


class Walks(Runner):
    """Runs are numbered in the order in which their functions were entered."""

    def runs(self) -> list[list[Any]]:
        """For each run: file, function, lines, a hash of its result, depth and last line.

        The result is hashed only for the function that the request names.
        """
        request = self.tools.data
        runs: list[list[Any]] = []
        open_runs: dict[FrameType, list[Any]] = {}

        def enter(frame: FrameType) -> None:
            code = frame.f_code
            runs.append([self.paths[code.co_filename], code.co_name, set(), 0, len(open_runs), 0])
            open_runs[frame] = runs[-1]

        def observe(frame: FrameType, event: str, argument: Any) -> None:
            run = open_runs[frame]
            if event == "line":
                run[2].add(frame.f_lineno)
                run[5] = frame.f_lineno
            elif event == "return":
                del open_runs[frame]
                if run[1] == request["function"]:
                    fields = [v for name, v in _variables(frame).items() if "." in name]
                    run[3] = zlib.crc32(ascii((_spell(argument), fields)).encode())

        self._trace(lambda frame: enter(frame) or observe)  # type: ignore[func-returns-value]
        return [[*run[:2], sorted(run[2]), *run[3:]] for run in runs[:2000]]

    def follow(self) -> dict[str, Any]:
        """The steps of the run that the request names, each as a line number and a text."""
        request = self.tools.data
        count = -1
        steps: list[list[Any]] = []

        def enter(frame: FrameType) -> Any:
            nonlocal count
            count += 1
            if count == request["run"]:
                text = request["files"][self.paths[frame.f_code.co_filename]]
                return _Recorder(frame, ast.parse(text), steps).observe
            return None

        self._trace(enter)
        return {"steps": steps}

    def _trace(self, enter: Any) -> None:
        """Run the request's calls. `enter` gets each new frame, and may return its observer."""
        request = self.tools.data
        self.load(request)
        count, _ = self.counter(_MAX_STEPS)

        def on_call(frame: FrameType, event: str, argument: Any) -> Tracer | None:
            count_line = count(frame, event, argument)
            name = frame.f_code.co_name
            if not count_line or (name.startswith("<") and name != "<module>"):
                return count_line  # type: ignore[no-any-return]
            observe = enter(frame)

            def on_line(frame: FrameType, event: str, argument: Any) -> Tracer:
                count_line(frame, event, argument)
                if observe:
                    observe(frame, event, argument)
                return on_line

            return on_line

        with contextlib.suppress(OutOfSteps):
            self.run(request["calls"], on_call)


class _Recorder:
    def __init__(self, frame: FrameType, tree: ast.Module, steps: list[list[Any]]) -> None:
        self._steps, self._name = steps, frame.f_code.co_name
        self._statements: dict[int, ast.stmt] = {}  # by line; the outermost that starts there
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt):
                body = getattr(node, "body", None)
                last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno
                for line in range(node.lineno, (last or 0) + 1):
                    self._statements.setdefault(line, node)
        self._before = _variables(frame)
        self._current: ast.stmt | None = None
        self._raised = ""
        shown = [f"{k}={v}" for k, v in self._before.items() if "." not in k and k != "self"]
        if self._name != "<module>":
            steps.append([frame.f_lineno, f"{self._name}({', '.join(shown)}) starts"])

    def observe(self, frame: FrameType, event: str, argument: Any) -> None:
        if len(self._steps) >= _MAX_RECORDED:
            return
        if event == "exception":
            self._raised = argument[0].__name__
            return
        following = self._statements.get(frame.f_lineno) if event == "line" else None
        if event == "line" and following is self._current:
            return
        if statement := self._current:
            now = _variables(frame)
            if text := self._describe(statement, now, following, event == "return", argument):
                self._steps.append([statement.lineno, text])
            self._before = now
        self._current, self._raised = following, ""

    def _describe(
        self,
        done: ast.stmt,
        now: dict[str, str],
        following: ast.stmt | None,
        ends: bool,
        value: Any,
    ) -> str:
        if self._raised and self._raised != "StopIteration":
            return f"raises {self._raised}{self._values(done, everything=True)}"
        parts = []
        is_test = isinstance(done, ast.If | ast.While) and done.body[0].lineno > done.lineno
        if isinstance(done, ast.If | ast.While) and is_test:
            taken = bool(following and done.body[0].lineno <= following.lineno <= _end(done.body))
            test = ast.unparse(done.test)
            test = test if len(test) < 50 else "the condition"
            parts.append(f"{test} is {taken}{self._values(done.test)}")
        assigned = {ast.unparse(node) for node in getattr(done, "targets", ())}
        changed = [
            f"{name} = {text}"
            for name, text in now.items()
            if (self._before.get(name) != text or name in assigned)
            and ("." not in name or name.partition(".")[0] in self._before)
        ]
        parts += [", ".join(changed[:3])] if changed else []
        if ends and (value is not None or isinstance(done, ast.Return)):
            parts.append(f"returns {_spell(value)}{self._values(done)}")
        elif ends and self._name not in ("__init__", "<module>"):
            parts.append(f"{self._name}() ends without a return")
        return "; ".join(parts)

    def _values(self, node: ast.AST, everything: bool = False) -> str:
        """The values of the attributes in `node`, which the earlier steps may not have shown."""
        node = getattr(node, "test", None) or getattr(node, "iter", None) or node
        kinds = ast.Attribute | ast.Name if everything else ast.Attribute
        names = dict.fromkeys(ast.unparse(n) for n in ast.walk(node) if isinstance(n, kinds))
        known = [f"{n} = {self._before[n]}" for n in names if self._before.get(n, "<")[0] != "<"]
        return f" (with {', '.join(known[:3])})" if known else ""


def _end(body: list[ast.stmt]) -> int:
    return body[-1].end_lineno or 0
