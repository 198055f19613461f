"""Poker hands, by Hal Halfway (an invented student)."""

from collections import Counter
from collections.abc import Sequence

RANKS = "23456789TJQKA"
SUITS = "♠♣♥♦"


class PokerHand:
    """Five different cards."""

    def __init__(self, cards: Sequence[str]) -> None:
        self.cards = tuple(cards)

    def __contains__(self, card: str) -> bool:
        return card in self.cards

    def __repr__(self) -> str:
        return f"PokerHand({self.cards!r})"

    def __int__(self) -> int:
        counts = list(Counter(card[0] for card in self.cards).values())
        if 4 in counts:
            return 7
        if 3 in counts:
            return 6 if 2 in counts else 3
        if len({card[1] for card in self.cards}) == 1:
            return 5
        # TODO: straights
        return counts.count(2)

    def describe(self) -> str:
        """Return the name of the hand's category."""
        raise NotImplementedError

    def __str__(self) -> str:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        raise NotImplementedError

    def __lt__(self, other: "PokerHand") -> bool:
        return int(self) < int(other)

    def __gt__(self, other: "PokerHand") -> bool:
        raise NotImplementedError

    def __le__(self, other: "PokerHand") -> bool:
        raise NotImplementedError

    def __ge__(self, other: "PokerHand") -> bool:
        raise NotImplementedError
