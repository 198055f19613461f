"""What the student's code may do with an object that a test has passed to it.

Everything here is an allow-list. No frame, module, global or private attribute is ever reached.
"""

import argparse
import builtins
import collections
import contextlib
import dis
import functools
import io
import random
import re
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import TestCase, mock

from grader.sandbox.inside.crossing import CannotCross
from grader.sandbox.inside.operations import OPERATIONS
from grader.sandbox.inside.remotes import signature_parts

_FUNCTIONS = (types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial)
_FUNCTIONS += (types.MethodWrapperType,)  # type: ignore[assignment]
_OPEN = (io.IOBase, random.Random, types.SimpleNamespace, re.Pattern, re.Match, argparse.Namespace)
_PLAIN = (list, dict, set, frozenset, tuple, str, int, float, collections.deque)
_VIEWS: tuple[type, ...] = (
    type({}.keys()),
    type({}.values()),
    type({}.items()),
    types.MappingProxyType,
)
# Through these, student code could read what a mock expects, or forge that it was called.
_MOCK_CONTROLS = {*dir(mock.Mock()), *dir(mock.AsyncMock()), "side_effect", "return_value"}
_PURE_BUILTINS = ("abs", "len", "str", "int", "float", "min", "max", "sum", "round", "ord")
_FACTS = ("__name__", "__qualname__", "__doc__")
_PROTOCOL = ("__enter__", "__exit__", "__iter__", "__next__", "__len__", "__call__", "__init__")


class Lender:
    def __init__(self, tests: Path) -> None:
        self._tests = str(tests)

    def require_lendable(self, value: Any) -> None:
        is_simple = type(value) is object or type(value) in _VIEWS or _is_mock(value)
        is_simple |= type(value).__module__ == "datascience.predicates"  # such as `are.above(3)`
        kind = value if isinstance(value, type) else type(value)
        is_ours = self._is_from_tests(kind) and not issubclass(kind, TestCase)
        if not (
            is_simple
            or is_ours
            or _draws_numbers(value)
            or isinstance(value, (*_FUNCTIONS, *_OPEN, *_PLAIN, Iterator))
        ):
            raise CannotCross(f"It passes a {kind.__name__} to the solution.")

    def do(self, operation: str, target: Any, *others: Any) -> Any:
        if operation == "call":
            return target(*others[0], **dict(others[1]))
        if operation in ("getattr", "setattr", "delattr"):
            name = others[0]
            if type(name) is not str or not self._allows(target, name, operation != "getattr"):
                raise AttributeError(f"the test's {type(target).__name__} does not show {name!r}")
            return getattr(builtins, operation)(target, *others)
        if operation in ("repr", "str", "format") and isinstance(target, _FUNCTIONS):
            return "<a function of the test's>"  # a `partial` would show its arguments
        if operation == "signature":  # a default value may be what the test expects
            return tuple(
                (name, kind, (None,) * len(default), ())
                for name, kind, default, _ in signature_parts(target)[0]
            ), ()
        if operation == "exit" and isinstance(others[1], BaseException):
            return type(target).__exit__(target, *others, others[1].__traceback__)
        return OPERATIONS[operation][0](target, *others)

    def _allows(self, target: Any, name: str, to_change: bool) -> bool:
        if name.startswith("_") and (to_change or name not in (*_FACTS, *_PROTOCOL)):
            return name in ("_value_", "_name_", "_fields") and not to_change
        if _is_mock(target):
            return name not in _MOCK_CONTROLS and name != "__init__"
        if isinstance(target, _FUNCTIONS):
            return name in _FACTS
        if isinstance(target, types.GeneratorType):
            return name in ("send", "close", "__iter__", "__next__")
        kind = target if isinstance(target, type) else type(target)
        owner = next((base for base in kind.__mro__ if name in vars(base)), kind)
        if isinstance(target, type):
            return not to_change and (
                name in _FACTS or self._is_from_tests(owner) and name != "mro"
            )
        if self._is_from_tests(owner) or _draws_numbers(target):
            return True
        is_open = (
            isinstance(target, _OPEN) or owner in (*_PLAIN, *_VIEWS) or owner.__module__ == "enum"
        )
        is_harmless = name not in ("__init__", "format", "format_map", "raw", "detach")
        return is_open and is_harmless and (not to_change or type(target) is types.SimpleNamespace)

    def _is_from_tests(self, kind: type) -> bool:
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        return isinstance(file, str) and file.startswith(self._tests)


@dataclass(frozen=True)
class RealFunction:
    """A library's function that a mock passes its calls on to, as with `wraps=open`.

    The mock notes the call in the judge. The function must then run in the sandbox.
    """

    mock: Any
    field: str
    function: Any

    @contextlib.contextmanager
    def left_out(self) -> Iterator[None]:
        """Meanwhile the mock answers with this very object."""
        vars(self.mock)[self.field] = lambda *values, **named: self
        try:
            yield
        finally:
            vars(self.mock)[self.field] = self.function


def real_function_behind(value: Any, is_shared: Callable[[Any], object]) -> RealFunction | None:
    for field in ("_mock_side_effect", "_mock_wraps") if _is_mock(value) else ():
        function = vars(value).get(field)
        is_error = isinstance(function, type) and issubclass(function, BaseException)
        if callable(function) and not is_error and is_shared(function):
            return RealFunction(value, field, function)
    return None


def is_pure(value: Any) -> bool:
    """Whether it is a function that can reach nothing but its arguments, like `lambda x: -x`."""
    if type(value) is not types.FunctionType or value.__closure__:
        return False
    if value.__defaults__ or value.__kwdefaults__:
        return False
    code = value.__code__
    if any(isinstance(constant, types.CodeType) for constant in code.co_consts):
        return False
    return all(
        step.argval in _PURE_BUILTINS and step.argval not in value.__globals__
        for step in dis.get_instructions(code)
        if "GLOBAL" in step.opname or "NAME" in step.opname
    )


def _draws_numbers(value: Any) -> bool:
    kind = type(value)
    return kind.__module__.startswith("numpy.random") and kind.__name__ in (
        "Generator",
        "RandomState",
    )


def _is_mock(value: Any) -> bool:
    return issubclass(type(value), mock.NonCallableMock)
