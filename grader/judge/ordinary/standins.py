"""What a test gets in place of the student's modules, classes, objects and exceptions.

A stand-in never equals a plain value because the student's code says so. Only the built-in value
that it holds, if it has one, is compared, and that is done here.
"""

import builtins
import inspect
import operator
import sys
import types
import unittest
from collections.abc import Callable
from typing import Any, Protocol

from grader.sandbox.inside.crossing import CannotCross
from grader.sandbox.inside.operations import COMPARISONS, forwarding_methods

_FIXED_BASES = (int, float, str, tuple, frozenset)
_PLAIN_BASES: tuple[type, ...] = (*_FIXED_BASES, list, dict, set)
_DATA_CLASSES = (*_PLAIN_BASES, object, bool, bytes, bytearray, complex, range)
# `inspect` tells these kinds apart by `isinstance`.
_DISGUISES = {
    "function": types.FunctionType,
    "generator": types.GeneratorType,
    "method": types.MethodType,
    "property": property,
}
_FORWARDED = frozenset(
    [
        "__name__",
        "__qualname__",
        "__doc__",
        "__dict__",
        "__annotations__",
        "__code__",
        "__defaults__",
        "__kwdefaults__",
        "__func__",
        "__self__",
        "__wrapped__",
        "__slots__",
        "__members__",
        "__dataclass_fields__",
        "__all__",
        "__version__",
        "__author__",
        "__abstractmethods__",
        "__match_args__",
    ]
)
_COMPARING_LIBRARIES = ("unittest", "_pytest", "numpy", "pandas", "math")


class Link(Protocol):
    """The judge's end of the bridge, as far as a stand-in needs it."""

    def ask(self, operation: str, *operands: Any) -> Any: ...

    def note_unsafe(self, why: str) -> None: ...


def link_of(value: Any) -> Link:
    owner = value if isinstance(value, Mirror) else type(value)
    link: Link = type.__getattribute__(owner, "_link")
    return link


def is_stand_in(value: Any) -> bool:
    return issubclass(type(value), StandIn | Mirror | StudentError | StudentModule)


def _ask(operation: str, *operands: Any) -> Any:
    link = link_of(next(filter(is_stand_in, operands)))
    if operation in COMPARISONS and not is_stand_in(operands[1]):
        if (plain := link.ask("plain", operands[0])) is not None and not is_stand_in(plain):
            return getattr(operator, operation)(plain, operands[1])
        if operation in ("eq", "ne") or _is_asked_by_an_assertion():
            link.note_unsafe("It compares an object of the solution's with a plain value.")
            return NotImplemented
    elif operation == "sub" and not all(map(is_stand_in, operands)) and _is_asked_by_an_assertion():
        link.note_unsafe("It compares an object of the solution's with a plain value.")
        return NotImplemented
    return link.ask(operation, *operands)


def _is_asked_by_an_assertion() -> bool:
    """Such as `assertAlmostEqual`, which would hand the expected value to the student's `-`."""
    return str(sys._getframe(3).f_globals.get("__name__")).startswith(_COMPARING_LIBRARIES)


def _attribute(value: Any, name: str) -> Any:
    if name == "__signature__":
        return _signature(value)
    is_special = name.startswith("__") and name.endswith("__")
    is_pytests = name.startswith(("_pytest", "pytestmark", "_fixture", "_is_coroutine"))
    if is_pytests or (
        is_special and name.startswith(("__array", "__test", "__unittest", "__bases"))
    ):
        raise AttributeError(name)
    return _ask("getattr", value, name)


def _signature(function: Any) -> inspect.Signature:
    parameters = [
        inspect.Parameter(name, kind, default=default[0] if default else inspect.Parameter.empty)
        for name, kind, *default in _ask("parameters", function)
    ]
    return inspect.Signature(parameters)


class StandIn:
    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return type.__getattribute__(type(self), "_disguise") or type(self)
        if name.strip("_") in COMPARISONS and name in _METHODS:
            return object.__getattribute__(self, name)
        return _attribute(self, name)

    def __dir__(self) -> list[str]:
        return list(_ask("dir", self))


_METHODS = forwarding_methods(_ask)
for _name, _method in _METHODS.items():
    setattr(StandIn, _name, _method)


async def awaited(awaitable: Any) -> Any:
    return _ask("await", awaitable)


