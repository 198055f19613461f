"""Ranking pairs of programs by how much rare code they share."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

THRESHOLD = 0.5
_UNIT = 1000  # the weight of a shape that only one or two programs have
_DOUBT = 5 * _UNIT  # added to each program's weight, so that a little shared code proves little


class Pair(NamedTuple):
    first: int
    second: int
    similarity: float


class Index:
    def __init__(self, programs: Iterable[Collection[int]]) -> None:
        """Each program is the keys of its shapes, without those of the starter."""
        self._holders: dict[int, list[int]] = defaultdict(list)
        self._size = 0
        for number, keys in enumerate(programs):
            self._size += 1
            for key in keys:
                self._holders[key].append(number)

    def weight(self, key: int) -> int:
        """The fewer programs have a shape, the more it weighs. What most have weighs nothing."""
        count = len(self._holders.get(key, ()))
        if count <= 2:
            return _UNIT if count else 0
        if count > max(self._size / 2, 3) or count == self._size:
            return 0
        return round(_UNIT * (math.log(self._size / (count - 1)) / math.log(self._size)) ** 2)

    def pairs(self, threshold: float = THRESHOLD) -> Iterator[Pair]:
        by_holders: dict[tuple[int, ...], int] = defaultdict(int)
        for key, holders in self._holders.items():
            by_holders[tuple(holders)] += self.weight(key)
        totals = [0] * self._size
        own: list[list[tuple[tuple[int, ...], int, int]]] = [[] for _ in totals]
        for sharing, weight in by_holders.items():
            for place, number in enumerate(sharing if weight else ()):
                totals[number] += weight
                own[number].append((sharing, place, weight))
        for first in range(self._size):
            shared: dict[int, int] = defaultdict(int)
            for sharing, place, weight in own[first]:
                for second in sharing[place + 1 :]:
                    shared[second] += weight
            for second, weight in shared.items():
                # Nearer to the smaller program, so that padding a copy does not hide it.
                less, more = sorted((totals[first], totals[second]))
                similarity = round(weight / ((3 * less + more) / 4 + _DOUBT), 3)
                if similarity >= threshold:
                    yield Pair(first, second, similarity)
