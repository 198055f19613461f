"""Poker hands of five and of seven cards."""

from itertools import combinations

from notation import RANKS, SUITS


def worth(card):
    """2 for a two, up to 14 for an ace."""
    rank = card // 4
    if rank == 0:
        return 14
    return rank + 1


def cards_to_string(cards):
    names = []
    for card in cards:
        names.append(RANKS[card // 4] + SUITS[card % 4])
    return " ".join(names)


class Hand5:
    def __init__(self, cards):
        self.cards = list(cards)

    def __str__(self):
        return cards_to_string(self.cards)

    def ordered(self):
        """The different values: biggest group first, then highest first."""
        counts = {}
        for card in self.cards:
            v = worth(card)
            if v in counts:
                counts[v] += 1
            else:
                counts[v] = 1
        groups = []
        for v in counts:
            groups.append((counts[v], v))
        groups.sort(reverse=True)
        sizes = [g[0] for g in groups]
        values = [g[1] for g in groups]
        if values == [14, 5, 4, 3, 2]:
            values = [5, 4, 3, 2, 1]
        return sizes, values

    def category(self):
        sizes, values = self.ordered()
        suits = set()
        for card in self.cards:
            suits.add(card % 4)
        flush = len(suits) == 1
        straight = len(values) == 5 and values[0] - values[4] == 4

        if straight and flush and values[0] == 14:
            return 9
        if straight and flush:
            return 8
        if sizes[0] == 4:
            return 7
        if sizes == [3, 2]:
            return 6
        if flush:
            return 5
        if straight:
            return 4
        if sizes[0] == 3:
            return 3
        if sizes == [2, 2, 1]:
            return 2
        if sizes[0] == 2:
            return 1
        return 0

    def compareTo(self, other):
        diff = self.category() - other.category()
        if diff != 0:
            return diff
        mine = self.ordered()[1]
        theirs = other.ordered()[1]
        for i in range(len(mine)):
            if mine[i] != theirs[i]:
                return mine[i] - theirs[i]
        return 0


class Hand7:
    def __init__(self, cards):
        self.cards = list(cards)

    def __str__(self):
        return cards_to_string(self.cards)

    def best(self):
        winner = None
        for five in combinations(self.cards, 5):
            hand = Hand5(five)
            if winner is None or hand.compareTo(winner) > 0:
                winner = hand
        return winner

    def category(self):
        return self.best().category()

    def compareTo(self, other):
        return self.best().compareTo(other.best())


def census(deck):
    totals = [0] * 10
    for seven in combinations(deck, 7):
        cat = Hand7(seven).category()
        totals[cat] += 1
    return totals