class StudentError:
    """Mixed into the mirror of an exception class of the student's."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _ask("getattr", self, name)

    def __str__(self) -> str:
        return str(vars(self)["_text"])


class Mirror(type):
    """The class of the stand-in for a student's class."""

    def __call__(cls, /, *values: Any, **named: Any) -> Any:
        if "_is_mirror" not in type.__getattribute__(cls, "__dict__"):
            raise CannotCross("It makes a subclass of a class of the solution's.")
        return _ask("call", cls, values, (*named.items(),))

    def __getattribute__(cls, name: str) -> Any:
        is_own = name.startswith("__") and name.endswith("__") and name not in _CLASS_FORWARDED
        if is_own or name in ("mro", "_link") or not type.__getattribute__(cls, "_is_mirror"):
            return type.__getattribute__(cls, name)
        return _attribute(cls, name)

    def __repr__(cls) -> str:
        return link_of(cls).ask("repr", cls)  # type: ignore[no-any-return]

    def __dir__(cls) -> list[str]:
        return list(_ask("dir", cls))

    def __bool__(cls) -> bool:
        return True


_CLASS_FORWARDED = (_FORWARDED | {*_METHODS, "__init__", "__signature__"}) - {
    *("__name__", "__qualname__", "__abstractmethods__", "__call__", "__hash__", "__dict__"),
}
for _name in ("setattr", "delattr", "iter", "len", "getitem", "contains"):  # as an Enum has
    setattr(Mirror, f"__{_name}__", _METHODS[f"__{_name}__"])


class StudentModule(types.ModuleType):
    """In `sys.modules` under the name of a file that is handed in."""

    def __getattribute__(self, name: str) -> Any:
        own = types.ModuleType.__getattribute__(self, "__dict__")
        if name == "__dict__":
            return own
        if (name in own and name != "__doc__") or (name[:2] == "__" and name not in _FORWARDED):
            return types.ModuleType.__getattribute__(self, name)
        return own["__grader_lookup__"](name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or type(value) is type(self):
            vars(self)[name] = value
        else:
            _ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        _ask("delattr", self, name)

    def __dir__(self) -> list[str]:
        return list(_ask("dir", self))


def real_class(module: str, name: str) -> type | None:
    """The judge's own class of that name, if it is one of plain data or an ordinary exception."""
    found = vars(sys.modules.get(module, builtins)).get(name)
    if not isinstance(found, type) or isinstance(found, Mirror) or found.__module__ != module:
        return None
    library = module.partition(".")[0]
    if library not in (*sys.stdlib_module_names, "numpy", "pandas") or library in (
        "bdb",
        "doctest",
    ):
        return None
    is_error = issubclass(found, Exception) and not issubclass(found, unittest.SkipTest)
    is_error = (is_error and library != "unittest") or found in (SystemExit, BaseException)
    is_data = found in _DATA_CLASSES or library in ("datetime", "decimal", "fractions")
    return found if is_error or is_data else None


def mirror(link: Link, module: str, name: str, bases: list[type], by_identity: bool) -> type:
    """A class that stands for one of the student's, or for another that the judge lacks."""
    errors = [base for base in bases if issubclass(base, BaseException)]
    mirrored = [base for base in bases if isinstance(base, Mirror)]
    plain = [base for base in bases if base in _PLAIN_BASES]
    root = StudentError if errors else StandIn
    fields: dict[str, Any] = {"__module__": module, "__qualname__": name, "_link": link}
    fields |= {
        "_is_mirror": False,
        "_disguise": _DISGUISES.get(name) if module == "builtins" else None,
    }
    fields["__hash__"] = object.__hash__ if by_identity or errors else _METHODS["__hash__"]
    kept = [base for base in mirrored if issubclass(base, root)]
    others = [base for base in errors or plain[:1] if base not in kept]
    for chosen in (
        (*kept, root, *others),
        (root, *others[:1]),
        (root, *[Exception][: len(errors)]),
    ):
        try:
            made = type.__new__(Mirror, name.rpartition(".")[2], chosen, fields)
        except TypeError:  # these bases do not go together here
            continue
        type.__setattr__(made, "_is_mirror", True)
        return made
    raise ValueError("no class can have these bases")


def instance(kind: type, plain: Any) -> Any:
    """A stand-in for an object. That of a subclass of `tuple`, say, is a real tuple too."""
    if not issubclass(kind, StandIn):
        raise ValueError("an object of this class is never lent")
    base: Any = next((b for b in _PLAIN_BASES if issubclass(kind, b)), object)
    if base is object:
        return object.__new__(kind)
    made = base.__new__(kind, *[plain][: base in _FIXED_BASES])
    if base not in _FIXED_BASES:
        base.__init__(made, plain)
    return made


def error(kind: type, arguments: tuple[Any, ...], text: str) -> BaseException:
    """No `__init__` but that of Python's own exceptions is run."""
    assert issubclass(kind, BaseException)
    new: Callable[..., BaseException] = type.__getattribute__(kind, "__new__")
    is_built_in = kind.__module__ == "builtins" and not isinstance(kind, Mirror)
    try:
        made = kind(*arguments) if is_built_in else new(kind, *arguments)
    except TypeError:
        made = new(kind)
    if isinstance(kind, Mirror):
        vars(made)["_text"] = text
        BaseException.__init__(made, *arguments)
    return made
