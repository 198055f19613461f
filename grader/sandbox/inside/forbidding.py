"""Stopping the student's code when it uses something that the exercise rules out.

The functions themselves are replaced, so no spelling or alias gets round it. Libraries and the
given code can still use them.
"""

import builtins
import contextlib
import gc
import importlib
import sys
from collections.abc import Callable, Collection
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType
from typing import Any

_TYPES = (list, str, dict, set, frozenset, tuple, bytes, int, float)
_HEAP_TYPE = 1 << 9


class Forbidden(BaseException):
    """Not an `Exception`. If it is swallowed all the same, `Rules.broken` still tells."""


class Rules:
    def __init__(self, folder: str, given: Collection[str]) -> None:
        self.broken: Forbidden | None = None
        self.hidden_classes: dict[str, Any] = {}  # for the globals of the student's modules
        self._folder, self._given = folder, {f"{folder}{name}" for name in given}

    def forbid(self, name: str, imported: Collection[str]) -> None:
        """`name` is a built-in, a method, a module, or a name in one of the `imported` modules."""
        prefix, _, last = name.rpartition(".")
        for kind in _TYPES:
            if prefix in ("", kind.__name__) and isinstance(
                vars(kind).get(last), MethodDescriptorType
            ):
                self._forbid_method(kind, last)
        if not prefix and isinstance(found := vars(builtins).get(name), type):
            self.hidden_classes[name] = _Class(found, self._guard(name, found))
        for module in filter(None, map(_library, [prefix] if prefix else ["builtins", *imported])):
            if last in vars(module) and not (module is builtins and last in self.hidden_classes):
                self._forbid_member(module, last, name)
        if module := _library(name):
            for member in getattr(module, "__all__", None) or [*vars(module)]:
                if not member.startswith("_") and member in vars(module):
                    self._forbid_member(module, member, name)

    def _forbid_member(self, module: Any, member: str, name: str) -> None:
        value = vars(module)[member]
        if isinstance(value, type) and not issubclass(value, BaseException):
            if value.__flags__ & _HEAP_TYPE and type(vars(value).get("__init__")) is FunctionType:
                setattr(value, "__init__", self._guard(name, vars(value)["__init__"]))  # noqa: B010
            else:
                setattr(module, member, _Class(value, self._guard(name, value)))
        elif callable(value) and not isinstance(value, type):
            guard = self._guard(name, value)
            # A built-in function that a class holds does not become a method.
            is_built_in = isinstance(value, BuiltinFunctionType)
            setattr(module, member, staticmethod(guard) if is_built_in else guard)

    def _forbid_method(self, kind: type, name: str) -> None:
        """Python has no way to change a built-in type, so its own dictionary is edited."""
        gc.get_referents(vars(kind))[0][name] = self._guard(name, vars(kind)[name])
        if sys.platform == "wasi":  # which has no ctypes
            vars(sys)["_clear_internal_caches"]()
            return
        import ctypes

        ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))

    def _guard(self, name: str, real: Callable[..., Any]) -> Callable[..., Any]:
        size, folder, given = len(self._folder), self._folder, self._given

        def guard(*values: Any, **named: Any) -> Any:
            caller: Any = sys._getframe(1)
            while caller.f_back and caller.f_code.co_filename in ("<string>", __file__):
                caller = caller.f_back
            file = caller.f_code.co_filename
            if file[:size] == folder and file not in given:
                self.broken = Forbidden(name)
                raise self.broken
            return real(*values, **named)

        return guard


class _Class:
    """Stands for a class. It can be used in `isinstance`, and in annotations, but not called."""

    def __init__(self, real: Any, guard: Callable[..., Any]) -> None:
        self._real, self._guard = real, guard

    def __call__(self, *values: Any, **named: Any) -> Any:
        return self._guard(*values, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, self._real)

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (self._real,)

    def __getitem__(self, item: Any) -> Any:
        return self._real[item]

    def __or__(self, other: Any) -> Any:
        return self._real | other

    __ror__ = __or__

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._real

    def __hash__(self) -> int:
        return hash(self._real)


def _library(name: str) -> Any:
    """The module of that name, unless it is one of the student's."""
    with contextlib.suppress(Exception):
        if name not in ("this", "antigravity"):
            return importlib.import_module(name)
    return None
