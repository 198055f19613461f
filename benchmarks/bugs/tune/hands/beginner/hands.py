"""Poker hands of five and of seven cards. README.md has the rules.

A card is an int from 0 to 51. Its suit is `card % 4`, in the order ♠ ♣ ♥ ♦.
Its rank is `card // 4`, where 0 is the ace, 1 the two and 12 the king.
"""

from collections.abc import Sequence
from itertools import combinations

from notation import RANKS, SUITS


def card_names(cards):
    """Return the names of the cards with spaces between."""
    names = []
    for card in cards:
        names.append(RANKS[card // 4] + SUITS[card % 4])
    return " ".join(names)


def get_values(cards):
    """Return what the cards are worth, highest first."""
    values = []
    for card in cards:
        value = card // 4 + 1
        if value == 1:
            value = 14
        values.append(value)
    values.sort(reverse=True)
    if values == [14, 5, 4, 3, 2]:
        values = [5, 4, 3, 2, 1]
    return values


def is_flush(cards):
    """Return whether the cards have one suit."""
    for card in cards:
        if card % 4 != cards[0] % 4:
            return False
    return True


def is_straight(values):
    """Return whether the values are five in a row."""
    for i in range(4):
        if values[i] != values[i + 1] + 1:
            return False
    return True


def tie_order(cards):
    """Return the values in the order that breaks a tie."""
    values = get_values(cards)
    order = []
    for size in [4, 3, 2, 1]:
        for value in values:
            if values.count(value) == size and value not in order:
                order.append(value)
    return order


class Hand5:
    """Five different cards, ranked by the rules of poker."""

    def __init__(self, cards: Sequence[int]) -> None:
        """Keep the five card numbers, which come in any order, in the field `cards`.

        >>> sorted(Hand5([51, 0, 38, 5, 24]).cards)
        [0, 5, 24, 38, 51]
        >>> sorted(Hand5([4, 3, 2, 1, 0]).cards)
        [0, 1, 2, 3, 4]
        """
        self.cards = list(cards)

    def __str__(self) -> str:
        """Name the cards in the order given, with one space between them.

        >>> print(Hand5([51, 0, 38, 5, 24]))
        K♦ A♠ T♥ 2♣ 7♠
        >>> print(Hand5([0, 1, 2, 3, 4]))
        A♠ A♣ A♥ A♦ 2♠
        """
        return card_names(self.cards)

    def category(self) -> int:
        """Return the category, from 0 (high card) to 9 (royal flush).

        >>> from notation import parse
        >>> int(Hand5(parse("K♥ 3♣ K♠ 8♦ 3♥")).category())
        2
        >>> int(Hand5(parse("9♦ 6♣ 8♠ 5♦ 7♥")).category())
        4
        """
        values = get_values(self.cards)
        counts = []
        for value in set(values):
            counts.append(values.count(value))
        counts.sort()
        flush = is_flush(self.cards)
        straight = is_straight(values)
        if straight and flush and values[0] == 14:
            return 9
        if straight and flush:
            return 8
        if counts == [1, 4]:
            return 7
        if counts == [2, 3]:
            return 6
        if flush:
            return 5
        if straight:
            return 4
        if counts == [1, 1, 3]:
            return 3
        if counts == [1, 2, 2]:
            return 2
        if counts == [1, 1, 1, 2]:
            return 1
        return 0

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
        if self.category() != other.category():
            return self.category() - other.category()
        mine = tie_order(self.cards)
        theirs = tie_order(other.cards)
        for i in range(len(mine)):
            if mine[i] > theirs[i]:
                return 1
            if mine[i] < theirs[i]:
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
        self.cards = list(cards)

    def __str__(self) -> str:
        """Name all seven cards in the order given, with one space between them.

        >>> print(Hand7([51, 0, 38, 5, 24, 9, 46]))
        K♦ A♠ T♥ 2♣ 7♠ 3♣ Q♥
        """
        return card_names(self.cards)

    def best(self) -> Hand5:
        """Return a strongest Hand5 among the seven cards. If several tie, any of them will do.

        >>> from notation import parse
        >>> five = Hand7(parse("K♥ 3♥ 9♠ K♠ 2♥ 9♥ J♥")).best()
        >>> isinstance(five, Hand5)
        True
        >>> sorted(five.cards) == sorted(parse("K♥ J♥ 9♥ 3♥ 2♥"))
        True
        """
        best = None
        for i in range(7):
            for j in range(i + 1, 7):
                five = list(self.cards)
                five.pop(j)
                five.pop(i)
                hand = Hand5(five)
                if best is None or hand.compareTo(best) > 0:
                    best = hand
        return best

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
    totals = [0] * 10
    for seven in combinations(deck, 7):
        number = Hand7(seven).category()
        totals[number] = totals[number] + 1
    return totals
