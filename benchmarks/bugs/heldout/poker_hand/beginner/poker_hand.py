"""Five-card poker hands that Python can print, search and compare."""

from collections.abc import Sequence

RANKS = "23456789TJQKA"
SUITS = "♠♣♥♦"
NAMES = [
    "high card", "one pair", "two pair", "three of a kind", "straight",
    "flush", "full house", "four of a kind", "straight flush", "royal flush",
]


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
        self.cards = list(cards)
        self.values = []
        for card in self.cards:
            self.values.append(RANKS.index(card[0]) + 2)
        self.values.sort(reverse=True)
        if self.values == [14, 5, 4, 3, 2]:
            self.values = [5, 4, 3, 2, 1]
        self.category = self.find_category()
        self.score = [self.category] + self.tie_breakers()

    def is_flush(self):
        for card in self.cards:
            if card[1] != self.cards[0][1]:
                return False
        return True

    def is_straight(self):
        for i in range(4):
            if self.values[i] != self.values[i + 1] + 1:
                return False
        return True

    def count_values(self):
        counts = {}
        for value in self.values:
            if value in counts:
                counts[value] += 1
            else:
                counts[value] = 1
        return counts

    def find_category(self):
        sizes = list(self.count_values().values())
        if self.is_straight() and self.is_flush():
            if self.values[0] == 14:
                return 9
            return 8
        if 4 in sizes:
            return 7
        if 3 in sizes and 2 in sizes:
            return 6
        if self.is_flush():
            return 5
        if self.is_straight():
            return 4
        if 3 in sizes:
            return 3
        if sizes.count(2) == 2:
            return 2
        if 2 in sizes:
            return 1
        return 0

    def tie_breakers(self):
        counts = self.count_values()
        order = []
        for size in [4, 3, 2, 1]:
            for value in counts:
                if counts[value] == size:
                    order.append(value)
        return order

    def __contains__(self, card: str) -> bool:
        """Return whether the hand holds a card with this rank and this suit.

        >>> hand = PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])
        >>> "8♦" in hand
        True
        >>> "A♠" in hand
        False
        """
        return card in self.cards

    def __repr__(self) -> str:
        """Return Python source that makes a PokerHand with the same cards.

        >>> twin = eval(repr(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"])))
        >>> isinstance(twin, PokerHand)
        True
        >>> "8♦" in twin, "A♠" in twin
        (True, False)
        """
        return "PokerHand(" + str(self.cards) + ")"

    def __int__(self) -> int:
        """Return the number of the hand's category, from 0 (high card) to 9 (royal flush).

        >>> int(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        2
        >>> int(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        5
        """
        return self.category

    def describe(self) -> str:
        """Return the name of the hand's category, spelled as in README.md.

        >>> PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]).describe()
        'two pair'
        >>> PokerHand(["7♠", "7♦", "Q♣", "7♥", "2♠"]).describe()
        'three of a kind'
        """
        return NAMES[self.category]

    def __str__(self) -> str:
        """Return the cards in the order given, then the category's name in parentheses.

        >>> str(PokerHand(["K♥", "3♣", "K♠", "8♦", "3♥"]))
        'K♥ 3♣ K♠ 8♦ 3♥ (two pair)'
        >>> str(PokerHand(["2♦", "9♦", "J♦", "4♦", "Q♦"]))
        '2♦ 9♦ J♦ 4♦ Q♦ (flush)'
        """
        return " ".join(self.cards) + " (" + self.describe() + ")"

    def __eq__(self, other: object) -> bool:
        """Return whether the two hands tie. Python answers `!=` with the opposite.

        >>> nines = PokerHand(["9♠", "9♥", "K♦", "6♣", "2♠"])
        >>> nines == PokerHand(["2♥", "6♦", "9♣", "9♦", "K♠"])
        True
        >>> jacks = PokerHand(["J♠", "J♥", "K♦", "6♣", "2♠"])
        >>> nines == jacks, nines != jacks
        (False, True)
        """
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
        return self.score > other.score

    def __le__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair <= two_pair, two_pair <= pair
        (True, False)
        """
        return self.score <= other.score

    def __ge__(self, other: "PokerHand") -> bool:
        """Return whether this hand beats the other or ties with it.

        >>> pair = PokerHand(["A♠", "A♥", "K♦", "6♣", "2♠"])
        >>> two_pair = PokerHand(["4♠", "4♥", "3♦", "3♣", "9♠"])
        >>> pair >= two_pair, two_pair >= pair
        (False, True)
        """
        return self.score >= other.score
