from itertools import combinations

from notation import RANKS, SUITS


def card_value(card):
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

    def counts(self):
        counts = [0] * 15
        for card in self.cards:
            counts[card_value(card)] += 1
        return counts

    def ordered_values(self):
        """Biggest group first, then highest first."""
        counts = self.counts()
        result = []
        for size in [4, 3, 2, 1]:
            for value in range(14, 1, -1):
                if counts[value] == size:
                    result.append(value)
        if result == [14, 5, 4, 3, 2]:
            result = [5, 4, 3, 2, 1]
        return result

    def category(self):
        counts = self.counts()
        values = self.ordered_values()

        flush = True
        for card in self.cards:
            if card % 4 != self.cards[0] % 4:
                flush = False
        straight = False
        if len(values) == 5 and values[0] - values[-1] == 4:
            straight = True

        if straight and flush:
            if values[0] == 14:
                return 9
            return 8
        elif 4 in counts:
            return 7
        elif 3 in counts and 2 in counts:
            return 6
        elif flush:
            return 5
        elif straight:
            return 4
        elif 3 in counts:
            return 3
        elif counts.count(2) == 2:
            return 2
        elif 2 in counts:
            return 1
        else:
            return 0

    def compareTo(self, other):
        difference = self.category() - other.category()
        if difference != 0:
            return difference
        mine = self.ordered_values()
        theirs = other.ordered_values()
        for i in range(len(mine)):
            if mine[i] > theirs[i]:
                return 1
            elif mine[i] < theirs[i]:
                return -1
        return 0


class Hand7:
    def __init__(self, cards):
        self.cards = list(cards)

    def __str__(self):
        return cards_to_string(self.cards)

    def best(self):
        best_hand = None
        # pick the two cards to leave out
        for i in range(7):
            for j in range(i + 1, 7):
                five = []
                for k in range(7):
                    if k != i and k != j:
                        five.append(self.cards[k])
                hand = Hand5(five)
                if best_hand is None or hand.compareTo(best_hand) > 0:
                    best_hand = hand
        return best_hand

    def category(self):
        return self.best().category()

    def compareTo(self, other):
        return self.best().compareTo(other.best())


def census(deck):
    totals = [0] * 10
    for seven in combinations(deck, 7):
        number = Hand7(seven).category()
        totals[number] += 1
    return totals
