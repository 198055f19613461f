"""Plain and slow: nothing is remembered, and every question tries all 21 sets of five."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from notation import RANKS, SUITS


def card_name(card: int) -> str:
    return RANKS[card // 4] + SUITS[card % 4]


def card_value(card: int) -> int:
    rank = card // 4
    if rank == 0:
        return 13
    return rank


class Hand5:
    def __init__(self, five: Sequence[int]) -> None:
        self.cards = list(five)

    def __str__(self) -> str:
        return " ".join(card_name(card) for card in self.cards)

    def values(self) -> list[int]:
        return sorted(card_value(card) for card in self.cards)

    def is_wheel(self) -> bool:
        return self.values() == [1, 2, 3, 4, 13]

    def is_straight(self) -> bool:
        values = self.values()
        return self.is_wheel() or values == list(range(values[0], values[0] + 5))

    def is_flush(self) -> bool:
        return len(Counter(card % 4 for card in self.cards)) == 1

    def category(self) -> int:
        counts = sorted(Counter(self.values()).values())
        if self.is_flush() and self.values() == [9, 10, 11, 12, 13]:
            return 9
        if self.is_flush() and self.is_straight():
            return 8
        if counts == [1, 4]:
            return 7
        if counts == [2, 3]:
            return 6
        if self.is_flush():
            return 5
        if self.is_straight():
            return 4
        if 3 in counts:
            return 3
        return counts.count(2)

    def tie_breakers(self) -> list[int]:
        if self.is_wheel():
            return [4, 3, 2, 1, 0]
        counts = Counter(self.values())
        return sorted(counts, key=lambda value: (counts[value], value), reverse=True)

    def compareTo(self, rival: "Hand5") -> int:
        if self.category() != rival.category():
            return self.category() - rival.category()
        for mine, theirs in zip(self.tie_breakers(), rival.tie_breakers(), strict=False):
            if mine != theirs:
                return mine - theirs
        return 0


class Hand7:
    def __init__(self, seven: Sequence[int]) -> None:
        self.cards = list(seven)

    def __str__(self) -> str:
        return " ".join([card_name(card) for card in self.cards])

    def best(self) -> Hand5:
        best = Hand5(self.cards[:5])
        for five in combinations(self.cards, 5):
            if Hand5(five).compareTo(best) >= 0:
                best = Hand5(five)
        return best

    def category(self) -> int:
        return self.best().category()

    def compareTo(self, rival: "Hand7") -> int:
        return self.best().compareTo(rival.best())


def census(cards: Sequence[int]) -> list[int]:
    totals = [0] * 10
    for seven in combinations(cards, 7):
        totals[Hand7(seven).category()] += 1
    return totals
