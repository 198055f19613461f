"""Sets of ranks as bits, a hand's score as one number, and properties in place of fields."""

from collections.abc import Iterator, Sequence

NAMES = [rank + suit for rank in "A23456789TJQK" for suit in "♠♣♥♦"]
WHEEL, BROADWAY = 0b1000000001111, 0b1111100000000


def score(cards: Sequence[int]) -> int:
    """The category, then the ranks held four times, three times, twice and once, 13 bits each."""
    once = twice = thrice = four = suits = 0
    for card in cards:
        bit = 1 << (card // 4 + 12) % 13
        four |= thrice & bit
        thrice |= twice & bit
        twice |= once & bit
        once |= bit
        suits |= 1 << (card & 3)
    run = once == WHEEL or once == 31 * (once & -once)
    suited = suits.bit_count() == 1
    if run and suited:
        kind = 9 if once == BROADWAY else 8
    elif run or suited:
        kind = 4 if run else 5
    elif thrice:
        kind = 7 if four else 6 if twice != thrice else 3
    else:
        kind = twice.bit_count()
    if once == WHEEL:
        once = 0b1111
    return kind << 52 | four << 39 | thrice << 26 | twice << 13 | once


def choices(cards: Sequence[int], size: int) -> Iterator[list[int]]:
    if size == 0:
        yield []
        return
    for last in range(size - 1, len(cards)):
        for before in choices(cards[:last], size - 1):
            yield [cards[last], *before]


class Hand5:
    __slots__ = ("_packed", "score")

    def __init__(self, numbers: Sequence[int], /) -> None:
        self._packed = bytes(numbers)
        self.score = self.rate()

    def rate(self) -> int:
        return score(self._packed)

    @property
    def cards(self) -> tuple[int, ...]:
        return tuple(sorted(self._packed))

    def __repr__(self) -> str:
        return " ".join(NAMES[card] for card in self._packed)

    def category(self) -> int:
        return self.score >> 52

    def compareTo(self, other: "Hand5", /) -> float:
        return (self.score - other.score) / 2


class Hand7(Hand5):
    def rate(self) -> int:
        return self.best().score

    def best(self) -> Hand5:
        return Hand5(max(choices(self._packed, 5), key=score))


def census(deck: Sequence[int], /) -> list[int]:
    kinds = [Hand7(seven).category() for seven in choices(deck, 7)]
    return [kinds.count(kind) for kind in range(10)]
