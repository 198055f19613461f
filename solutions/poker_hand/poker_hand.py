"""Five-card poker hands that Python can print, search and compare."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

RANKS = "23456789TJQKA"
SUITS = "♠♣♥♦"

DECK = frozenset(rank + suit for rank in RANKS for suit in SUITS)
VALUES = {rank: value for value, rank in enumerate(RANKS, start=2)}
ACE = VALUES["A"]


class Category(IntEnum):
    """The kinds of hand, from weakest to strongest."""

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


# How many cards there are of each rank, most first.
SHAPES = {
    (2, 1, 1, 1): Category.ONE_PAIR,
    (2, 2, 1): Category.TWO_PAIR,
    (3, 1, 1): Category.THREE_OF_A_KIND,
    (3, 2): Category.FULL_HOUSE,
    (4, 1): Category.FOUR_OF_A_KIND,
}


@cache  # Millions of hands share a few thousand answers.
def rate(values: tuple[int, ...], is_flush: bool) -> tuple[Category, tuple[int, ...]]:
    """Return the category of five values, given high to low, and the values that break a tie.

    >>> rate((13, 8, 3, 3, 2), is_flush=False)
    (<Category.ONE_PAIR: 1>, (3, 13, 8, 2))
    """
    # Sorting is stable, so groups of one size stay in order from high to low.
    ranks = tuple(sorted(dict.fromkeys(values), key=values.count, reverse=True))
    shape = tuple(map(values.count, ranks))
    if shape in SHAPES:
        return SHAPES[shape], ranks
    if ranks == (ACE, 5, 4, 3, 2):
        ranks = (5, 4, 3, 2, 1)
    is_straight = ranks[0] - ranks[-1] == 4
    if is_straight and is_flush:
        return Category.ROYAL_FLUSH if ranks[0] == ACE else Category.STRAIGHT_FLUSH, ranks
    if is_flush:
        return Category.FLUSH, ranks
    return Category.STRAIGHT if is_straight else Category.HIGH_CARD, ranks


class PokerHand:
    """Five different cards, each a rank from RANKS and then a suit from SUITS, such as "T♦".

    A hand never changes once it is made. Hands compare by the rules of poker in README.md:
    category first, then ranks, and never suits.
    """

    def __init__(self, cards: Sequence[str]) -> None:
        """Make a hand from any sequence of five cards, which is neither changed nor shared.

        >>> cards = ["K♥", "3♣", "K♠", "8♦", "3♥"]
        >>> hand = PokerHand(cards)
        >>> cards
        ['K♥', '3♣', 'K♠', '8♦', '3♥']
        >>> cards[0] = "2♦"
        >>> "K♥" in hand, "2♦" in hand
        (True, False)
        """
        self._cards = tuple(cards)
        if len(self._cards) != 5 or len(DECK.intersection(self._cards)) != 5:
            raise ValueError(f"A hand is five different cards such as 'T♦', not {cards!r}.")
        values = sorted([VALUES[card[0]] for card in self._cards], reverse=True)
        suits = {card[1] for card in self._cards}
        self._strength = rate(tuple(values), len(suits) == 1)

    def __contains__(self, card: str) -> bool:
        """Return whether the hand holds a card with this rank and this suit.

        >>> hand = PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])
        >>> "8♦" in hand
        True
        >>> "A♠" in hand
        False
        """
        return card in self._cards

    def __repr__(self) -> str:
        """Return Python source that makes a PokerHand with the same cards.

        >>> twin = eval(repr(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])))
        >>> isinstance(twin, PokerHand)
        True
        >>> "8♦" in twin, "A♠" in twin
        (True, False)
        """
        return f"PokerHand({list(self._cards)!r})"

    def __int__(self) -> int:
        """Return the number of the hand's category, from 0 (high card) to 9 (royal flush).

        >>> int(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        2
        >>> int(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        5
        """
        category, _ = self._strength
        return int(category)

    def describe(self) -> str:
        """Return the name of the hand's category, spelled as in README.md.

        >>> PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]).describe()
        'two pair'
        >>> PokerHand(["7♠", "7♦", "Q♣", "7♥", "2♠"]).describe()
        'three of a kind'
        """
        category, _ = self._strength
        return category.name.lower().replace("_", " ")

    def __str__(self) -> str:
        """Return the cards in the order given, then the category's name in parentheses.

        >>> str(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        'K♥ 3♣ K♠ 8♦ 3♥ (two pair)'
        >>> str(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        '2♦ 9♦ J♦ 4♦ Q♦ (flush)'
        """
        return f"{' '.join(self._cards)} ({self.describe()})"

    def __hash__(self) -> int:
        """Return the same number for hands that tie, as sets and dicts require."""
        return hash(self._strength)

    def __eq__(self, other: object) -> bool:
        """Return whether the two hands tie. Python answers `!=` with the opposite.

        >>> nines = PokerHand(["9♠", "9♥", "K♦", "6♣", "2♠"])
        >>> nines == PokerHand(["2♥", "6♦", "9♣", "9♦", "K♠"])
        True
        >>> jacks = PokerHand(["J♠", "J♥", "K♦", "6♣", "2♠"])
        >>> nines == jacks, nines != jacks
        (False, True)
        """
        if not isinstance(other, PokerHand):
            return NotImplemented
        return self._strength == other._strength

    def __lt__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair < two_pair, two_pair < pair
        (True, False)
        """
        if not isinstance(other, PokerHand):
            return NotImplemented
        return self._strength < other._strength

    def __gt__(self, other: "PokerHand") -> bool:
        """Return whether this hand beats the other.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair > two_pair, two_pair > pair
        (False, True)
        """
        if not isinstance(other, PokerHand):
            return NotImplemented
        return self._strength > other._strength

    def __le__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair <= two_pair, two_pair <= pair
        (True, False)
        """
        if not isinstance(other, PokerHand):
            return NotImplemented
        return self._strength <= other._strength

    def __ge__(self, other: "PokerHand") -> bool:
        """Return whether this hand beats the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair >= two_pair, two_pair >= pair
        (False, True)
        """
        if not isinstance(other, PokerHand):
            return NotImplemented
        return self._strength >= other._strength
