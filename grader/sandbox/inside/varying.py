"""What the variants of a submission call, to do as another Python might: see `variants.py`.

`way` chooses among the ways in which that could be. Way 0 changes nothing.
"""

import random
import sys
from collections.abc import Iterator
from typing import Any

from grader.sandbox.inside import pinning

NAME = "__varying__"  # of this module, among the built-ins
_SMALL = 2**31 - 1  # a whole number below this is its own hash in both sandboxes
_ROOM = 6  # Python counts one call as up to this many


class _Reordered:
    """Stands for a set, where its order is about to show."""

    def __init__(self, real: Any, way: int) -> None:
        self._real, self._items = real, list(real)
        if way == 1:
            self._items.reverse()
        elif way:
            self._items.append(self._items.pop(0))
        if way > 2:
            random.Random(way).shuffle(self._items)

    def __iter__(self) -> Iterator[Any]:
        # The real set goes along, so that changing it in a loop is still an error.
        return (item for _, item in zip(self._real, self._items, strict=False))

    def __len__(self) -> int:
        return len(self._real)

    def __repr__(self) -> str:
        text = f"{{{repr(self._items)[1:-1]}}}"
        return text if type(self._real) is set else f"frozenset({text})"

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def pop(self) -> Any:
        self._real.remove(self._items[0])
        return self._items[0]


def reordered(value: Any, way: int) -> Any:
    """Any value but a set is left alone. So is a set that has the same order everywhere."""
    is_set = type(value) in (set, frozenset) and len(value) > 1
    return _Reordered(value, way) if is_set and not all(map(_has_one_hash, value)) else value


def _has_one_hash(value: Any) -> bool:
    if type(value) in (int, bool):
        return bool(0 <= value < _SMALL)
    return getattr(type(value).__hash__, "__module__", "") == pinning.__name__


def rehashed(value: Any, way: int) -> Any:
    """Another hash, unless it looks like that of a small number."""
    if not (way and type(value) is int and abs(value) > 2**20):
        return value
    return ~value if way == 1 else hash(f"{way} {value}")  # the first turns every order round


class _Calls:
    """Lets the student's functions go as deep as the recursion limit says, counting only them."""

    def __init__(self) -> None:
        self._depth = self._limit = self._raised = 0

    def __enter__(self) -> None:
        if sys.getrecursionlimit() != self._raised:  # at first, or the code has set its own
            self._limit = sys.getrecursionlimit()
            self._raised = min(_ROOM * self._limit, _SMALL)
            sys.setrecursionlimit(self._raised)
        if self._depth >= self._limit:
            raise RecursionError("maximum recursion depth exceeded")
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1


call = _Calls()
