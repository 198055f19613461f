"""Following one run of one of the student's functions: its branches and its variables."""

import ast
import contextlib
import enum
import re
import reprlib
import sys
import zlib
from collections.abc import Callable
from fractions import Fraction
from itertools import islice
from types import FrameType, MemberDescriptorType
from typing import Any

from grader.sandbox.inside.console import Console
from grader.sandbox.inside.trials import Runner, Tracer

_FUNCTION, _PAUSES = 0x1, 0x2A0  # flags of code: of a function; of a generator or coroutine
_MAX_RUNS = 2000
_FIELDS = 3  # of an object
_MAX_RECORDED = 400
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, Fraction)
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "pandas", "matplotlib", "grader"} - {"__main__"}
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset, dict)


class _Values(reprlib.Repr):
    """Short spellings of values. A student's `__repr__` is never called: it may be the fault."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxdict, self.maxlong, self.maxstring, self.maxother = 3, 5, 20, 40, 30
        self.folder = re.compile("(?!)")  # the start of a path that differs from run to run
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = 7

    def repr_dict(self, value: dict[Any, Any], level: int) -> str:
        """In its own order, where `reprlib` would sort it."""
        pairs = islice(value.items(), self.maxdict if level > 0 else 0)
        shown = [": ".join(self.repr1(part, level - 1) for part in pair) for pair in pairs]
        return "{" + ", ".join(shown + ["..."] * (len(value) > len(shown))) + "}"

    def repr1(self, value: Any, level: int) -> str:
        if type(value) in _PLAIN:
            value = self.folder.sub("", value) if type(value) is str else value
            return super().repr1(value, level)
        for kind in _CONTAINERS:
            if isinstance(value, kind):
                plain = kind(kind.items(value)) if kind is dict else kind(kind.__iter__(value))
                return super().repr1(plain, level)
        name, fields = type(value).__name__, _fields(value)
        if (library := type(value).__module__) == "numpy" and hasattr(value, "tolist"):
            items = self.repr1(value.tolist(), level) if value.size < 1000 else "..."
            return f"array({items})" if value.shape else items
        if library.startswith("pandas") and name in ("DataFrame", "Series"):
            return f"<{name} of {' by '.join(map(str, value.shape))}>"
        if library.startswith("pathlib"):
            return f"Path({self.repr1(str(value), level)})"
        if isinstance(value, enum.Enum):
            return f"{name}.{value._name_}"
        if isinstance(value, int):
            return super().repr1(int.__int__(value), level)
        if level < self.maxlevel - 1 or not fields:
            return f"<{name}>"
        most = _FIELDS if level == self.maxlevel else _FIELDS - 1
        shown = [f"{key}={self.repr1(fields[key], level - 1)}" for key in list(fields)[:most]]
        return f"{name}({', '.join(shown + ['...'] * (len(fields) > most))})"


def _fields(value: Any) -> dict[str, Any]:
    """An object's attributes, found without running any of its code. A library's are left out."""
    kind = type(value)
    found: dict[str, Any] = {}
    if callable(value) or kind.__module__.partition(".")[0] in _LIBRARIES:
        return {}
    with contextlib.suppress(AttributeError, TypeError):
        found |= object.__getattribute__(value, "__dict__")
    for name, member in (item for base in kind.__mro__ for item in vars(base).items()):
        if type(member) is MemberDescriptorType:
            with contextlib.suppress(AttributeError):
                found[name] = member.__get__(value)
    return found


_values = _Values()
spell = _values.repr


def _variables(frame: FrameType) -> dict[str, str]:
    """The frame's variables, and the attributes of the objects that they hold."""
    found = {}
    for name, value in list(frame.f_locals.items()):
        if not name.startswith((".", "__")):
            found[name] = spell(value)
            found |= {f"{name}.{key}": spell(field) for key, field in _fields(value).items()}
    return found


