"""Five-card poker hands that Python can print, search and compare."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import total_ordering

VALUE = {rank: value for value, rank in enumerate("23456789TJQKA", start=2)}
WHEEL = (14, 5, 4, 3, 2)

Category = IntEnum(
    "Category",
    "HIGH_CARD ONE_PAIR TWO_PAIR THREE_OF_A_KIND STRAIGHT FLUSH "
    "FULL_HOUSE FOUR_OF_A_KIND STRAIGHT_FLUSH ROYAL_FLUSH",
    start=0,
)

BY_SHAPE = {
    (4, 1): Category.FOUR_OF_A_KIND,
    (3, 2): Category.FULL_HOUSE,
    (3, 1, 1): Category.THREE_OF_A_KIND,
    (2, 2, 1): Category.TWO_PAIR,
    (2, 1, 1, 1): Category.ONE_PAIR,
}


def _evaluate(cards: Sequence[str]) -> tuple[Category, tuple[int, ...]]:
    """Return the category, and the ranks in tie-breaking order."""
    counts = Counter(VALUE[rank] for rank, _ in cards)
    ranks = tuple(sorted(counts, key=lambda v: (counts[v], v), reverse=True))
    shape = tuple(counts[v] for v in ranks)
    if shape in BY_SHAPE:
        return BY_SHAPE[shape], ranks

    suited = len({suit for _, suit in cards}) == 1
    if ranks == WHEEL or ranks[0] - ranks[-1] == 4:
        top = 5 if ranks == WHEEL else ranks[0]
        if not suited:
            return Category.STRAIGHT, (top,)
        return (Category.ROYAL_FLUSH if top == 14 else Category.STRAIGHT_FLUSH), (top,)
    return (Category.FLUSH if suited else Category.HIGH_CARD), ranks


@total_ordering
class PokerHand:
    """Five different cards, compared by the rules of poker."""

    def __init__(self, cards: Sequence[str]) -> None:
        self._cards = tuple(cards)
        self._key = _evaluate(self._cards)

    def __contains__(self, card: str) -> bool:
        return card in self._cards

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._cards!r})"

    def __int__(self) -> int:
        return self._key[0].value

    def describe(self) -> str:
        return self._key[0].name.lower().replace("_", " ")

    def __str__(self) -> str:
        return f"{' '.join(self._cards)} ({self.describe()})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PokerHand):
            return NotImplemented
        return self._key == other._key

    def __lt__(self, other: "PokerHand") -> bool:
        return self._key < other._key

    def __hash__(self) -> int:
        return hash(self._key)
