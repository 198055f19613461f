"""A test's subclass of a student's class. It is made in the sandbox, and its methods call back."""

import sys
import types
import unittest
from collections.abc import Callable
from typing import Any

from grader.sandbox.inside.crossing import CannotCross

_EACH_SIDES_OWN = ("__classcell__", "__classdictcell__", "__annotate_func__", "__annotations__")


def subclass(
    ask: Callable[..., Any], name: str, bases: tuple[type, ...], body: dict[str, Any]
) -> Any:
    if any(type(base) is type and issubclass(base, unittest.TestCase) for base in bases):
        raise CannotCross("It makes a class of tests from a class of the solution's.")
    fields = [(key, *_parts(value)) for key, value in body.items() if key not in _EACH_SIDES_OWN]
    made = ask("subclass", name, bases, tuple(fields), quietly=True)
    if cell := body.get("__classcell__"):  # a method uses `super()`
        cell.cell_contents = made
        for value in (value for _, _, values in fields for value in values):
            if type(value) is types.FunctionType:
                value.__globals__["super"] = _super_over(ask, type(made))
    return made


def _parts(value: Any) -> tuple[Any, tuple[Any, ...]]:
    """What is to be wrapped round the parts on the other side, and the parts."""
    if type(value) in (classmethod, staticmethod):
        return type(value), (value.__func__,)
    if type(value) is property:
        return property, (value.fget, value.fset, value.fdel)
    return None, (value,)


def _super_over(ask: Callable[..., Any], mirror: type) -> Callable[..., Any]:
    def find(*given: Any) -> Any:
        if not given:
            caller = sys._getframe(1)
            given = caller.f_locals["__class__"], caller.f_locals[caller.f_code.co_varnames[0]]
        return ask("super", *given, quietly=True) if type(given[0]) is mirror else super(*given)

    return find
