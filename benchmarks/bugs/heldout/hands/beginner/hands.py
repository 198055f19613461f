"""Poker hands of five and of seven cards. README.md has the rules.

A card is an int from 0 to 51. Its suit is `card % 4`, in the order ♠ ♣ ♥ ♦.
Its rank is `card // 4`, where 0 is the ace, 1 the two and 12 the king.
"""

from collections.abc import Sequence
from itertools import combinations

from notation import RANKS, SUITS


def worth(card):
    rank = card // 4
    if rank == 0:
        return 14
    return rank + 1


def show(cards):
    names = []
    for card in cards:
        names.append(RANKS[card // 4] + SUITS[card % 4])
    return " ".join(names)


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
        return show(self.cards)

    def category(self) -> int:
        """Return the category, from 0 (high card) to 9 (royal flush).

        >>> from notation import parse
        >>> int(Hand5(parse("K♥ 3♣ K♠ 8♦ 3♥")).category())
        2
        >>> int(Hand5(parse("9♦ 6♣ 8♠ 5♦ 7♥")).category())
        4
        """
        values = self.ordered_values()
        most = values.count(values[0])
        different = len(set(values))
        suits = []
        for card in self.cards:
            suits.append(card % 4)
        flush = suits.count(suits[0]) == 5
        straight = different == 5 and values[0] - values[4] == 4
        if straight and flush and values[0] == 14:
            return 9
        elif straight and flush:
            return 8
        elif most == 4:
            return 7
        elif most == 3 and different == 2:
            return 6
        elif flush:
            return 5
        elif straight:
            return 4
        elif most == 3:
            return 3
        elif different == 3:
            return 2
        elif different == 4:
            return 1
        else:
            return 0

    def ordered_values(self):
        """The values, with the biggest group first."""
        values = [worth(card) for card in self.cards]
        pairs = []
        for value in values:
            pairs.append((values.count(value), value))
        pairs.sort(reverse=True)
        result = [pair[1] for pair in pairs]
        if result == [14, 5, 4, 3, 2]:
            result = [5, 4, 3, 2, 1]
        return result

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
        difference = self.category() - other.category()
        if difference != 0:
            return difference
        mine = self.ordered_values()
        theirs = other.ordered_values()
        for i in range(5):
            if mine[i] != theirs[i]:
                return mine[i] - theirs[i]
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
        self.cards = cards[:]

    def __str__(self) -> str:
        """Name all seven cards in the order given, with one space between them.

        >>> print(Hand7([51, 0, 38, 5, 24, 9, 46]))
        K♦ A♠ T♥ 2♣ 7♠ 3♣ Q♥
        """
        text = show(self.cards)
        return text

    def best(self) -> Hand5:
        """Return a strongest Hand5 among the seven cards. If several tie, any of them will do.

        >>> from notation import parse
        >>> five = Hand7(parse("K♥ 3♥ 9♠ K♠ 2♥ 9♥ J♥")).best()
        >>> isinstance(five, Hand5)
        True
        >>> sorted(five.cards) == sorted(parse("K♥ J♥ 9♥ 3♥ 2♥"))
        True
        """
        best_hand = Hand5(self.cards[:5])
        for five in combinations(self.cards, 5):
            hand = Hand5(five)
            if hand.compareTo(best_hand) > 0:
                best_hand = hand
        return best_hand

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
    counts = [0] * 10
    for seven in combinations(deck, 7):
        number = Hand7(list(seven)).category()
        counts[number] += 1
    return counts
