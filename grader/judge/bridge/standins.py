"""What a test gets in place of the student's modules, classes, objects and exceptions.

A stand-in never equals a plain value because the student's code says so. Only the plain data that
it stands for, if any, is compared, and that is done in the judge.
"""

import abc
import sys
import types
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Protocol, cast

from grader.judge.bridge import by_value
from grader.judge.bridge.frames import asking_library
from grader.sandbox.inside.operations import COMPARISONS, PROTOCOLS, forwarding_methods
from grader.sandbox.inside.remotes import signature_from
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

_FIXED_BASES = (int, float, str, tuple, frozenset)
PLAIN_BASES: tuple[type, ...] = (*_FIXED_BASES, list, dict, set)
# These are given a test's values by their nature, and none of those is the expected answer.
_TAKING_INPUTS = ("call", "getattr", "setattr", "delattr", "format", "exit")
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

    tests: str  # their folder

    def ask(self, operation: str, *operands: Any, quietly: bool = False) -> Any: ...

    def may_hand_over(self, operation: str, *other_names: Any) -> bool: ...

    def note_unsafe(self, why: str) -> None: ...


def link_of(value: Any) -> Link:
    owner = value if isinstance(value, Mirror) else type(value)
    link: Link = type.__getattribute__(owner, "_link")
    return link


def is_stand_in(value: Any) -> bool:
    return issubclass(type(value), StandIn | Mirror | StudentError | StudentModule)


def _ask(operation: str, *operands: Any) -> Any:
    theirs = [value for value in operands if is_stand_in(value)]
    link = link_of(theirs[0])
    is_a_position = operation == "getitem" and type(operands[1]) in (int, slice)
    if len(operands) == 1 or operation in _TAKING_INPUTS or is_a_position:
        return link.ask(operation, *operands)
    if len(theirs) == len(operands):
        is_allowed = link.may_hand_over(operation, (*(type(v).__name__ for v in theirs), operation))
    elif operation in ("eq", "ne") or _is_asked_by_an_assertion(operation):
        if any(_plain_of(value) is by_value.NO_DATA for value in theirs):
            link.note_unsafe("It compares an object of the solution's with a plain value.")
            return NotImplemented
        is_allowed = False
    elif operation in COMPARISONS and _plain_of(theirs[0]) is not by_value.NO_DATA:
        is_allowed = False
    else:
        is_allowed = link.may_hand_over(operation)
    if is_allowed:
        return link.ask(operation, *operands)
    return by_value.operate(operation, operands, _plain_of)


def _plain_of(value: Any) -> Any:
    if not is_stand_in(value):
        return value
    plain = link_of(value).ask("plain", value, quietly=True)
    return plain if type(plain) in PLAIN_BASES else by_value.NO_DATA


def _is_asked_by_an_assertion(operation: str) -> bool:
    """Such as `assertAlmostEqual`, which would hand the expected value to the student's `-`."""
    return operation in (*COMPARISONS, "sub") and asking_library() in _COMPARING_LIBRARIES


def _attribute(value: Any, name: str) -> Any:
    if name == "__signature__":
        return signature_from(*_ask("signature", value))
    is_special = name.startswith("__") and name.endswith("__")
    is_pytests = name.startswith(("_pytest", "pytestmark", "_fixture", "_is_coroutine"))
    if is_pytests or (
        is_special and name.startswith(("__array", "__test", "__unittest", "__bases"))
    ):
        raise AttributeError(name)
    if by_value.is_method_of_plain_data(name):  # as in `greet("Al").startswith("Hello")`
        if not link_of(value).may_hand_over("getattr", (type(value).__name__, name)):
            return by_value.method(value, name, _plain_of, lambda: _ask("getattr", value, name))
    elif name in _OPERATORS and not isinstance(value, Mirror):
        _ask("getattr", value, name)
        return types.MethodType(_METHODS[name], value)  # `answer.__eq__(3)` is `answer == 3`
    return _ask("getattr", value, name)


class StandIn:
    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return type.__getattribute__(type(self), "_disguise") or type(self)
        return _attribute(self, name)

    def __dir__(self) -> list[str]:
        return list(_ask("dir", self))


_METHODS = forwarding_methods(_ask)
_OPERATORS = {name for name in _METHODS if name.strip("_") not in (*_TAKING_INPUTS, "enter")}
for _name, _method in _METHODS.items():
    if _name not in PROTOCOLS:
        setattr(StandIn, _name, _method)


