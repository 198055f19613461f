"""What a check asked of the student's code, as lines that a student can paste into Python."""

import contextlib
import re
import sys
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.course.exercise import Exercise
from grader.judge.bridge.standins import Mirror, is_stand_in
from grader.judge.session.explain import tidy
from grader.sandbox.inside import wire
from grader.sandbox.inside.operations import ARITHMETIC, OPERATIONS
from grader.scores.result import Failure
from grader.text import shorten

_MOST_CALLS = 150  # of one test; then only its last one is kept
_MOST_CHARACTERS = 5000  # of a call, or an answer, that the search for the line is to use
_MOST_SHOWN = 40
_TEXT = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_SLASH = r"[/\\]{1,2}"
_FOR_REPRS = {  # the names that reprs of plain values use
    "array": "from numpy import array",
    "np": "import numpy as np",
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "datetime": "import datetime",
    "Path": "from pathlib import Path",
    "inf": "from math import inf",
    "nan": "from math import nan",
}


class Lines:
    def __init__(self, exercise: Exercise, tests: Path | None = None) -> None:
        """`tests` is their folder, whose temporary name means nothing to a student."""
        top = re.escape(tests.as_posix()).replace("/", _SLASH) if tests else "(?!)"
        made = rf"tmp{_SLASH}(?:pytest{_SLASH}\w+{_SLASH}|tmp\w{{8}}{_SLASH})?"
        self._place = re.compile(rf"{top}(?:{_SLASH}({made})?|(?!\w))")
        self.is_writing = False  # while it is, a stand-in's repr is its name
        self._names: dict[int, str] = {}  # by id()
        self._imports = dict(exercise.names)  # by name: the line that brings it
        self._for_eval = exercise.stubbed_names
        self.start_test()

    def start_test(self) -> None:
        self.shown: list[str] = []
        self.answers: dict[int, Any] = {}  # the plain ones, by place in `shown`
        self.errors: dict[int, str] = {}  # the classes of those raised, likewise
        self.last: Any = None  # the answer to the last line
        self.output = ""  # the start of what was printed
        self.exit: tuple[int, str] | None = None  # of the last program: its code, and its stderr
        self._used: set[str] = set()
        self.is_closed = False  # once the test has failed
        self.can_repeat = True  # whether those lines alone do what the test did
        self.has_operations = False  # whether any was done to a stand-in, and not sent as source

    def call_it(self, value: Any, name: str) -> None:
        if is_stand_in(value):
            self._names[id(value)] = name
            self._used.add(name)

    def name(self, value: Any) -> str:
        return self._names.get(id(value), _unnamed(value))

    def imported(self, module: str, name: str, value: Any) -> None:
        """`name` is empty for the module itself."""
        label = name or module
        self._imports[label.partition(".")[0]] = (
            f"from {module} import {name}" if name else f"import {module}"
        )
        if is_stand_in(value):
            self._names[id(value)] = label

    def source(self, operation: str, operands: tuple[Any, ...]) -> str:
        """Empty for what is not worth a line."""
        first, *others = operands
        if operation == "call":
            named = (f"{name}={self._text(value)}" for name, value in others[1])
            return f"{self._text(first)}({', '.join([*map(self._text, others[0]), *named])})"
        if operation in ("getattr", "setattr"):
            value = "".join(f" = {self._text(new)}" for new in others[1:])
            return f"{self._text(first)}.{others[0]}{value}"
        if operation == "program":
            typed = "".join(f"\n# then type: {line}" for line in others[0].splitlines())
            return " ".join(["python", first, *others[1]]) + typed
        if operation == "await":
            return f"asyncio.run({self._text(first)})"
        if operation not in OPERATIONS:
            return ""
        texts = [*map(self._text, operands)]
        return OPERATIONS[operation][1].replace("{*}", "{all}").format(*texts, all=", ".join(texts))

    def add(self, source: str) -> None:
        if len(self.shown) >= _MOST_CALLS:
            self.shown[_MOST_CALLS - 1 :] = ["# ... and more lines"]
            self.can_repeat = False
        self.shown.append(source)

    def answered(self, operation: str, value: Any, size: int) -> None:
        """Give a name to an object that came back, or keep a plain answer for the search."""
        self.last = value
        if not is_stand_in(value):
            if size < _MOST_CHARACTERS and operation != "setattr":
                with contextlib.suppress(wire.NotPlain, RecursionError):
                    self.answers[len(self.shown) - 1] = wire.decode(wire.encode(value))
        elif operation == "getattr" and (isinstance(value, Mirror) or _is_function(value)):
            self._names[id(value)] = self.shown.pop()
        elif self._names.get(id(value)) not in self._used and not _is_in_place(operation):
            stem = re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", type(value).__name__[:40]).lower()
            name = next(f"{stem}{n}" for n in range(1, 10**9) if f"{stem}{n}" not in self._used)
            if len(self._used) < _MOST_CALLS:
                self._used.add(name)
            self._names[id(value)], self.shown[-1] = name, f"{name} = {self.shown[-1]}"

    def raised(self, kind: str) -> None:
        self.errors[len(self.shown) - 1] = kind

    def imports(self) -> list[str]:
        """Those that the lines need, and do not make themselves."""
        text = "\n".join(line[:2000] for line in self.shown if not line.startswith("python "))
        words = _words(text) | (self._for_eval if "eval(" in text else set())
        found: dict[str, list[str]] = {}
        for name, line in self._imports.items():
            if name in words and not re.search(rf"import .*\b{name}\b", text):
                module, _, what = line.rpartition("import ")
                found.setdefault(module, []).append(what)
        if "asyncio.run(" in text:
            found.setdefault("", []).append("asyncio")
        return [f"{module}import {', '.join(names)}" for module, names in found.items()]

    def with_call(self, failure: Failure) -> Failure:
        lines = "\n".join(self.shown).split("\n") if self.shown else []
        if len(lines) > _MOST_SHOWN:
            lines[10 : 10 - _MOST_SHOWN] = [f"# ... and {len(lines) - _MOST_SHOWN} more lines"]
        if any(found[1] for line in lines for found in self._place.finditer(line)):
            lines.insert(0, "# The test works in a folder of its own, with files that it makes.")
        call = tuple(shorten(tidy(self.placeless(s)), 1000) for s in (*self.imports(), *lines))
        output = "\n".join(tidy(self.placeless(self.output[:400])).rstrip().split("\n")[:8])
        return replace(failure, reason=self.placeless(failure.reason), call=call, output=output)

    def placeless(self, text: str) -> str:
        """With paths as they are inside the tests' folder, or inside a test's temporary one."""
        return self._place.sub(lambda found: "" if found[0][-1] in "/\\" else ".", text)

    @property
    def is_repeatable(self) -> bool:
        return self.can_repeat and all(len(line) <= _MOST_CHARACTERS for line in self.shown)

    def _text(self, value: Any) -> str:
        if is_stand_in(value):
            text = self.name(value)
        elif type(value) in (list, tuple, set, dict) and len(value) > _MOST_CHARACTERS:
            text = f"<a {type(value).__name__} of {len(value):,} items>"
        elif type(value).__name__ in ("DataFrame", "Series"):  # their repr is not source
            text = f"<a {type(value).__name__} of {len(value):,} rows>"
        elif callable(value) and hasattr(value, "__name__"):
            text = str(value.__name__)
        else:
            self.is_writing = True
            try:
                with _all_digits():
                    text = shorten(repr(value), _MOST_CHARACTERS + 1)
                text = re.sub(r"\b(Posix|Windows)Path\((?=['\"])", "Path(", text)
                self._imports |= {n: _FOR_REPRS[n] for n in _words(text) & _FOR_REPRS.keys()}
            except (RecursionError, ValueError):
                text = f"<a {type(value).__name__}>"
            finally:
                self.is_writing = False
        return text


def _unnamed(value: Any) -> str:
    return str(value.__name__) if isinstance(value, Mirror) else f"<{type(value).__name__} object>"


def _is_in_place(operation: str) -> bool:
    """Such as `+=`, which is a statement, and so cannot be given a name."""
    return operation.startswith("i") and operation[1:] in ARITHMETIC


def _all_digits() -> contextlib.AbstractContextManager[Any]:
    numpy = sys.modules.get("numpy")
    return numpy.printoptions(precision=17, linewidth=10**6) if numpy else contextlib.nullcontext()


def _is_function(value: Any) -> bool:
    return type(value).__name__ in ("function", "method", "builtin_function_or_method")


def _words(source: str) -> set[str]:
    """The names in source. An f-string may hold some, so its text counts too."""
    is_formatted = re.search(r"""\bf['"]""", source)
    return set(re.findall(r"(?<![\w.])\w+", source if is_formatted else _TEXT.sub("", source)))
