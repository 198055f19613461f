"""The 7,462 values that a hand can have, listed in order by construction.

Nothing here classifies a hand, so it shares no method, and no slip, with the reference.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, permutations, product
from operator import add, itemgetter
from random import Random
from typing import NamedTuple

COMPARISON = "Hand comparison methods"
OTHER = "Other methods"

HIGH_TO_LOW = "AKQJT98765432"
SUITS = "♠♣♥♦"
NAMES = (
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
)
HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT = range(5)
FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH, ROYAL = range(5, 10)
WHEEL = "5432A"
RUNS = [HIGH_TO_LOW[top : top + 5] for top in range(9)] + [WHEEL]
WRAPS = {"AKQJ2", "AKQ32", "AK432"}
_ORDERS = [itemgetter(*order) for order in permutations(range(5))]


class Value(NamedTuple):
    category: int
    ranks: str  # all five, in the order in which they break a tie


def _groups(size: int, count: int, kickers: int, kicker_size: int = 1) -> Iterator[str]:
    """The ranks of each hand with `count` groups of `size` cards, strongest first."""
    for leading in combinations(HIGH_TO_LOW, count):
        start = "".join(rank * size for rank in leading)
        others = [rank * kicker_size for rank in HIGH_TO_LOW if rank not in leading]
        for rest in combinations(others, kickers):
            yield start + "".join(rest)


def _weakest_first() -> list[Value]:
    runs = {*RUNS, "A5432"}
    loose = [ranks for ranks in map("".join, combinations(HIGH_TO_LOW, 5)) if ranks not in runs]
    categories = {
        ROYAL: RUNS[:1],
        STRAIGHT_FLUSH: RUNS[1:],
        QUADS: _groups(4, 1, kickers=1),
        FULL_HOUSE: _groups(3, 1, kickers=1, kicker_size=2),
        FLUSH: loose,
        STRAIGHT: RUNS,
        TRIPS: _groups(3, 1, kickers=2),
        TWO_PAIR: _groups(2, 2, kickers=1),
        PAIR: _groups(2, 1, kickers=3),
        HIGH_CARD: loose,
    }
    values = [Value(category, ranks) for category in categories for ranks in categories[category]]
    return values[::-1]


@cache
def _suitings(category: int) -> list[tuple[str, ...]]:
    """Every way to give suits to the ranks of a value in this category."""
    if category in (FLUSH, STRAIGHT_FLUSH, ROYAL):
        return [(suit,) * 5 for suit in SUITS]
    ranks = next(value.ranks for value in VALUES if value.category == category)
    return [
        suits
        for suits in product(SUITS, repeat=5)
        if len(set(suits)) > 1 and len(set(map(add, ranks, suits))) == 5
    ]


def deal(value: Value, rng: Random) -> str:
    """A hand of this value, such as "3♣ K♥ 8♦ K♠ 3♥", with suits and order left to chance."""
    cards = list(map(add, value.ranks, rng.choice(_suitings(value.category))))
    return " ".join(rng.choice(_ORDERS)(cards))


def looks_like_a_run(ranks: str) -> bool:
    """Whether these ranks are no straight, but wrap round the ace or span five with a repeat."""
    return ranks in WRAPS or frozenset(ranks) in _SPANS


def is_plain(value: Value) -> bool:
    """Whether none of the finer points about straights applies to this value."""
    return value.ranks != WHEEL and not looks_like_a_run(value.ranks)


_SPANS = {
    frozenset((run[0], *between, run[4]))
    for run in RUNS
    for count in range(3)
    for between in combinations(run[1:4], count)
}
VALUES = _weakest_first()
_rng = Random(7462)
HANDS = [deal(value, _rng) for value in VALUES]
# For each category, the places in VALUES of its plain values.
PLAIN: list[list[int]] = [[] for _ in NAMES]
for _place, _value in enumerate(VALUES):
    if is_plain(_value):
        PLAIN[_value.category].append(_place)
