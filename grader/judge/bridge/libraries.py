"""The classes, functions and modules of which both sides of the bridge have their own copy."""

import builtins
import sys
import types
import typing
from collections.abc import Collection
from typing import Any

from grader.judge.bridge.standins import PLAIN_BASES, Mirror, is_stand_in

_DATA_CLASSES = (*PLAIN_BASES, object, bool, bytes, bytearray, complex, range)
_DATA_MODULES = ("datetime", "decimal", "fractions", "collections.abc", "numbers")
_DATA_NAMES = {
    *(
        "Counter",
        "OrderedDict",
        "defaultdict",
        "deque",
        "ABC",
        "Any",
        "Path",
        "PosixPath",
        "WindowsPath",
    ),
    *("ndarray", "DataFrame", "Series", "float64", "float32", "int64", "int32", "bool_"),
}
# `inspect` tells these kinds apart by `isinstance`.
_KINDS = {
    "function": types.FunctionType,
    "generator": types.GeneratorType,
    "method": types.MethodType,
    "property": property,
    "code": types.CodeType,
}
_HOLDERS = ("collections", "array", "re", "io", "_io", "itertools", "queue", "logging", "argparse")


def shared_name(value: Any, modules: Collection[str]) -> tuple[str, str] | None:
    """The module and name under which the student's side finds its own copy of the value.

    `modules` are those that it can import, beyond the standard library.
    """
    if is_stand_in(value):
        return None
    if isinstance(value, types.ModuleType):
        module, name = value.__name__, ""
    elif hasattr(type(value), "__members__") and type(value).__module__ in modules:
        return type(value).__module__, f"{type(value).__qualname__}.{value.name}"
    elif callable(value) and type(value).__module__ != "unittest.mock":
        is_ufunc = type(value).__name__ == "ufunc"
        owner = getattr(value, "__objclass__", value)
        module = "numpy" if is_ufunc else str(getattr(owner, "__module__", None))
        name = str(getattr(value, "__name__" if is_ufunc else "__qualname__", "<none>"))
    else:
        return None
    library = module.partition(".")[0]
    is_shared = library in sys.stdlib_module_names or library in modules or module in modules
    return (module, name) if is_shared and (not name or _find(module, name) is value) else None


def real_class(module: str, name: str) -> type | None:
    """The judge's own class of that name, if it is one of plain data or an ordinary exception."""
    found = type(None) if (module, name) == ("builtins", "NoneType") else _class(module, name)
    library = module.partition(".")[0]
    is_known = library in sys.stdlib_module_names or library in ("numpy", "pandas")
    if not found or not is_known or library in ("bdb", "doctest", "unittest"):
        return None
    is_error = issubclass(found, Exception) or found in (SystemExit, BaseException)
    is_data = found in (*_DATA_CLASSES, type(None)) or module in _DATA_MODULES
    return found if is_error or is_data or name in _DATA_NAMES else None


def disguise(module: str, name: str, packages: Collection[str]) -> type | None:
    """The class that `isinstance` is to take a stand-in for, such as one of matplotlib's."""
    if module == "builtins":
        return _KINDS.get(name)
    library = module.partition(".")[0]
    return _class(module, name) if library in packages or library in _HOLDERS else None


def type_hint(origin: Any, parts: tuple[Any, ...]) -> Any:
    """`origin` is a class, or the name of something in `typing`. Nothing is evaluated."""
    if not isinstance(origin, str):
        assert isinstance(origin, type)
        return types.GenericAlias(origin, parts)
    assert origin in typing.__all__ and origin[0].isupper()
    found = getattr(typing, origin)
    if origin == "Callable" and parts and parts[0] is not ...:
        return found[list(parts[:-1]), parts[-1]]
    return found[parts] if parts else found


def _class(module: str, name: str) -> type | None:
    found = vars(sys.modules.get(module, builtins)).get(name)
    is_real = isinstance(found, type) and not isinstance(found, Mirror)
    return found if is_real and found.__module__ == module else None


def _find(module: str, name: str) -> Any:
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = None if is_stand_in(found) else getattr(found, part, None)
    return found
