"""Poker hands, by Otto Offbyone (an invented student)."""

from collections.abc import Sequence
from functools import total_ordering

RANKS = "23456789TJQKA"
SUITS = "♠♣♥♦"
NAMES = (
    "high card", "one pair", "two pair", "three of a kind", "straight",
    "flush", "full house", "four of a kind", "straight flush", "royal flush",
)
GROUPS = {(4, 1): 7, (3, 2): 6, (3, 1, 1): 3, (2, 2, 1): 2, (2, 1, 1, 1): 1}


@total_ordering
class PokerHand:
    """Five cards that compare by the rules of poker."""

    def __init__(self, cards: Sequence[str]) -> None:
        self.cards = list(cards)
        values = [RANKS.index(card[0]) for card in cards]
        groups = sorted({(values.count(value), value) for value in values}, reverse=True)
        counts, ranks = zip(*groups)
        if ranks == (12, 3, 2, 1, 0):
            ranks = (3, 2, 1, 0, -1)
        straight = len(ranks) == 5 and ranks[0] - ranks[4] == 4
        flush = len({card[1] for card in cards}) == 1
        if straight and flush:
            category = 9 if ranks[0] == 11 else 8
        elif straight or flush:
            category = 5 if flush else 4
        else:
            category = GROUPS.get(counts, 0)
        self.strength = (category, ranks)

    def __contains__(self, card: str) -> bool:
        return card in self.cards

    def __repr__(self) -> str:
        return f"PokerHand({self.cards})"

    def __int__(self) -> int:
        return self.strength[0]

    def describe(self) -> str:
        """Return the name of the hand's category."""
        return NAMES[int(self)]

    def __str__(self) -> str:
        return f"{' '.join(self.cards)} ({self.describe()})"

    def __eq__(self, other: "PokerHand") -> bool:
        return self.strength == other.strength

    def __lt__(self, other: "PokerHand") -> bool:
        return self.strength < other.strength
