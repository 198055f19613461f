"""An answer to the handout's challenge: a census of the whole deck in a few seconds.

Read `census` in hands.py first. It builds every hand, which takes hours for 52 cards.
This one gives the same counts from two facts:

- Without a flush, only the ranks matter. So all hands with the same ranks are counted at once.
- With a flush, only the cards of that suit matter. At most two other cards are left, and those
  are too few to make a full house or four of a kind.

Students do not get this file.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from math import comb

from hands import Category, Hand5

Ranks = tuple[int, ...]  # `card // 4` for each of some cards, in rising order


def census(deck: Sequence[int]) -> list[int]:
    """Count the seven-card hands that `deck` can make, in each category from 0 to 9."""
    counts = [0] * len(Category)
    # This starts as all hands. Each flush is taken out of it when it is counted.
    without_flush = ways_to_pick(deck, 7)
    for suit in range(4):
        suited_ranks = sorted(card // 4 for card in deck if card % 4 == suit)
        other_cards = [card for card in deck if card % 4 != suit]
        for flush_size in (5, 6, 7):
            other_picks = ways_to_pick(other_cards, 7 - flush_size)
            for flush_ranks in combinations(suited_ranks, flush_size):
                category = best_category(flush_ranks, flush=True)
                for other_ranks, ways in other_picks.items():
                    counts[category] += ways
                    without_flush[tuple(sorted(flush_ranks + other_ranks))] -= ways
    for ranks, ways in without_flush.items():
        counts[best_category(ranks, flush=False)] += ways
    return counts


def ways_to_pick(cards: Sequence[int], size: int) -> dict[Ranks, int]:
    """For each choice of `size` ranks, count the ways to pick cards that have those ranks.

    >>> ways_to_pick([0, 1, 2, 51], 2)  # three aces and a king
    {(0, 12): 3, (0, 0): 3}
    """
    picks: dict[Ranks, int] = {(): 1}
    for rank, available in sorted(Counter(card // 4 for card in cards).items()):
        longer_picks = {}
        for picked, ways in picks.items():
            most = min(available, size - len(picked))
            for taken in range(most + 1):
                longer_picks[picked + (rank,) * taken] = ways * comb(available, taken)
        picks = longer_picks
    return {picked: ways for picked, ways in picks.items() if len(picked) == size}


def best_category(ranks: Ranks, flush: bool) -> int:
    """Return the highest category that any five of these ranks make."""
    return max(category_of_five(five, flush) for five in combinations(ranks, 5))


@cache
def category_of_five(ranks: Ranks, flush: bool) -> int:
    """Make up five cards with these ranks, in one suit or in mixed suits, and ask Hand5."""
    suits = (0, 0, 0, 0, 0) if flush else (0, 1, 2, 3, 0)
    return Hand5([4 * rank + suit for rank, suit in zip(ranks, suits, strict=True)]).category()
