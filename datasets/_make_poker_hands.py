"""Write the poker_hands data files: `python datasets/_make_poker_hands.py`. Needs phevaluator.

It deals the hands from a fixed seed, confirms each label with phevaluator, and writes three files:
all million hands, the default sample of 10,000, and the students' `sample_hands.txt`. `grader
dataset` prints at most as many hands of a category as the million has.

    Category        0        1       2       3      4      5      6    7   8  9
    Million   501,067  422,721  47,428  21,129  3,942  2,007  1,446  247  12  1
    Sample        587      586     586     586  3,942  2,007  1,446  247  12  1
"""

import gzip
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from random import Random

from phevaluator import evaluate_cards
from poker_hands import FULL, NAMES, RANKS, SAMPLE, SUITS, classify

SEED = 1
FULL_SIZE = 1_000_000
SAMPLE_SIZE = 10_000
COMMON = 4  # Categories below this are common. All the others together are under 1% of hands.
PRACTICE = Path(__file__).parent.parent / "solutions" / "poker_hand" / "sample_hands.txt"

# In phevaluator's order: a card's number is four times its rank plus its suit.
DECK = [rank + suit for rank in RANKS for suit in SUITS]
# phevaluator ranks hands from 1 to 7,462. These are the last of each category, from 9 down.
LAST_RANKS = (1, 10, 166, 322, 1599, 1609, 2467, 3325, 6185, 7462)


def outside_category(rank: int) -> int:
    """The category of a hand that phevaluator gives this rank."""
    return 9 - bisect_left(LAST_RANKS, rank)


def deal() -> Iterator[str]:
    """Labelled hands without end, each from a full deck."""
    rng = Random(SEED)
    while True:
        numbers = rng.sample(range(52), 5)
        cards = [DECK[number] for number in numbers]
        category = classify(cards)
        if category != outside_category(evaluate_cards(*numbers)):
            raise SystemExit(f"phevaluator does not put {cards} in category {category}.")
        yield f"{' '.join(cards)} {category}"


def by_category(lines: Iterable[str]) -> list[list[str]]:
    groups: list[list[str]] = [[] for _ in NAMES]
    for line in lines:
        groups[int(line[-1])].append(line)
    return groups


def stratified(groups: list[list[str]]) -> list[str]:
    """Every rare hand, and an equal share of each common category, weakest category first."""
    rare = [line for group in groups[COMMON:] for line in group]
    share, spare = divmod(SAMPLE_SIZE - len(rare), COMMON)
    common = [groups[number][: share + (number < spare)] for number in range(COMMON)]
    return [line for group in common for line in group] + rare


def practice(groups: list[list[str]]) -> list[str]:
    """The students' file: up to twenty hands of each category."""
    return [line for group in groups for line in group[:20]]


def as_bytes(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("utf-8")


def main() -> None:
    lines = list(islice(deal(), FULL_SIZE))
    groups = by_category(lines)
    if not all(groups):
        raise SystemExit("This seed leaves a category without a hand. Choose another SEED.")
    FULL.write_bytes(gzip.compress(as_bytes(lines), mtime=0))
    SAMPLE.write_bytes(gzip.compress(as_bytes(stratified(groups)), mtime=0))
    PRACTICE.write_bytes(as_bytes(practice(groups)))
    for name, group in zip(NAMES, groups, strict=True):
        print(f"{len(group):>9,} {name}")


if __name__ == "__main__":
    main()
