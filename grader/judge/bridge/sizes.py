"""Refusing a small message that would be huge or deep for a test to compare or print."""

from collections import deque
from typing import Any

from grader.sandbox.inside.crossing import CannotCross

_MOST_ITEMS = 5_000_000
_MOST_DEPTH = 200
_HOLDERS = (list, tuple, set, frozenset, dict, deque, range)
_SMALL = {type(None), bool, int, float}


def require_modest(value: Any, is_over_limit: bool) -> None:
    """A list that holds another one twice, many levels deep, counts as it would print."""
    sizes: dict[int, int] = {}

    def size(item: Any, depth: int) -> int:
        if not issubclass(type(item), _HOLDERS) or type(type(item)) is not type:
            return 1 + len(item) // 10 if type(item) in (str, bytes) else 1
        if type(item) is range:
            return len(item[: _MOST_ITEMS + 1])
        if depth > _MOST_DEPTH:
            raise CannotCross("A value is nested too deeply to be passed.")
        if id(item) not in sizes:
            sizes[id(item)] = 1  # for a value that holds itself
            parts = [*item, *item.values()] if isinstance(item, dict) else item
            is_flat = set(map(type, parts)) <= _SMALL
            sizes[id(item)] = 1 + (
                len(parts) if is_flat else sum(size(p, depth + 1) for p in parts)
            )
        return sizes[id(item)]

    if is_over_limit or size(value, 0) > _MOST_ITEMS:
        raise CannotCross("A value is too large to be passed.")
