"""What a test asked of the student's code, as lines that a student can paste into Python."""

import contextlib
import re
import sys
from typing import Any

from grader.base.text import shorten
from grader.judge.api.recording import Call, Expectation, Raises, Recording
from grader.judge.ordinary.standins import Mirror, is_stand_in
from grader.sandbox.inside import wire
from grader.sandbox.inside.operations import ARITHMETIC, OPERATIONS

_MOST_CALLS = 150  # of one test; then only its last one is kept
_MOST_CHARACTERS = 5000  # of a call, or an answer, that the search for the line is to use
_TEXT = re.compile(r"'[^'\n]*'")
_FOR_REPRS = {  # the names that reprs of plain values use
    "array": "from numpy import array",
    "np": "import numpy as np",
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "datetime": "import datetime",
    "inf": "from math import inf",
    "nan": "from math import nan",
}


class Lines:
    def __init__(self) -> None:
        self.is_writing = False  # while it is, a stand-in's repr is its name
        self._names: dict[int, str] = {}  # by id()
        self._imports = dict(_FOR_REPRS)  # by name: the line that brings it
        self.start_test()

    def start_test(self) -> None:
        self.shown: list[str] = []
        self._answers: list[Any] = []
        self._used: set[str] = set()
        self.is_closed = False  # once the test has failed
        self.can_repeat = True  # whether those lines alone do what the test did

    def name(self, value: Any) -> str:
        return self._names.get(id(value), f"<{type(value).__name__} object>")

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
        self._answers.append(None)

    def answered(self, operation: str, value: Any, size: int) -> None:
        """Give a name to an object that came back, or keep a plain answer for the search."""
        if not is_stand_in(value):
            if size < _MOST_CHARACTERS and operation != "setattr":
                with contextlib.suppress(wire.NotPlain, RecursionError):
                    self._answers[-1] = Expectation(wire.decode(wire.encode(value)), _is_close)
        elif operation == "getattr" and (isinstance(value, Mirror) or _is_function(value)):
            self._names[id(value)] = self.shown.pop()
            self._answers.pop()
        elif self._names.get(id(value)) not in self._used and not _is_in_place(operation):
            stem = re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", type(value).__name__[:40]).lower()
            name = next(f"{stem}{n}" for n in range(1, 10**9) if f"{stem}{n}" not in self._used)
            if len(self._used) < _MOST_CALLS:
                self._used.add(name)
            self._names[id(value)], self.shown[-1] = name, f"{name} = {self.shown[-1]}"

    def raised(self, kind: str) -> None:
        self._answers[-1] = Expectation(Raises(kind), None)

    def with_imports(self) -> list[str]:
        code = (line[:2000] for line in self.shown if not line.startswith(("python ", "import ")))
        words = set(re.findall(r"(?<![\w.])\w+", _TEXT.sub("", "\n".join(code))))
        imports = [line for name, line in self._imports.items() if name in words]
        return [*imports, *["import asyncio"] * ("asyncio" in words), *self.shown]

    def recording(self) -> Recording:
        """The calls, with their answers as what is expected. Empty if they cannot be repeated."""
        lines = self.with_imports()
        if not self.can_repeat or any(len(line) > _MOST_CHARACTERS for line in lines):
            return Recording()
        start = len(lines) - len(self.shown)
        answers = {start + n: answer for n, answer in enumerate(self._answers) if answer}
        return Recording([*map(Call, lines)], answers)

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
            except (RecursionError, ValueError):
                text = f"<a {type(value).__name__}>"
            finally:
                self.is_writing = False
        return text


def _is_in_place(operation: str) -> bool:
    """Such as `+=`, which is a statement, and so cannot be given a name."""
    return operation.startswith("i") and operation[1:] in ARITHMETIC


def _all_digits() -> contextlib.AbstractContextManager[Any]:
    numpy = sys.modules.get("numpy")
    return numpy.printoptions(precision=17, linewidth=10**6) if numpy else contextlib.nullcontext()


def _is_function(value: Any) -> bool:
    return type(value).__name__ in ("function", "method", "builtin_function_or_method")


def _is_close(expected: Any, answer: Any) -> bool:
    if getattr(getattr(expected, "dtype", None), "kind", "") == "f":
        is_alike = getattr(answer, "shape", None) == expected.shape
        return is_alike and bool(sys.modules["numpy"].allclose(expected, answer))
    return type(expected) is float and bool(abs(expected - answer) <= 1e-9 * abs(expected))
