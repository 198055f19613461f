"""Poker hands of five and of seven cards."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

from notation import RANKS, SUITS

HIGH, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL, QUADS, STRAIGHT_FLUSH, ROYAL = range(10)
ACE = 13
SHAPES = {(4, 1): QUADS, (3, 2): FULL, (3, 1): TRIPS, (2, 2): TWO_PAIR, (2, 1): PAIR}
# Each straight's set of worths, and its top card.
STRAIGHTS = {frozenset(range(low, low + 5)): low + 4 for low in range(1, 10)}
STRAIGHTS[frozenset({ACE, 1, 2, 3, 4})] = 4


def worth(card: int) -> int:
    """From 1 for a two to 13 for an ace."""
    return card // 4 or ACE


class _Hand:
    """What both sizes share. A subclass supplies `key`."""

    def __init__(self, cards: Sequence[int]) -> None:
        self.cards = tuple(cards)

    def __str__(self) -> str:
        return " ".join(RANKS[r] + SUITS[s] for r, s in (divmod(c, 4) for c in self.cards))

    def category(self) -> int:
        return self.key[0]

    def compareTo(self, other: "_Hand") -> int:
        return (self.key > other.key) - (self.key < other.key)


class Hand5(_Hand):
    """Five cards, ranked by the rules of poker."""

    @cached_property
    def key(self) -> tuple[int, ...]:
        groups = Counter(sorted(map(worth, self.cards), reverse=True)).most_common()
        ranks, sizes = zip(*groups)
        suited = len({card % 4 for card in self.cards}) == 1
        if top := STRAIGHTS.get(frozenset(ranks)):
            if suited:
                return (ROYAL if top == ACE else STRAIGHT_FLUSH, top)
            return (STRAIGHT, top)
        return (FLUSH if suited else SHAPES.get(sizes[:2], HIGH), *ranks)


class Hand7(_Hand):
    """Seven cards, worth as much as the best five."""

    def best(self) -> Hand5:
        return max(map(Hand5, combinations(self.cards, 5)), key=lambda hand: hand.key)

    @cached_property
    def key(self) -> tuple[int, ...]:
        return self.best().key


def census(deck: Sequence[int]) -> list[int]:
    """Count the seven-card hands of each category."""
    tally = Counter(Hand7(seven).category() for seven in combinations(deck, 7))
    return [tally[category] for category in range(ROYAL + 1)]
