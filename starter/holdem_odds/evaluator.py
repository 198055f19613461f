"""Given code: the strength of seven cards, looked up in tables. The grader uses its own copy.

Each card has a code made of counters side by side, so one `sum` of seven codes tells how many
cards there are of each rank and of each suit. The sum is then looked up in a table. An entry is
worked out the first time it is needed, so importing this file costs nothing.
"""

from collections.abc import Iterable
from functools import cache

HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT = range(5)
FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH, ROYAL = range(5, 10)

_ACE = 14
_VALUES = range(_ACE, 1, -1)
_FIELD = 64  # bits in each of a code's three fields: which cards, rank counters, suit counters
_MASK = (1 << _FIELD) - 1


class RepeatedCardError(ValueError):
    """One card was in a hand twice."""


def strength(cards: Iterable[int]) -> int:
    """Return the worth of seven different cards: higher is better, and equal is a tie.

    >>> board = [51, 33, 26, 12, 7]
    >>> strength([0, 50] + board) > strength([0, 34] + board)  # kings beat nines
    True
    """
    hand = tuple(cards)
    try:
        a, b, c, d, e, f, g = hand
        total = _CODES[a] + _CODES[b] + _CODES[c] + _CODES[d] + _CODES[e] + _CODES[f] + _CODES[g]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"strength() needs seven ints from 0 to 51, and got {hand}") from None
    if (total & _MASK).bit_count() != 7:
        twice = max(hand, key=hand.count)
        raise RepeatedCardError(f"strength() needs seven different cards: {hand} repeats {twice}")
    suit = _flush_suit(total >> 2 * _FIELD)
    if suit is None:
        return _unsuited(total >> _FIELD & _MASK)
    return _suited(total >> suit & 0x1111111111111)  # every fourth bit: the cards of one suit


def category(cards: Iterable[int]) -> int:
    """Return the category of seven cards, from 0 (high card) to 9 (royal flush)."""
    return strength(cards) >> 20


def _code(card: int) -> int:
    rank, suit = divmod(card, 4)
    return 1 << card | 1 << _FIELD + 4 * rank | 1 << 2 * _FIELD + 4 * suit


_CODES = {card: _code(card) for card in range(52)}


@cache
def _flush_suit(counters: int) -> int | None:
    return next((suit for suit in range(4) if counters >> 4 * suit & 15 >= 5), None)


@cache
def _suited(counters: int) -> int:
    """Rate five or more cards of one suit. The rest of the hand cannot make anything better."""
    values = list(_unpack(counters))
    if top := _straight_top(values):
        return _pack(ROYAL if top == _ACE else STRAIGHT_FLUSH, [top])
    return _pack(FLUSH, values[:5])


@cache
def _unsuited(counters: int) -> int:
    """Rate seven cards with no flush."""
    counts = _unpack(counters)
    if top := _straight_top(list(counts)):  # five ranks leave no room for a full house or quads
        return _pack(STRAIGHT, [top])
    first, second, *_ = sorted(counts, key=lambda value: -counts[value])
    match counts[first], counts[second]:
        case 4, _:
            kind, made, kickers = QUADS, [first], 1
        case 3, 2 | 3:
            kind, made, kickers = FULL_HOUSE, [first, second], 0
        case 3, _:
            kind, made, kickers = TRIPS, [first], 2
        case 2, 2:
            kind, made, kickers = TWO_PAIR, [first, second], 1
        case 2, _:
            kind, made, kickers = PAIR, [first], 3
        case _:
            kind, made, kickers = HIGH_CARD, [], 5
    return _pack(kind, made + [value for value in counts if value not in made][:kickers])


def _unpack(counters: int) -> dict[int, int]:
    """Return how many cards there are of each value (2 to 14) that occurs, highest first."""
    counts = {value: counters >> 4 * ((value - 1) % 13) & 15 for value in _VALUES}
    return {value: count for value, count in counts.items() if count}


def _straight_top(values: list[int]) -> int | None:
    """Return the top of the best straight among different values, which come highest first."""
    if values[0] == _ACE:
        values = [*values, 1]
    return next((top for top, low in zip(values, values[4:], strict=False) if top - low == 4), None)


def _pack(kind: int, values: list[int]) -> int:
    """Make one int that sorts by category and then by each value in turn."""
    return kind << 20 | sum(value << 16 - 4 * place for place, value in enumerate(values))
