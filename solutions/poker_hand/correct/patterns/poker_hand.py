"""A hand is a tuple of cards, read with regular expressions over its sorted ranks."""

import re
from functools import cached_property

# Ranks become letters that sort in order: a is the two and m the ace.
LETTERS = str.maketrans("23456789TJQKA", "abcdefghijklm")
RUN = "|".join("mlkjihgfedcba"[top : top + 5] for top in range(9)) + "|m(dcba)"
# A pattern sees the ranks from high to low, then ! for a flush. Its groups break ties first.
RULES = [
    ("royal flush", "mlkji!"),
    ("straight flush", f"(?:{RUN})!"),
    ("four of a kind", r"(.)\1\1\1"),
    ("full house", r"(.)\1\1(.)\2|(.)\3(.)\4\4"),
    ("flush", "!"),
    ("straight", RUN),
    ("three of a kind", r"(.)\1\1"),
    ("two pair", r"(.)\1.?(.)\2"),
    ("one pair", r"(.)\1"),
    ("high card", ""),
]


class PokerHand(tuple):
    """Five cards. `in` comes from tuple, whose comparisons all have to be replaced."""

    @cached_property
    def rating(self) -> tuple[int, str, str]:
        """The category's number, the ranks that break a tie, and the category's name."""
        ranks = "".join(sorted((card[0].translate(LETTERS) for card in self), reverse=True))
        text = ranks + "!" * (len({card[1] for card in self}) == 1)
        for place, (name, pattern) in enumerate(RULES):
            if found := re.search(pattern, text):
                leading = sorted(filter(None, found.groups()), key=ranks.count, reverse=True)
                return 9 - place, "".join(leading) + ranks, name
        raise AssertionError("The last rule fits every hand.")

    def describe(self) -> str:
        """The category's name."""
        return self.rating[2]

    def __int__(self) -> int:
        return self.rating[0]

    def __repr__(self) -> str:
        return f"PokerHand({sorted(self)})"

    def __str__(self) -> str:
        return "{} {} {} {} {} ({})".format(*self, self.describe())

    def __gt__(self, other: "PokerHand") -> bool:
        return self.rating > other.rating

    def __lt__(self, other: "PokerHand") -> bool:
        return other > self

    def __ge__(self, other: "PokerHand") -> bool:
        return not other > self

    def __le__(self, other: "PokerHand") -> bool:
        return not self > other

    def __ne__(self, other: "PokerHand") -> bool:
        return self > other or other > self

    def __eq__(self, other: "PokerHand") -> bool:
        return not self.__ne__(other)
