"""Five-card poker hands that Python can print, search and compare."""

from collections.abc import Sequence

RANKS = "23456789TJQKA"
SUITS = "♠♣♥♦"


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
        raise NotImplementedError

    def __contains__(self, card: str) -> bool:
        """Return whether the hand holds a card with this rank and this suit.

        >>> hand = PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])
        >>> "8♦" in hand
        True
        >>> "A♠" in hand
        False
        """
        raise NotImplementedError

    def __repr__(self) -> str:
        """Return Python source that makes a PokerHand with the same cards.

        >>> twin = eval(repr(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])))
        >>> isinstance(twin, PokerHand)
        True
        >>> "8♦" in twin, "A♠" in twin
        (True, False)
        """
        raise NotImplementedError

    def __int__(self) -> int:
        """Return the number of the hand's category, from 0 (high card) to 9 (royal flush).

        >>> int(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        2
        >>> int(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        5
        """
        raise NotImplementedError

    def describe(self) -> str:
        """Return the name of the hand's category, spelled as in README.md.

        >>> PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]).describe()
        'two pair'
        >>> PokerHand(["7♠", "7♦", "Q♣", "7♥", "2♠"]).describe()
        'three of a kind'
        """
        raise NotImplementedError

    def __str__(self) -> str:
        """Return the cards in the order given, then the category's name in parentheses.

        >>> str(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        'K♥ 3♣ K♠ 8♦ 3♥ (two pair)'
        >>> str(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        '2♦ 9♦ J♦ 4♦ Q♦ (flush)'
        """
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        """Return whether the two hands tie. Python answers `!=` with the opposite.

        >>> nines = PokerHand(["9♠", "9♥", "K♦", "6♣", "2♠"])
        >>> nines == PokerHand(["2♥", "6♦", "9♣", "9♦", "K♠"])
        True
        >>> jacks = PokerHand(["J♠", "J♥", "K♦", "6♣", "2♠"])
        >>> nines == jacks, nines != jacks
        (False, True)
        """
        raise NotImplementedError

    def __lt__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair < two_pair, two_pair < pair
        (True, False)
        """
        raise NotImplementedError

    def __gt__(self, other: "PokerHand") -> bool:
        """Return whether this hand beats the other.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair > two_pair, two_pair > pair
        (False, True)
        """
        raise NotImplementedError

    def __le__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair <= two_pair, two_pair <= pair
        (True, False)
        """
        raise NotImplementedError

    def __ge__(self, other: "PokerHand") -> bool:
        """Return whether this hand beats the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair >= two_pair, two_pair >= pair
        (False, True)
        """
        raise NotImplementedError
