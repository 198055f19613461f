RANKS = "23456789TJQKA"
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


class PokerHand:
    def __init__(self, cards):
        self.cards = list(cards)

        values = []
        for card in self.cards:
            values.append(RANKS.index(card[0]) + 2)
        values.sort(reverse=True)
        if values == [14, 5, 4, 3, 2]:
            values = [5, 4, 3, 2, 1]

        fours = []
        threes = []
        pairs = []
        singles = []
        for v in values:
            n = values.count(v)
            if n == 4:
                fours.append(v)
            elif n == 3:
                threes.append(v)
            elif n == 2:
                if v not in pairs:
                    pairs.append(v)
            else:
                singles.append(v)

        flush = self.is_flush()
        straight = len(singles) == 5 and values[0] - values[4] == 4

        if straight and flush and values[0] == 14:
            self.category = 9
        elif straight and flush:
            self.category = 8
        elif len(fours) > 0:
            self.category = 7
        elif len(threes) > 0 and len(pairs) > 0:
            self.category = 6
        elif flush:
            self.category = 5
        elif straight:
            self.category = 4
        elif len(threes) > 0:
            self.category = 3
        elif len(pairs) == 2:
            self.category = 2
        elif len(pairs) == 1:
            self.category = 1
        else:
            self.category = 0

        self.score = [self.category] + fours + threes + pairs + singles

    def is_flush(self):
        for i in range(1, 5):
            if self.cards[i][1] != self.cards[0][1]:
                return False
        return True

    def __contains__(self, card):
        for c in self.cards:
            if c == card:
                return True
        return False

    def __repr__(self):
        return "PokerHand(" + str(self.cards) + ")"

    def __int__(self):
        return self.category

    def describe(self):
        return NAMES[self.category]

    def __str__(self):
        text = ""
        for card in self.cards:
            text = text + card + " "
        return text + "(" + self.describe() + ")"

    def __eq__(self, other):
        return self.score == other.score

    def __lt__(self, other):
        return self.score < other.score

    def __gt__(self, other):
        return self.score > other.score

    def __le__(self, other):
        return self.score <= other.score

    def __ge__(self, other):
        return self.score >= other.score
