"""A million five-card hands, each with its category: lines such as `6♠ Q♥ 6♣ T♦ 4♥ 1`.

`_make_poker_hands.py` writes the data files. An instructor's own file can be in this format or in
that of the UCI Poker Hand data set: five times suit and rank, as numbers, and then the category.
"""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from grader.text import decode, shorten

FULL = Path(__file__).with_name("poker_hands.txt.gz")
SAMPLE = Path(__file__).with_name("poker_hands_sample.txt.gz")

RANKS = "23456789TJQKA"
SUITS = "♠♣♥♦"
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

_SHAPES = {(1, 1, 1, 2): 1, (1, 2, 2): 2, (1, 1, 3): 3, (2, 3): 6, (1, 4): 7}
_RUNS = [set(("A" + RANKS)[low : low + 5]) for low in range(10)]
_LABELS = {str(number): number for number in range(len(NAMES))}
# Each way to write a card, in upper case: T♥, 10♥, T♡ or TH.
_CARDS = {
    rank_text + suit_text: rank + suit
    for rank_text, rank in [*zip(RANKS, RANKS, strict=True), ("10", "T")]
    for suit_text, suit in zip(SUITS + "♤♧♡♢SCHD", SUITS * 3, strict=True)
}
_UCI_CARDS = {
    (str(suit_number), str(rank_number)): rank + suit
    for suit_number, suit in enumerate("♥♠♦♣", start=1)
    for rank_number, rank in enumerate("A" + RANKS[:-1], start=1)
}
# Separators, quotes, invisible marks (emoji pickers add one to a suit), and the .0 of 7.0.
_PADDING = re.compile("[,;|\"'\ufeff\u200b\ufe0e\ufe0f\x1a]|\\.0+\\b")


@dataclass(frozen=True, eq=False)  # Hashed by identity, so that a check can cache by it.
class Dataset:
    """Two columns of equal length."""

    hands: list[str]
    categories: list[int]


def load(path: Path | None, full: bool) -> Dataset:
    """Every hand in the file at `path`. Without one, the million or the stratified 10,000."""
    if path is not None:
        return _read_own_file(Path(path))
    # Our own lines are 17 characters each and their labels are confirmed, so slicing is enough.
    text = gzip.decompress((FULL if full else SAMPLE).read_bytes()).decode("utf-8")
    hands = [text[start : start + 14] for start in range(0, len(text), 17)]
    return Dataset(hands, list(map(_LABELS.__getitem__, text[15::17])))


def lines(count: int | None, category: int | str | None) -> Iterator[str]:
    """The first `count` lines, or as many as there are, of a category given by number or name."""
    if count is not None and count < 0:
        raise ValueError(f"The count is {count}. Ask for 0 hands or more.")
    ending = "\n" if category is None else f"{_category_number(category)}\n"
    return islice(_lines_ending(ending), count)


def classify(cards: list[str]) -> int:
    """The category of five different cards."""
    text = "".join(cards)
    return _classify("".join(sorted(text[::2])), text.count(text[1]) == 5)


@cache
def _classify(ranks: str, is_flush: bool) -> int:
    if set(ranks) not in _RUNS:
        return 5 if is_flush else _SHAPES.get(tuple(sorted(Counter(ranks).values())), 0)
    if is_flush:
        return 9 if set(ranks) == _RUNS[-1] else 8
    return 4


def _lines_ending(ending: str) -> Iterator[str]:
    with gzip.open(FULL, "rt", encoding="utf-8") as file:
        yield from (line[:-1] for line in file if line.endswith(ending))


def _category_number(category: int | str) -> int:
    wanted = " ".join(re.split(r"[\s_-]+", str(category).strip().lower()))
    for number, name in enumerate(NAMES):
        if wanted in (str(number), name):
            return number
    choices = ", ".join(f"{number} {name}" for number, name in enumerate(NAMES))
    raise ValueError(f"There is no category {category!r}. Give a number or a name: {choices}.")


def _read_own_file(path: Path) -> Dataset:
    dataset = Dataset([], [])
    for number, line in enumerate(_read_text(path).splitlines(), start=1):
        fields = _PADDING.sub(" ", line).upper().split()
        if not fields or fields[0] == "#" or (not dataset.hands and _is_heading(fields)):
            continue
        try:
            cards = _cards(fields)
            dataset.categories.append(_category(cards, fields[-1]))
        except ValueError as error:
            raise ValueError(f"{path}, line {number} ({shorten(line, 60)!r}): {error}") from None
        dataset.hands.append(" ".join(cards))
    if not dataset.hands:
        raise ValueError(f"{path} holds no hands. Write one on each line, as in 6♠ Q♥ 6♣ T♦ 4♥ 1.")
    return dataset


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path} cannot be read ({error}). Name a text file of hands.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{path} is a zip or a spreadsheet. Unpack it, or save it as CSV UTF-8.")
    return decode(data)[0]


def _is_heading(fields: list[str]) -> bool:
    """Whether this is a title or a row of column names, and not a hand, even a damaged one."""
    data = sum(field in _CARDS or (field[0].isdigit() and len(field) <= 2) for field in fields)
    return not any(suit in field for field in fields for suit in SUITS + "?") and (
        data * 2 <= len(fields)
    )


def _cards(fields: list[str]) -> list[str]:
    if len(fields) == 6:
        cards = [_CARDS.get(field, "") for field in fields[:5]]
        if "" in cards:
            raise ValueError(
                f"{shorten(fields[cards.index('')], 20)!r} is not a card. Write a rank from "
                f"{RANKS} and then a suit from {SUITS}, and save the file as UTF-8."
            )
    elif len(fields) == 11:
        pairs = list(zip(fields[:10:2], fields[1::2], strict=True))
        cards = [_UCI_CARDS.get(pair, "") for pair in pairs]
        if "" in cards:
            raise ValueError(
                f"{shorten(','.join(pairs[cards.index('')]), 20)!r} is not a card. "
                "Write a suit from 1 to 4 and then a rank from 1 to 13."
            )
    else:
        raise ValueError(
            f"a hand takes 6 values (five cards and the category) or, in the UCI format, 11, "
            f"but this line has {len(fields)}. Correct it or remove it."
        )
    if len(set(cards)) < 5:
        raise ValueError(
            f"{max(cards, key=cards.count)} is there twice. Deal five different cards."
        )
    return cards


def _category(cards: list[str], label: str) -> int:
    """Refuse a wrong label, which would otherwise cost every correct solution a point."""
    category = classify(cards)
    if _LABELS.get(label) != category:
        raise ValueError(
            f"the label is {shorten(label, 20)!r}, but {' '.join(cards)} is {category} "
            f"({NAMES[category]}). Correct the label or the cards."
        )
    return category