class Walks(Runner):
    """Runs are numbered in the order in which their functions were entered."""

    def runs(self) -> Any:
        """For each run: its file, function and lines, a hash of its result, its depth and last
        line, whether it gave None, and the line that called it.

        The result is hashed only for the function that the request names.
        """
        request = self.tools.data
        runs: list[list[Any]] = []
        open_runs: dict[FrameType, list[Any]] = {}

        def enter(frame: FrameType) -> Any:
            code, back = frame.f_code, frame.f_back
            file = back and self.paths.get(back.f_code.co_filename)
            caller = [file, back.f_lineno or 0] if back and file else None
            run = [self.paths[code.co_filename], code.co_name, set(), 0, len(open_runs), 0]
            runs.append([*run, False, caller])
            open_runs[frame] = runs[-1]
            return observe

        def observe(frame: FrameType, event: str, argument: Any) -> None:
            run = open_runs[frame]
            if event == "line":
                run[2].add(frame.f_lineno)
                run[5], run[6] = frame.f_lineno, True
            elif event == "exception":
                run[6] = argument[0] is StopIteration
            elif event == "return":
                del open_runs[frame]
                run[6] &= argument is None and not frame.f_code.co_flags & _PAUSES
                if run[1] == request["function"]:
                    fields = [v for name, v in _variables(frame).items() if "." in name]
                    run[3] = zlib.crc32(ascii((spell(argument), fields)).encode())

        def result() -> list[list[Any]]:
            """The first runs and the last, each after its number."""
            count = len(runs)
            kept = [n for n in range(count) if min(n, count - n) < _MAX_RUNS // 2]
            return [[n, *runs[n][:2], sorted(runs[n][2]), *runs[n][3:]] for n in kept]

        return self._trace(enter, result)

    def follow(self) -> Any:
        """The steps of each run that the request names, as line numbers and texts."""
        request, count = self.tools.data, -1
        steps: dict[int, list[list[Any]]] = {number: [] for number in request["runs"]}

        def enter(frame: FrameType) -> Any:
            nonlocal count
            count += 1
            if count in steps:
                text = request["files"][self.paths[frame.f_code.co_filename]]
                return _Recorder(frame, ast.parse(text), steps[count], self.tools.console).observe
            return None

        return self._trace(enter, lambda: list(steps.values()))

    def _trace(self, enter: Any, result: Callable[[], Any]) -> Any:
        """Whether the code came to its end, and the `result`.

        `enter` gets each new frame, and may return its observer.
        """
        request = self.tools.data
        made = r"[/\\](tmp[/\\](pytest[/\\]\w+[/\\]|tmp\w{8}[/\\])?)?"
        _values.folder = re.compile(re.escape(self.tools.folder) + made)
        self.load(request)
        count, steps = self.counter(request["limit"])

        def on_call(frame: FrameType, event: str, argument: Any) -> Tracer | None:
            count_line, code = count(frame, event, argument), frame.f_code
            is_inner = code.co_name.startswith("<") and code.co_name != "<module>"
            is_class_body = not code.co_flags & _FUNCTION and code.co_name[0] != "<"
            if code.co_filename not in self.paths or is_inner or is_class_body:
                return count_line  # type: ignore[no-any-return]
            observe = enter(frame)

            def on_line(frame: FrameType, event: str, argument: Any) -> Tracer:
                count_line(frame, event, argument)
                if observe:
                    observe(frame, event, argument)
                return on_line

            return on_line

        return self.observe(on_call, lambda: [steps() <= request["limit"], result()])


class _Recorder:
    def __init__(
        self, frame: FrameType, tree: ast.Module, steps: list[list[Any]], console: Console
    ) -> None:
        self._steps, self._name, self._console = steps, frame.f_code.co_name, console
        self._statements: dict[int, ast.stmt] = {}  # by line; the outermost that starts there
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt):
                body = getattr(node, "body", None)
                last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno
                for line in range(node.lineno, (last or 0) + 1):
                    self._statements.setdefault(line, node)
        self._before = _variables(frame)
        self._current: ast.stmt | None = None
        self._raised, self._printed = "", 0
        shown = [f"{k}={v}" for k, v in self._before.items() if "." not in k and k != "self"]
        if self._name != "<module>":
            steps.append([frame.f_lineno, f"{self._name}({', '.join(shown)}) starts"])

    def observe(self, frame: FrameType, event: str, argument: Any) -> None:
        if len(self._steps) >= _MAX_RECORDED and event != "return":  # only its end is still wanted
            self._current = self._statements.get(frame.f_lineno)
            self._printed = sys.maxsize
            if self._steps[-1][0]:
                self._steps.append([0, "..."])
            self._raised = argument[0].__name__ if event == "exception" else ""
            return
        if event == "exception":
            self._raised = argument[0].__name__
            return
        following = self._statements.get(frame.f_lineno) if event == "line" else None
        is_leaving = isinstance(self._current, ast.Return) and isinstance(following, ast.With)
        if event == "line" and (following is self._current or is_leaving):
            return
        if statement := self._current:
            now = _variables(frame)
            if len(self._steps) > _MAX_RECORDED:
                self._before = now
            if text := self._describe(statement, now, following, event == "return", argument):
                self._steps.append([statement.lineno, text])
            self._before = now
        self._current, self._raised, self._printed = following, "", len(self._console.text())

    def _describe(
        self,
        done: ast.stmt,
        now: dict[str, str],
        following: ast.stmt | None,
        ends: bool,
        value: Any,
    ) -> str:
        if self._raised and not (self._raised == "StopIteration" and isinstance(done, ast.For)):
            return f"raises {self._raised}{self._values(done, everything=True)}"
        parts = []
        is_test = isinstance(done, ast.If | ast.While) and done.body[0].lineno > done.lineno
        if isinstance(done, ast.If | ast.While) and is_test and ast.unparse(done.test) != "True":
            taken = bool(following and done.body[0].lineno <= following.lineno <= _end(done.body))
            test = ast.unparse(done.test)
            test = test if len(test) < 50 else "the condition"
            parts.append(f"{test} is {taken}{self._values(done.test)}")
        assigned = {ast.unparse(node) for node in getattr(done, "targets", ())}
        if isinstance(done, ast.For) and following is done.body[0]:
            assigned = {node.id for node in ast.walk(done.target) if isinstance(node, ast.Name)}
        owners = {name.partition(".")[0] for name in now if "." in name}  # their fields are shown
        changed = [
            f"{name} = {text}"
            for name, text in now.items()
            if (self._before.get(name) != text or name in assigned)
            and ("." not in name or name.partition(".")[0] in self._before)
            and not (name in self._before and name not in assigned and name in owners)
            and not (self._name == "<module>" and text.startswith("<"))
        ]
        parts += [", ".join(changed[:3])] if changed else []
        if isinstance(done, ast.Expr) and ast.unparse(done).startswith("print("):
            printed = self._console.text()[self._printed :].removesuffix("\n")
            parts.append(f"prints {spell(printed)}" if printed else "prints")
        if ends and (value is not None or isinstance(done, ast.Return)):
            parts.append(f"returns {spell(value)}{self._values(done)}")
        elif ends and self._name not in ("__init__", "<module>"):
            parts.append(f"{self._name}() ends without a return")
        elif ends and len(self._steps) > _MAX_RECORDED:
            parts.append("it ends")
        return "; ".join(parts)

    def _values(self, node: ast.AST, everything: bool = False) -> str:
        """The values of the attributes in `node`, which the earlier steps may not have shown."""
        node = getattr(node, "test", None) or getattr(node, "iter", None) or node
        kinds = ast.Attribute | ast.Name if everything else ast.Attribute
        names = dict.fromkeys(ast.unparse(n) for n in ast.walk(node) if isinstance(n, kinds))
        known = [f"{n} = {self._before[n]}" for n in names if self._before.get(n, "<")[0] != "<"]
        known = [text for text in known if not text.startswith("self = ")]
        return f" (with {', '.join(known[:3])})" if known else ""


def _end(body: list[ast.stmt]) -> int:
    return body[-1].end_lineno or 0
