"""Poker hands of five and of seven cards. README.md has the rules.

A card is an int from 0 to 51. Its suit is `card % 4`, in the order ♠ ♣ ♥ ♦.
Its rank number is `card // 4`, where 0 is the ace, 1 the two and 12 the king.
"""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import cache, cmp_to_key
from itertools import combinations

RANKS = "A23456789TJQK"
SUITS = "♠♣♥♦"
ACE = 14

Values = tuple[int, ...]  # what some cards are worth, from 2 to 14, highest first


class Category(IntEnum):
    HIGH_CARD = 0
    ONE_PAIR = 1
    TWO_PAIR = 2
    THREE_OF_A_KIND = 3
    STRAIGHT = 4
    FLUSH = 5
    FULL_HOUSE = 6
    FOUR_OF_A_KIND = 7
    STRAIGHT_FLUSH = 8
    ROYAL_FLUSH = 9


BY_SHAPE: dict[tuple[int, ...], Category] = {
    (1, 1, 1, 1, 1): Category.HIGH_CARD,
    (2, 1, 1, 1): Category.ONE_PAIR,
    (2, 2, 1): Category.TWO_PAIR,
    (3, 1, 1): Category.THREE_OF_A_KIND,
    (3, 2): Category.FULL_HOUSE,
    (4, 1): Category.FOUR_OF_A_KIND,
}


class Hand5:
    """Five different cards, ranked by the rules of poker."""

    def __init__(self, cards: Sequence[int]) -> None:
        """Keep the five card numbers, which come in any order, in the field `cards`.

        >>> sorted(Hand5([51, 0, 38, 5, 24]).cards)
        [0, 5, 24, 38, 51]
        >>> sorted(Hand5([4, 3, 2, 1, 0]).cards)
        [0, 1, 2, 3, 4]
        """
        self.cards = tuple(cards)
        flush = len({card % 4 for card in cards}) == 1
        self._key = _sort_key(_values(cards), flush)

    def __str__(self) -> str:
        """Name the cards in the order given, with one space between them.

        >>> print(Hand5([51, 0, 38, 5, 24]))
        K♦ A♠ T♥ 2♣ 7♠
        >>> print(Hand5([0, 1, 2, 3, 4]))
        A♠ A♣ A♥ A♦ 2♠
        """
        return _names(self.cards)

    def category(self) -> int:
        """Return the category, from 0 (high card) to 9 (royal flush).

        >>> from notation import parse
        >>> int(Hand5(parse("K♥ 3♣ K♠ 8♦ 3♥")).category())
        2
        >>> int(Hand5(parse("9♦ 6♣ 8♠ 5♦ 7♥")).category())
        4
        """
        return int(self._key[0])

    def compareTo(self, other: "Hand5") -> int:
        """Return a positive number if this hand wins, a negative one if it loses, 0 for a tie.

        >>> from notation import parse
        >>> kings = Hand5(parse("K♥ K♠ 9♣ 5♦ 2♥"))
        >>> kings.compareTo(Hand5(parse("Q♥ Q♠ J♣ 5♥ 2♦"))) > 0
        True
        >>> kings.compareTo(Hand5(parse("3♥ 3♠ 3♣ 7♥ 2♦"))) < 0
        True
        >>> kings.compareTo(Hand5(parse("K♦ K♣ 9♥ 5♠ 2♣"))) == 0
        True
        """
        if self._key > other._key:
            return 1
        if self._key < other._key:
            return -1
        return 0


