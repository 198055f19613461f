"""The right answers, worked out from all the cards at once. The reference tries every five."""

from collections.abc import Iterable, Sequence
from itertools import combinations

Worth = tuple[int, ...]  # a category, then the ranks that break ties

RUNS = {top: set(range(top - 4, top + 1)) for top in range(14, 5, -1)} | {5: {14, 2, 3, 4, 5}}
RANK = [14 if card < 4 else card // 4 + 1 for card in range(52)]
NAME = [rank + suit for rank in "A23456789TJQK" for suit in "♠♣♥♦"]
CATEGORIES = (
    *("high card", "one pair", "two pair", "three of a kind", "straight"),
    *("flush", "full house", "four of a kind", "straight flush", "royal flush"),
)


def names(cards: Iterable[int]) -> str:
    return " ".join([NAME[card] for card in cards])


def run_tops(ranks: Iterable[int]) -> list[int]:
    """The top rank of each straight, highest first."""
    held = set(ranks)
    return [top for top, run in RUNS.items() if run <= held] if len(held) > 4 else []


def flush_ranks(cards: Sequence[int]) -> list[int]:
    """The ranks of five or more cards of one suit, highest first."""
    suits = [card % 4 for card in cards]
    for suit in suits[:3]:
        if suits.count(suit) > 4:
            return sorted([RANK[card] for card in cards if card % 4 == suit], reverse=True)
    return []


def worth(cards: Sequence[int]) -> Worth:
    """Rate five or seven cards. A stronger hand has a greater result."""
    ranks = sorted([RANK[card] for card in cards], reverse=True)
    if suited := flush_ranks(cards):
        tops = run_tops(suited)
        return (9 if tops[0] == 14 else 8, tops[0]) if tops else (5, *suited[:5])
    if tops := run_tops(ranks):
        return (4, tops[0])
    first = max(ranks, key=ranks.count)
    rest = [rank for rank in ranks if rank != first]
    second = max(rest, key=rest.count)
    match ranks.count(first), rest.count(second) > 1:
        case 4, _:
            return (7, first, rest[0])
        case 3, True:
            return (6, first, second)
        case 3, False:
            return (3, first, *rest[:2])
        case 2, True:
            return (2, first, second, next(rank for rank in rest if rank != second))
        case 2, False:
            return (1, first, *rest[:3])
    return (0, *ranks[:5])


def census(deck: Sequence[int]) -> list[int]:
    found = [worth(hand)[0] for hand in combinations(deck, 7)]
    return [found.count(category) for category in range(10)]
