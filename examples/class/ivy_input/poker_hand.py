"""Poker hands, by Ivy Input (an invented student)."""

import operator
from collections.abc import Callable, Sequence

BITS = {rank: 1 << place for place, rank in enumerate("23456789TJQKA")}
WHEEL = 0b1000000001111
BROADWAY = 0b11111 << 8
STRAIGHTS = {0b11111 << low for low in range(9)} | {WHEEL}
NAMES = (
    "high card,one pair,two pair,three of a kind,straight,"
    "flush,full house,four of a kind,straight flush,royal flush"
)


def _score(text: str) -> int:
    once = twice = thrice = four_times = 0
    for rank in text[::3]:
        bit = BITS[rank]
        four_times |= thrice & bit
        thrice |= twice & bit
        twice |= once & bit
        once |= bit
    flush = text.count(text[1]) == 5
    if once in STRAIGHTS:
        category = (9 if once == BROADWAY else 8) if flush else 4
    elif four_times:
        category = 7
    elif thrice:
        category = 3 if twice == thrice else 6
    else:
        category = 5 if flush else twice.bit_count()
    return category << 39 | thrice << 26 | twice << 13 | (0 if once == WHEEL else once)


def _by_score(compare: Callable[[int, int], bool]) -> Callable[..., bool]:
    return lambda left, right: compare(left.score, right.score)


class PokerHand:
    """Five cards, kept as one string."""

    __slots__ = ("score", "text")

    def __init__(self, cards: Sequence[str]) -> None:
        self.text = " ".join(cards)
        self.score = _score(self.text)

    def describe(self) -> str:
        """The category's name."""
        return NAMES.split(",")[int(self)]

    def __int__(self) -> int:
        return self.score >> 39

    def __contains__(self, card: str) -> bool:
        return card in self.text

    def __repr__(self) -> str:
        return f"PokerHand({self.text!a}.split())"

    def __str__(self) -> str:
        return f"{self.text} ({self.describe()})"

    __eq__ = _by_score(operator.eq)
    __lt__ = _by_score(operator.lt)
    __le__ = _by_score(operator.le)


typed = input("Five cards: ")
print(PokerHand(typed.split()))
