"""Given code: write cards by name instead of by number. The grader uses its own copy."""

RANKS = "A23456789TJQK"
SUITS = "♠♣♥♦"

_CARDS = {
    RANKS[card // 4] + suits[card % 4]: card for card in range(52) for suits in (SUITS, "schd")
}


def parse(text: str) -> list[int]:
    """Return the numbers of the cards named in `text`. A suit is a symbol or one of `schd`.

    >>> parse("A♠ A♦ 2♠ K♦")
    [0, 3, 4, 51]
    >>> parse("As Th")
    [0, 38]
    """
    try:
        return [_CARDS[name] for name in text.split()]
    except KeyError as error:
        raise ValueError(f"{error} is not a card. Write cards like this: 'As Th 7d 2c'.") from None
