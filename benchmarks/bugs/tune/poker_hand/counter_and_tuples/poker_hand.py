"""Poker hands, compared by one score tuple."""

from collections import Counter
from functools import total_ordering

RANKS = "23456789TJQKA"

SHAPES = {
    (1, 1, 1, 1, 1): "high card",
    (2, 1, 1, 1): "one pair",
    (2, 2, 1): "two pair",
    (3, 1, 1): "three of a kind",
    (3, 2): "full house",
    (4, 1): "four of a kind",
}
ORDER = (
    "high card", "one pair", "two pair", "three of a kind", "straight",
    "flush", "full house", "four of a kind", "straight flush", "royal flush",
)


def straight_top(ranks):
    """The top rank of the straight, or None if there is no straight."""
    text = "".join(RANKS[r] for r in sorted(ranks))
    if text == "2345A":
        return RANKS.index("5")
    if text in RANKS:
        return max(ranks)
    return None


def evaluate(cards):
    """Return the name of the hand and the ranks that break ties."""
    ranks = [RANKS.index(c[0]) for c in cards]
    counts = Counter(ranks)
    ordered = sorted(counts, key=lambda r: (counts[r], r), reverse=True)
    shape = tuple(counts[r] for r in ordered)
    suited = len({c[1] for c in cards}) == 1
    top = straight_top(ranks)

    if top is not None:
        if not suited:
            return "straight", [top]
        name = "royal flush" if top == 12 else "straight flush"
        return name, [top]
    if suited:
        return "flush", ordered
    return SHAPES[shape], ordered


@total_ordering
class PokerHand:
    def __init__(self, cards):
        self._cards = tuple(cards)
        self._name, kickers = evaluate(self._cards)
        self._score = (ORDER.index(self._name), *kickers)

    def __contains__(self, card):
        return any(c == card for c in self._cards)

    def __repr__(self):
        return f"PokerHand({list(self._cards)!r})"

    def __int__(self):
        return self._score[0]

    def describe(self):
        return self._name

    def __str__(self):
        return f"{' '.join(self._cards)} ({self._name})"

    def __eq__(self, other):
        return self._score == other._score

    def __lt__(self, other):
        return self._score < other._score
