"""The plain data that an object of the student's stands for."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Set, Sized
from typing import Any

_BASES: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
    list: list.copy,
    dict: lambda value: dict(dict.items(value)),
    set: lambda value: set(set.__iter__(value)),
}


def built_in_part(value: Any) -> Any:
    """What an object of a subclass of `list`, say, holds, whatever the subclass overrides."""
    parts = (copy(value) for base, copy in _BASES.items() if issubclass(type(value), base))
    return next(parts, None)


def equal_plain_value(value: Any) -> Any:
    """A list, text, number or the like that the object says it equals, or None.

    It is made from the object alone, so it is as much the student's answer as the object is.
    """
    if (part := built_in_part(value)) is not None:
        return part
    for convert in _conversions(value):
        with contextlib.suppress(Exception):
            if (value == (plain := convert(value))) is True:
                return plain
    return None


def _conversions(value: Any) -> Iterator[Callable[[Any], Any]]:
    if isinstance(value, Mapping):
        yield dict
    elif isinstance(value, Set):
        yield frozenset
    elif isinstance(value, Sized):
        yield from (list, tuple, dict, frozenset)
    yield from (int, float, str)
