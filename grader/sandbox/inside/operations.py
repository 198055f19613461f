"""What can be done to an object on the other side of the channel, by name."""

import math
import operator
from collections.abc import Callable
from typing import Any

from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_SYMBOLS |= {"pow": "**", "matmul": "@", "and": "&", "or": "|", "xor": "^"}
_SYMBOLS |= {"lshift": "<<", "rshift": ">>"}
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_FUNCTIONS = len, iter, next, str, repr, bool, int, float, complex, bytes, hash, abs, round, format

# Each operation's function, and how it is written in Python.
OPERATIONS: dict[str, tuple[Callable[..., Any], str]] = {
    **{function.__name__: (function, function.__name__ + "({*})") for function in _FUNCTIONS},
    **{n: (getattr(operator, f"__{n}__"), f"{{0}} {s} {{1}}") for n, s in _SYMBOLS.items()},
    **{f"i{n}": (getattr(operator, f"__i{n}__"), f"{{0}} {s}= {{1}}") for n, s in _SYMBOLS.items()},
    **{n: (getattr(operator, n), f"{{0}} {s} {{1}}") for n, s in COMPARISONS.items()},
    "neg": (operator.neg, "-{0}"),
    "pos": (operator.pos, "+{0}"),
    "invert": (operator.invert, "~{0}"),
    "index": (operator.index, "{0}.__index__()"),
    "floor": (math.floor, "{0}.__floor__()"),
    "ceil": (math.ceil, "{0}.__ceil__()"),
    "divmod": (divmod, "divmod({*})"),
    "reversed": (reversed, "reversed({0})"),
    "contains": (operator.contains, "{1} in {0}"),
    "getitem": (operator.getitem, "{0}[{1}]"),
    "setitem": (operator.setitem, "{0}[{1}] = {2}"),
    "delitem": (operator.delitem, "del {0}[{1}]"),
    "enter": (lambda value: _special(value, "__enter__")(value), "{0}.__enter__()"),
    "exit": (
        lambda value, kind, error: _special(value, "__exit__")(value, kind, error, None),
        "{0}.__exit__({1}, {2}, None)",
    ),
}
ARITHMETIC = (*_SYMBOLS, "divmod")
# A stand-in has these only if the real object has, since `callable` and `isinstance` go by them.
_OPTIONAL = "call iter next len contains getitem reversed enter exit index float complex bytes"
PROTOCOLS = tuple(f"__{name}__" for name in _OPTIONAL.split())

Ask = Callable[..., Any]


def protocols_of(kind: type) -> list[str]:
    return [name for name in PROTOCOLS if any(name in vars(base) for base in kind.__mro__)]


def _special(value: Any, name: str) -> Any:
    if not hasattr(type(value), name):
        raise TypeError(f"{type(value).__name__!r} object cannot be used in a `with` statement")
    return getattr(type(value), name)


def forwarding_methods(ask: Ask) -> dict[str, Callable[..., Any]]:
    """The special methods of a stand-in. Each calls `ask(operation, *operands)`."""

    def forward(name: str) -> Callable[..., Any]:
        return lambda *operands: ask(name, *operands)

    def reflect(name: str) -> Callable[..., Any]:
        return lambda self, other: ask(name, other, self)

    def leave(self: Any, kind: Any, error: Any, traceback: Any) -> Any:
        return ask("exit", self, kind, error)

    def call(self: Any, /, *values: Any, **named: Any) -> Any:
        return ask("call", self, values, (*named.items(),))

    return {
        **{f"__{name}__": forward(name) for name in (*OPERATIONS, "setattr", "delattr")},
        **{f"__r{name}__": reflect(name) for name in ARITHMETIC},
        "__exit__": leave,
        "__call__": call,
    }
