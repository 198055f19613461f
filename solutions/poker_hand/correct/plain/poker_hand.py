"""Plain and slow: one question a method, asked afresh for every comparison."""

from collections import Counter
from collections.abc import Sequence
from functools import total_ordering

ORDER = "23456789TJQKA"
NAMES = [
    "high card",
    "one pair",
    "two pair",
    "three of a kind",
    "straight",
    "flush",
    "full house",
    "four of a kind",
    "straight flush",
    "royal flush",
]


@total_ordering
class PokerHand:
    """Five cards."""

    def __init__(self, cards: Sequence[str]) -> None:
        self.cards = list(cards)

    def values(self) -> list[int]:
        """The ranks as numbers, lowest first."""
        values = sorted(ORDER.index(card[0]) + 2 for card in self.cards)
        if values == [2, 3, 4, 5, 14]:
            return [1, 2, 3, 4, 5]
        return values

    def counts(self) -> list[int]:
        """How many there are of each rank, most first."""
        return sorted(Counter(card[0] for card in self.cards).values(), reverse=True)

    def is_flush(self) -> bool:
        """Whether there is only one suit."""
        return all(card[1] == self.cards[0][1] for card in self.cards)

    def is_straight(self) -> bool:
        """Whether the ranks are in a row."""
        values = self.values()
        return values == list(range(values[0], values[0] + 5))

    def __int__(self) -> int:
        if self.is_straight() and self.is_flush():
            return 9 if self.values()[0] == 10 else 8
        if self.counts() == [4, 1]:
            return 7
        if self.counts() == [3, 2]:
            return 6
        if self.is_flush():
            return 5
        if self.is_straight():
            return 4
        if self.counts()[0] == 3:
            return 3
        return self.counts().count(2)

    def key(self) -> tuple[int, list[int]]:
        """What the operators compare."""
        tally = Counter(self.values())
        ranks = sorted(tally, key=lambda value: (tally[value], value), reverse=True)
        return int(self), ranks

    def describe(self) -> str:
        """The category's name."""
        return NAMES[int(self)]

    def __contains__(self, card: str) -> bool:
        return card in self.cards

    def __repr__(self) -> str:
        return f"PokerHand({self.cards})"

    def __str__(self) -> str:
        return " ".join(self.cards) + " (" + self.describe() + ")"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PokerHand) and self.key() == other.key()

    def __lt__(self, other: "PokerHand") -> bool:
        return self.key() < other.key()