async def awaited(awaitable: Any) -> Any:
    return _ask("await", awaitable)


class StudentError:
    """Mixed into the mirror of an exception class of the student's."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _attribute(self, name)

    def __str__(self) -> str:
        return str(vars(self)["_text"])


class Mirror(type):
    """The class of the stand-in for a student's class."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        """Only a test's `class` statement comes here."""
        from grader.judge.bridge.subclasses import subclass

        return subclass(link_of(next(filter(is_stand_in, bases))).ask, name, bases, body)

    def __call__(cls, /, *values: Any, **named: Any) -> Any:
        return _ask("call", cls, values, (*named.items(),))

    def __getattribute__(cls, name: str) -> Any:
        if name == "__dict__" and sys._getframe(1).f_code.co_filename.startswith(
            link_of(cls).tests
        ):
            return dict(link_of(cls).ask("variables", cls, quietly=True))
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

    def __eq__(cls, other: object) -> bool:
        """A test may ask `type(answer) == Table`, of a library's class."""
        return cls is other or (
            other is not None and type.__getattribute__(cls, "_disguise") is other
        )

    __hash__ = type.__hash__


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
            return own.get("__grader_names__", lambda: own)()
        if (name in own and name != "__doc__") or (name[:2] == "__" and name not in _FORWARDED):
            return types.ModuleType.__getattribute__(self, name)
        return own["__grader_lookup__"](name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or type(value) is type(self):
            types.ModuleType.__setattr__(self, name, value)
        elif not hasattr(self, "__grader_names__"):  # its file has not been run yet
            vars(self).setdefault("__grader_set__", {})[name] = value
        else:
            _ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        _ask("delattr", self, name)

    def __dir__(self) -> list[str]:
        return list(_ask("dir", self))


class Shape(NamedTuple):
    """All that a mirror has of its class, but for the bases."""

    module: str
    name: str
    hashes_by_identity: bool
    protocols: Collection[str]
    disguise: type | None  # what `isinstance` takes its objects for


def mirror(link: Link, shape: Shape, bases: list[type], given: Collection[str]) -> type:
    """A class that stands for one of the student's, or for another that the judge lacks."""
    errors = [base for base in bases if issubclass(base, BaseException)]
    root = StudentError if errors else StandIn
    fields: dict[str, Any] = {"__module__": shape.module, "__qualname__": shape.name}
    fields |= {"_link": link, "_is_mirror": False, "_disguise": shape.disguise}
    is_by_identity = shape.hashes_by_identity or errors
    fields["__hash__"] = object.__hash__ if is_by_identity else _METHODS["__hash__"]
    if not errors:
        fields |= {name: _METHODS[name] for name in PROTOCOLS if name in shape.protocols}
    kept: list[type] = [
        base for base in bases if isinstance(base, Mirror) and issubclass(base, root)
    ]
    real = [base for base in bases if not isinstance(base, Mirror)]
    others = [base for base in errors if base not in kept]
    others = others if errors else [base for base in real if base in PLAIN_BASES][:1]
    from_given = [base for base in real if base.__module__ in given and type(base) is type]
    for chosen in (
        (*(kept or [root]), *dict.fromkeys([*from_given, *others])),
        (*kept, root, *others),
        (root, *others[:1]),
        (root, Exception) if errors else (root,),
    ):
        try:
            made: Any = type.__new__(Mirror, shape.name.rpartition(".")[2], chosen, fields)
        except TypeError:  # these bases do not go together here
            continue
        for base in real:
            if isinstance(base, abc.ABCMeta):
                base.register(made)
        type.__setattr__(made, "_is_mirror", True)
        return cast(type, made)
    raise ValueError("no class can have these bases")


def instance(kind: type, plain: Any) -> Any:
    """A stand-in for an object. That of a subclass of `tuple`, say, is a real tuple too."""
    if not issubclass(kind, StandIn):
        raise ValueError("an object of this class is never lent")
    base: Any = next((b for b in PLAIN_BASES if issubclass(kind, b)), object)
    if base is object:
        return object.__new__(kind)
    if base in _FIXED_BASES:
        return base.__new__(kind, plain)
    made = base.__new__(kind)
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
