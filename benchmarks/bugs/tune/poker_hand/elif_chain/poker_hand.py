"""Five-card poker hands."""

VALUES = {"2": 2, "3": 3, "4": 4, "5": 5, "6": 6, "7": 7, "8": 8, "9": 9,
          "T": 10, "J": 11, "Q": 12, "K": 13, "A": 14}
NAMES = ["high card", "one pair", "two pair", "three of a kind", "straight",
         "flush", "full house", "four of a kind", "straight flush", "royal flush"]


class PokerHand:
    def __init__(self, cards):
        self.cards = list(cards)
        self.values = []
        for card in self.cards:
            self.values.append(VALUES[card[0]])
        self.values.sort(reverse=True)
        # the ace is low in A-2-3-4-5
        if self.values == [14, 5, 4, 3, 2]:
            self.values = [5, 4, 3, 2, 1]
        self.category = self.find_category()
        self.tiebreak = self.groups(4) + self.groups(3) + self.groups(2) + self.groups(1)

    def groups(self, size):
        """Values that are in the hand exactly size times, highest first."""
        found = []
        for v in self.values:
            if self.values.count(v) == size and v not in found:
                found.append(v)
        return found

    def is_flush(self):
        suit = self.cards[0][1]
        for card in self.cards:
            if card[1] != suit:
                return False
        return True

    def is_straight(self):
        for i in range(4):
            if self.values[i] - self.values[i + 1] != 1:
                return False
        return True

    def find_category(self):
        pairs = len(self.groups(2))
        threes = len(self.groups(3))
        if self.is_straight() and self.is_flush():
            if self.values[0] == 14:
                return 9
            return 8
        elif len(self.groups(4)) == 1:
            return 7
        elif threes == 1 and pairs == 1:
            return 6
        elif self.is_flush():
            return 5
        elif self.is_straight():
            return 4
        elif threes == 1:
            return 3
        elif pairs == 2:
            return 2
        elif pairs == 1:
            return 1
        else:
            return 0

    def __contains__(self, card):
        return card in self.cards

    def __repr__(self):
        return "PokerHand(" + str(self.cards) + ")"

    def __int__(self):
        return self.category

    def describe(self):
        return NAMES[self.category]

    def __str__(self):
        return " ".join(self.cards) + " (" + self.describe() + ")"

    def __eq__(self, other):
        return self.category == other.category and self.tiebreak == other.tiebreak

    def __lt__(self, other):
        if self.category != other.category:
            return self.category < other.category
        for i in range(len(self.tiebreak)):
            if self.tiebreak[i] < other.tiebreak[i]:
                return True
            elif self.tiebreak[i] > other.tiebreak[i]:
                return False
        return False

    def __gt__(self, other):
        return other < self

    def __le__(self, other):
        return self < other or self == other

    def __ge__(self, other):
        return self > other or self == other
