"""A class for everything, and operators written by `dataclass`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

Kind = IntEnum(
    "Kind",
    "high_card one_pair two_pair three_of_a_kind straight flush full_house four_of_a_kind "
    "straight_flush royal_flush",
    start=0,
)


class Card(NamedTuple):
    """One card."""

    rank: str
    suit: str

    @property
    def value(self) -> int:
        """The rank as a number."""
        return "..23456789TJQKA".index(self.rank)

    def __str__(self) -> str:
        return self.rank + self.suit


@dataclass(order=True, init=False, repr=False)
class PokerHand:
    """Five cards. It has no __contains__: `in` falls back on iteration."""

    kind: Kind
    tiebreak: list[int]
    cards: tuple[Card, ...] = field(compare=False)

    def __init__(self, cards: Iterable[str]) -> None:
        self.cards = tuple(Card(*text) for text in cards)
        values = sorted(card.value for card in self.cards)
        groups = sorted(((len(list(same)), value) for value, same in groupby(values)), reverse=True)
        self.tiebreak = [value for _, value in groups]
        if self.tiebreak[:2] == [14, 5] and len(groups) == 5:
            self.tiebreak = [*self.tiebreak[1:], 1]
        run = len(groups) == 5 and self.tiebreak[0] - self.tiebreak[4] == 4
        suited = len({card.suit for card in self.cards}) == 1
        largest, second = groups[0][0], groups[1][0]
        fits = {
            Kind.high_card: True,
            Kind.one_pair: largest == 2,
            Kind.two_pair: second == 2,
            Kind.three_of_a_kind: largest == 3,
            Kind.straight: run,
            Kind.flush: suited,
            Kind.full_house: largest == 3 and second == 2,
            Kind.four_of_a_kind: largest == 4,
            Kind.straight_flush: run and suited,
            Kind.royal_flush: suited and values[0] == 10,
        }
        self.kind = max(kind for kind in fits if fits[kind])

    def describe(self) -> str:
        """The category's name."""
        return self.kind.name.replace("_", " ")

    def __int__(self) -> int:
        return self.kind.value

    def __iter__(self) -> Iterator[str]:
        return map(str, self.cards)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(cards={tuple(self)})"

    def __str__(self) -> str:
        return " ".join([*self, f"({self.describe()})"])