class Hand7:
    """Seven different cards. The hand is as strong as the best five of them."""

    def __init__(self, cards: Sequence[int]) -> None:
        """Keep the seven card numbers, which come in any order, in the field `cards`.

        >>> sorted(Hand7([51, 0, 38, 5, 24, 9, 46]).cards)
        [0, 5, 9, 24, 38, 46, 51]
        >>> sorted(Hand7([6, 5, 4, 3, 2, 1, 0]).cards)
        [0, 1, 2, 3, 4, 5, 6]
        """
        self.cards = tuple(cards)
        fives = [Hand5(five) for five in combinations(self.cards, 5)]
        self._best = max(fives, key=cmp_to_key(Hand5.compareTo))

    def __str__(self) -> str:
        """Name all seven cards in the order given, with one space between them.

        >>> print(Hand7([51, 0, 38, 5, 24, 9, 46]))
        K♦ A♠ T♥ 2♣ 7♠ 3♣ Q♥
        """
        return _names(self.cards)

    def best(self) -> Hand5:
        """Return a strongest Hand5 among the seven cards. If several tie, any of them will do.

        >>> from notation import parse
        >>> five = Hand7(parse("K♥ 3♥ 9♠ K♠ 2♥ 9♥ J♥")).best()
        >>> isinstance(five, Hand5)
        True
        >>> sorted(five.cards) == sorted(parse("K♥ J♥ 9♥ 3♥ 2♥"))
        True
        """
        return self._best

    def category(self) -> int:
        """Return the category of the best five cards.

        >>> from notation import parse
        >>> int(Hand7(parse("K♥ 3♣ 9♠ K♠ 2♦ 9♥ J♣")).category())
        2
        >>> int(Hand7(parse("K♥ 3♥ 9♠ K♠ 2♥ 9♥ J♥")).category())
        5
        """
        return self.best().category()

    def compareTo(self, other: "Hand7") -> int:
        """Compare the best five cards of each hand, as Hand5.compareTo does.

        >>> from notation import parse
        >>> board = parse("K♦ 9♣ 7♥ 4♠ 2♦")
        >>> kings, nines = Hand7(parse("K♥ Q♠") + board), Hand7(parse("9♥ Q♦") + board)
        >>> kings.compareTo(nines) > 0
        True
        >>> nines.compareTo(kings) < 0
        True
        """
        return self.best().compareTo(other.best())


def census(deck: Sequence[int]) -> list[int]:
    """Count the seven-card hands that `deck` can make, in each category from 0 to 9.

    Eight cards make eight hands, one for each card that is left out.

    >>> from notation import parse
    >>> list(census(parse("K♥ K♠ 9♣ 9♦ 7♥ 4♠ 3♦ 2♣")))
    [0, 4, 4, 0, 0, 0, 0, 0, 0, 0]
    >>> list(census(parse("K♥ K♠ K♣ J♦ 7♥ 4♠ 3♦ 2♣")))
    [0, 3, 0, 5, 0, 0, 0, 0, 0, 0]
    """
    counts = [0] * len(Category)
    for seven in combinations(deck, 7):
        category = Hand7(seven).category()
        counts[category] += 1
    return counts


def _names(cards: Sequence[int]) -> str:
    return " ".join(RANKS[card // 4] + SUITS[card % 4] for card in cards)


def _values(cards: Sequence[int]) -> Values:
    """Return what the cards are worth, highest first: 2 for a two, up to 14 for an ace."""
    return tuple(sorted([ACE if card < 4 else card // 4 + 1 for card in cards], reverse=True))


@cache
def _sort_key(values: Values, flush: bool) -> tuple[Category, Values]:
    """Return the category of five cards, then their values in the order that breaks ties.

    >>> _sort_key((13, 8, 8, 3, 3), False)
    (<Category.TWO_PAIR: 2>, (8, 3, 13))
    """
    if values == (ACE, 5, 4, 3, 2):
        values = (5, 4, 3, 2, 1)
    groups = Counter(values).most_common()  # groups of one size stay highest first
    order = tuple(value for value, _ in groups)
    straight = len(groups) == 5 and values[0] - values[4] == 4
    if straight and flush:
        category = Category.ROYAL_FLUSH if values[0] == ACE else Category.STRAIGHT_FLUSH
    elif flush:
        category = Category.FLUSH
    elif straight:
        category = Category.STRAIGHT
    else:
        category = BY_SHAPE[tuple(size for _, size in groups)]
    return category, order
