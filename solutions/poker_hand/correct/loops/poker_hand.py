"""First-year style: no imports, a tally of ranks, and one three-way comparison."""

NUMBERS = {"T": 10, "J": 11, "Q": 12, "K": 13, "A": 14}
NAMES = {
    9: "royal flush",
    8: "straight flush",
    7: "four of a kind",
    6: "full house",
    5: "flush",
    4: "straight",
    3: "three of a kind",
    2: "two pair",
    1: "one pair",
    0: "high card",
}


def number(card: str) -> int:
    """The rank of a card, from 2 to 14."""
    if card[0] in NUMBERS:
        return NUMBERS[card[0]]
    return int(card[0])


def top_of_straight(tally: list[int]) -> int:
    """The top card of the straight, or 0 if there is none."""
    in_a_row = min(tally[14], 1)
    for rank in range(2, 15):
        if tally[rank] == 1:
            in_a_row += 1
        else:
            in_a_row = 0
        if in_a_row == 5:
            return rank
    return 0


class PokerHand:
    """Five cards."""

    def __init__(self, cards: list[str]) -> None:
        self.hand = []
        tally = [0] * 16
        flush = True
        for card in cards:
            self.hand.append(card)
            tally[number(card)] += 1
            if card[1] != cards[0][1]:
                flush = False
        top = top_of_straight(tally)

        if flush and top == 14:
            self.kind = 9
        elif flush and top:
            self.kind = 8
        elif 4 in tally:
            self.kind = 7
        elif 3 in tally and 2 in tally:
            self.kind = 6
        elif flush:
            self.kind = 5
        elif top:
            self.kind = 4
        elif 3 in tally:
            self.kind = 3
        else:
            self.kind = tally.count(2)

        self.deciders = []
        for size in [4, 3, 2, 1]:
            for rank in range(14, 1, -1):
                if tally[rank] == size:
                    self.deciders.append(rank)
        if top:
            self.deciders = [top]

    def compare(self, other: "PokerHand") -> int:
        """Negative if this hand loses, positive if it wins, and 0 for a tie."""
        if self.kind != other.kind:
            return self.kind - other.kind
        for i in range(len(self.deciders)):
            if self.deciders[i] != other.deciders[i]:
                return self.deciders[i] - other.deciders[i]
        return 0

    def describe(self) -> str:
        """The category's name."""
        return NAMES[self.kind]

    def __int__(self) -> int:
        return self.kind

    def __contains__(self, card: str) -> bool:
        return self.hand.count(card) == 1

    def __repr__(self) -> str:
        return "PokerHand(" + str(self.hand) + ")"

    def __str__(self) -> str:
        text = ""
        for card in self.hand:
            text += card + " "
        return text + "(" + self.describe() + ")"

    def __eq__(self, other: "PokerHand") -> bool:
        return self.compare(other) == 0

    def __ne__(self, other: "PokerHand") -> bool:
        return self.compare(other) != 0

    def __lt__(self, other: "PokerHand") -> bool:
        return self.compare(other) < 0

    def __le__(self, other: "PokerHand") -> bool:
        return self.compare(other) <= 0

    def __gt__(self, other: "PokerHand") -> bool:
        return self.compare(other) > 0

    def __ge__(self, other: "PokerHand") -> bool:
        return self.compare(other) >= 0
