"""Five-card poker hands that Python can print, search and compare."""

from collections.abc import Sequence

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
GROUPS = {
    (1, 1, 1, 1, 1): "high card",
    (2, 1, 1, 1): "one pair",
    (2, 2, 1): "two pair",
    (3, 1, 1): "three of a kind",
    (3, 2): "full house",
    (4, 1): "four of a kind",
}


def score(cards: list[str]) -> list[int]:
    """Return the category's number and then the ranks, the most important first."""
    ranks = [card[0] for card in cards]
    sizes = []
    order = ""
    for size in (4, 3, 2, 1):
        for rank in reversed(RANKS):
            if ranks.count(rank) == size:
                sizes.append(size)
                order += rank
    is_flush = len({card[1] for card in cards}) == 1
    is_straight = len(order) == 5 and order in RANKS[::-1]
    if order == "A5432":
        is_straight = True
        order = "5"

    if is_straight and is_flush:
        name = "royal flush" if order[0] == "A" else "straight flush"
    elif is_flush:
        name = "flush"
    elif is_straight:
        name = "straight"
    else:
        name = GROUPS[tuple(sizes)]
    return [NAMES.index(name)] + [RANKS.index(rank) for rank in order]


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
        self.text = " ".join(cards)
        self.score = score(self.text.split())

    def __contains__(self, card: str) -> bool:
        """Return whether the hand holds this very card, rank and suit alike.

        >>> hand = PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])
        >>> "8♦" in hand
        True
        >>> "A♠" in hand
        False
        """
        return card in self.text.split()

    def __repr__(self) -> str:
        """Return Python source that makes a PokerHand with the same cards.

        >>> twin = eval(repr(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])))
        >>> isinstance(twin, PokerHand)
        True
        >>> "8♦" in twin, "A♠" in twin
        (True, False)
        """
        return f"PokerHand({self.text!r}.split())"

    def __int__(self) -> int:
        """Return the number of the hand's category, from 0 (high card) to 9 (royal flush).

        >>> int(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        2
        >>> int(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        5
        """
        return NAMES.index(self.describe())

    def describe(self) -> str:
        """Return the name of the hand's category, spelled as in README.md.

        >>> PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]).describe()
        'two pair'
        >>> PokerHand(["7♠", "7♦", "Q♣", "7♥", "2♠"]).describe()
        'three of a kind'
        """
        return NAMES[self.score[0]]

    def __str__(self) -> str:
        """Return the cards in the order given, then the category's name in parentheses.

        >>> str(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        'K♥ 3♣ K♠ 8♦ 3♥ (two pair)'
        >>> str(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        '2♦ 9♦ J♦ 4♦ Q♦ (flush)'
        """
        return f"{self.text} ({self.describe()})"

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
        return self.score == other.score

    def __lt__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair < two_pair, two_pair < pair
        (True, False)
        """
        return self.score < other.score

    def __gt__(self, other: "PokerHand") -> bool:
        """Return whether this hand beats the other.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair > two_pair, two_pair > pair
        (False, True)
        """
        return other < self

    def __le__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair <= two_pair, two_pair <= pair
        (True, False)
        """
        return not other < self

    def __ge__(self, other: "PokerHand") -> bool:
        """Return whether this hand beats the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair >= two_pair, two_pair >= pair
        (False, True)
        """
        return not self < other
