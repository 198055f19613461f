"""Judging Hand7.best(), where several answers can be right."""

from collections.abc import Callable, Sequence
from itertools import combinations

from hands_oracle import CATEGORIES, NAME, Worth, names, worth
from hands_samples import Cards

from grader import Cases, Student

NUMBERS = {name: card for card, name in enumerate(NAME)} | {card: card for card in range(52)}


def five_cards(value: object) -> list[int] | None:
    """Read five different cards from their names or their numbers."""
    words = value.split() if isinstance(value, str) else value
    if not (isinstance(words, list) and all(isinstance(word, str | int) for word in words)):
        return None
    cards = {NUMBERS[word] for word in words if word in NUMBERS}
    return sorted(cards) if len(cards) == len(words) == 5 else None


def category_of(value: object) -> Worth:
    five = five_cards(value)
    return worth(five)[:1] if five else ()


class Best:
    """Any five of a hand's cards that are worth as much as it is, to `depth` places."""

    def __init__(self, hand: Cards, depth: int) -> None:
        self.hand, self.depth = hand, depth

    def matches(self, value: object) -> bool:
        five = five_cards(value)
        if five is None or not set(five) <= set(self.hand):
            return False
        return worth(five)[: self.depth] == worth(self.hand)[: self.depth]

    def __repr__(self) -> str:
        five = max(combinations(self.hand, 5), key=worth)
        return f"{names(five)} ({CATEGORIES[worth(five)[0]]}), or five as good, in any order"


class BestCases:
    """Reports show the five cards by name, unless Hand5's str() cannot be relied on."""

    def __init__(self, hands: Sequence[Cards], depth: int = 6) -> None:
        inputs = {"cards": [names(hand) for hand in hands]}
        right = [Best(hand, depth) for hand in hands]
        best = "Hand7(parse($cards)).best()"
        self.by_name = Cases(inputs=inputs, expect={f"str({best})": right})
        self.by_number = Cases(inputs=inputs, expect={f"sorted({best}.cards)": right})

    def expect(self, student: Student, symptom: str | Callable[[object], object]) -> None:
        cases = self.by_name if student.passed("test_hand5_str") else self.by_number
        student.expect_all(cases, same=Best.matches, symptom=symptom)
