"""Five-card poker hands, written plainly and without a cache, as a student would."""

from collections import Counter

RANKS = "23456789TJQKA"
NAMES = (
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
)
SHAPES = {(2, 1, 1, 1): 1, (2, 2, 1): 2, (3, 1, 1): 3, (3, 2): 6, (4, 1): 7}


class PokerHand:
    """Five different cards."""

    def __init__(self, cards: list[str]) -> None:
        """Make a hand from five cards, each a rank and then a suit."""
        self.cards = list(cards)
        counts = Counter(RANKS.index(card[0]) for card in cards)
        ranks = sorted(counts, key=lambda rank: (counts[rank], rank), reverse=True)
        if ranks == [12, 3, 2, 1, 0]:
            ranks = [3, 2, 1, 0, -1]
        category = SHAPES.get(tuple(counts[rank % 13] for rank in ranks), 0)
        if not category:
            straight = ranks[0] - ranks[4] == 4
            if len({card[1] for card in cards}) > 1:
                category = 4 if straight else 0
            elif straight:
                category = 9 if ranks[0] == 12 else 8
            else:
                category = 5
        self.strength = (category, ranks)

    def __contains__(self, card: str) -> bool:
        """Return whether the hand holds this card."""
        return card in self.cards

    def __int__(self) -> int:
        """Return the category, from 0 (high card) to 9 (royal flush)."""
        return self.strength[0]

    def describe(self) -> str:
        """Return the category's name, in lower case."""
        return NAMES[int(self)]

    def __eq__(self, other: object) -> bool:
        """Return whether the two hands tie."""
        return isinstance(other, PokerHand) and self.strength == other.strength

    def __lt__(self, other: "PokerHand") -> bool:
        """Return whether this hand loses to the other."""
        return self.strength < other.strength
