"""Five-card poker hands that Python can print, search and compare."""

from collections import Counter
from collections.abc import Sequence
from functools import total_ordering

RANKS = "23456789TJQKA"
SUITS = "♠♣♥♦"
NAMES = [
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
]
VALUES = {rank: value for value, rank in enumerate(RANKS, start=2)}
SHAPES = {(4, 1): 7, (3, 2): 6, (3, 1, 1): 3, (2, 2, 1): 2, (2, 1, 1, 1): 1}
WHEEL = (14, 5, 4, 3, 2)


def _straight_top(ranks: tuple[int, ...]) -> int | None:
    """Return the top card if the ranks, highest first, make a straight."""
    if ranks == WHEEL:
        return 5
    if len(ranks) == 5 and ranks[0] - ranks[-1] == 4:
        return ranks[0]
    return None


def _strength(cards: Sequence[str]) -> tuple[int, ...]:
    """Return the category, then the ranks in the order that breaks ties."""
    counts = Counter(VALUES[rank] for rank, _ in cards)
    ranks = tuple(sorted(counts, key=lambda value: (counts[value], value), reverse=True))
    shape = tuple(counts[value] for value in ranks)
    flush = len({suit for _, suit in cards}) == 1
    top = _straight_top(ranks)
    if top and flush:
        return (9 if top == VALUES["A"] else 8, top)
    if top:
        return (4, top)
    return (5 if flush else SHAPES.get(shape, 0), *ranks)


@total_ordering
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
        self._key = _strength(self._cards)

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
        return self._key[0]

    def describe(self) -> str:
        """Return the name of the hand's category, spelled as in README.md.

        >>> PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]).describe()
        'two pair'
        >>> PokerHand(["7♠", "7♦", "Q♣", "7♥", "2♠"]).describe()
        'three of a kind'
        """
        return NAMES[int(self)]

    def __str__(self) -> str:
        """Return the cards in the order given, then the category's name in parentheses.

        >>> str(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        'K♥ 3♣ K♠ 8♦ 3♥ (two pair)'
        >>> str(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        '2♦ 9♦ J♦ 4♦ Q♦ (flush)'
        """
        return f"{' '.join(self._cards)} ({self.describe()})"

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
        return self._key == other._key

    def __lt__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair < two_pair, two_pair < pair
        (True, False)
        """
        return self._key < other._key
