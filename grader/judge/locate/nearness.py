"""How near a wrong answer is to the right one. It only guides the search."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

_MOST_ITEMS = 60


def likeness(expected: Any, actual: Any) -> float:
    """From 0 to 1. Sequences are alike by their items, their neighbours and their places."""
    same_type = 0.1 * (type(expected) is type(actual))
    if not all(isinstance(value, list | tuple | str) for value in (expected, actual)):
        return same_type
    right, given = ([*map(repr, value[:_MOST_ITEMS])] for value in (expected, actual))
    if right == given[::-1] != given:
        return same_type + 0.85
    neighbours = shared(*(map(frozenset, pairwise(items)) for items in (right, given)))
    places = shared(enumerate(right), enumerate(given))
    return same_type + 0.4 * shared(right, given) + 0.3 * neighbours + 0.2 * places


def shared(one: Iterable[object], other: Iterable[object]) -> float:
    first, second = Counter(one), Counter(other)
    return 2 * (first & second).total() / (first.total() + second.total() or 1)
