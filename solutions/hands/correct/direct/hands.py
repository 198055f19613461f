"""One base class rates any number of cards at once, with a rule for each awkward case."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple


class Kind(IntEnum):
    HIGH, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, HOUSE, QUADS, STRAIGHT_FLUSH, ROYAL = range(10)


class Card(NamedTuple):
    value: int
    suit: str

    @classmethod
    def of(cls, number: int) -> "Card":
        rank, suit = divmod(number, 4)
        return cls((rank - 1) % 13 + 2, "♠♣♥♦"[suit])

    def __str__(self) -> str:
        return f"{'23456789TJQKA'[self.value - 2]}{self.suit}"


def top_of_run(values: Iterable[int]) -> int:
    ladder = sorted(set(values), reverse=True)
    if 14 in ladder:
        ladder.append(1)
    for start in range(len(ladder) - 4):
        if ladder[start : start + 5] == list(range(ladder[start], ladder[start] - 5, -1)):
            return ladder[start]
    return 0


def rate(numbers: Iterable[int]) -> tuple[Kind, list[int]]:
    cards = sorted(map(Card.of, numbers), reverse=True)
    values = [card.value for card in cards]
    [(suit, most)] = Counter(card.suit for card in cards).most_common(1)
    flush = [card.value for card in cards if card.suit == suit] if most >= 5 else []
    pairs, trips, quads = ([v for v, n in Counter(values).items() if n == k] for k in (2, 3, 4))

    def plus_kickers(made: list[int], count: int) -> list[int]:
        return made + [value for value in values if value not in made][:count]

    if flush and (top := top_of_run(flush)):
        return Kind.ROYAL if top == 14 else Kind.STRAIGHT_FLUSH, [top]
    if quads:
        return Kind.QUADS, plus_kickers(quads, 1)
    if trips and len(trips + pairs) >= 2:
        return Kind.HOUSE, (trips + pairs)[:2]
    if flush:
        return Kind.FLUSH, flush[:5]
    if top := top_of_run(values):
        return Kind.STRAIGHT, [top]
    if trips:
        return Kind.TRIPS, plus_kickers(trips[:1], 2)
    if len(pairs) >= 2:
        return Kind.TWO_PAIR, plus_kickers(pairs[:2], 1)
    if len(pairs) == 1:
        return Kind.PAIR, plus_kickers(pairs, 3)
    return Kind.HIGH, values[:5]


@dataclass(frozen=True)
class Hand:
    cards: Sequence[int]

    def __str__(self) -> str:
        return " ".join(str(Card.of(number)) for number in self.cards)

    def category(self) -> Kind:
        return rate(self.cards)[0]

    def compareTo(self, other: "Hand") -> int:
        mine, theirs = rate(self.cards), rate(other.cards)
        return 0 if mine == theirs else 1 if mine > theirs else -1


class Hand5(Hand):
    pass


class Hand7(Hand):
    def best(self) -> Hand5:
        return Hand5(max(combinations(sorted(self.cards), 5), key=rate))


def census(deck: Iterable[int]) -> tuple[int, ...]:
    found = Counter(rate(seven)[0] for seven in combinations(deck, 7))
    return tuple(found[kind] for kind in Kind)
