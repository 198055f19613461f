"""Doing in the judge what a student's object must not be asked to do, on the data that it holds."""

import collections
import datetime
import decimal
import fractions
import pathlib
import sys
from collections.abc import Callable, Sized
from functools import cache
from typing import Any, cast

from grader.sandbox.inside.operations import OPERATIONS

_PLAIN = (list, tuple, dict, set, str, bytes, int, float, collections.Counter, collections.deque)
_VALUES = (datetime.datetime, decimal.Decimal, fractions.Fraction, pathlib.PurePath)
_TABLES = (("numpy", "ndarray"), ("pandas", "DataFrame"), ("pandas", "Series"))

PlainOf = Callable[[Any], Any]  # gives `NO_DATA` for an object that stands for none
NO_DATA = object()


def is_method_of_plain_data(name: str) -> bool:
    tables = (getattr(sys.modules.get(module), kind, None) for module, kind in _TABLES)
    return any(name in _methods(kind) for kind in (*_PLAIN, *_VALUES, *filter(None, tables)))


@cache
def _methods(kind: type) -> frozenset[str]:
    return frozenset(n for n in dir(kind) if n[0] != "_" and callable(getattr(kind, n, None)))


def operate(operation: str, operands: tuple[Any, ...], plain_of: PlainOf) -> Any:
    plain = [*map(plain_of, operands)]
    if not any(value is NO_DATA for value in plain):
        return OPERATIONS[operation][0](*plain)
    if operation == "contains" and plain[0] is NO_DATA:
        return any(item is operands[1] or item == operands[1] for item in operands[0])
    if operation in ("eq", "ne"):
        return NotImplemented
    raise _needs_data(next(o for o, v in zip(operands, plain, strict=True) if v is NO_DATA))


def method(value: Any, name: str, plain_of: PlainOf, theirs: Callable[[], Any]) -> Any:
    """That of the plain data. Failing that the object's own, which then takes no arguments."""
    if (plain := plain_of(value)) is not NO_DATA and hasattr(plain, name):
        return getattr(plain, name)
    if not callable(own := theirs()):
        return own
    if name in ("count", "index") and isinstance(value, Sized):  # of an `array.array`, say
        return getattr(list(cast(Any, value)), name)

    def without_arguments(*values: Any, **named: Any) -> Any:
        if values or named:
            raise _needs_data(value)
        return own()

    return without_arguments


def _needs_data(value: Any) -> TypeError:
    return TypeError(
        f"it needs plain data here, such as a number, a text or a list, and got an object of the "
        f"class {type(value).__name__}"
    )
