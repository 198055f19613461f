"""Given code: cards as people type them. The grader uses its own copy."""

import re
from collections.abc import Iterable

RANKS = "A23456789TJQK"
SUITS = "♠♣♥♦"
LETTERS = "schd"

# Phones and web pages add hollow suits, and an invisible character that asks for an emoji.
_TIDY = str.maketrans(SUITS + "♤♧♡♢,", LETTERS * 2 + " ", "\ufe0e\ufe0f")


def parse(text: str) -> list[int]:
    """Return the numbers of the cards in `text`, or raise ValueError.

    >>> parse("A♠ K♦")
    [0, 51]
    >>> parse("as, 10h Tc2d")
    [0, 38, 37, 7]
    """
    cards = []
    for word in text.replace(",", " ").split():
        tidy = word.translate(_TIDY).lower().replace("10", "t")
        if not re.fullmatch(f"([{RANKS.lower()}][{LETTERS}])+", tidy):
            raise ValueError(
                f"{word!r} is not a card. Type a rank (2 to 10, T, J, Q, K or A) "
                "and then a suit (s, c, h or d), as in As or 10h."
            )
        for rank, suit in zip(tidy[::2], tidy[1::2], strict=True):
            cards.append(4 * RANKS.index(rank.upper()) + LETTERS.index(suit))
    return cards


def show(cards: Iterable[int], suits: str = SUITS) -> str:
    """Return the cards' names.

    >>> show([0, 51])
    'A♠ K♦'
    """
    return " ".join(RANKS[card // 4] + suits[card % 4] for card in cards)
