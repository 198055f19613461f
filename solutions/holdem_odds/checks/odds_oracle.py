"""The right answers for any number of opponents, and how far a fair estimate can stray from them.

Strengths come from the given evaluator, as the handout says they do. The counting shares nothing
with the reference: it sorts the unseen cards into kinds that behave alike and deals kinds.
"""

import runpy
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb, factorial, inf, log
from pathlib import Path

FOLDER = Path(__file__).parents[1]
strength = runpy.run_path(str(FOLDER / "evaluator.py"))["strength"]
_notation = runpy.run_path(str(FOLDER / "notation.py"))
parse, show = _notation["parse"], _notation["show"]

# The chance that one count of a fair estimate falls outside `likely_counts`.
RISK = 1e-8


@cache
def exact(hole: str, board: str, opponents: int) -> tuple[int, int, int]:
    """Return how many unordered deals are won, tied and lost."""
    mine, shared = parse(hole), parse(board)
    unseen = sorted(set(range(52)).difference(mine, shared))
    ours = strength(mine + shared)
    margins = {pair: ours - strength([*pair, *shared]) for pair in combinations(unseen, 2)}
    won = deals([pair for pair, margin in margins.items() if margin > 0], opponents)
    not_lost = deals([pair for pair, margin in margins.items() if margin >= 0], opponents)
    cards = 2 * opponents
    total = comb(len(unseen), cards) * factorial(cards) // factorial(opponents) // 2**opponents
    return won, not_lost - won, total - not_lost


def deals(pairs: list[tuple[int, int]], opponents: int) -> int:
    """Count the sets of `opponents` pairs that share no card.

    For many opponents this is quick only if the cards fall into a few kinds.
    """
    if opponents == 1:
        return len(pairs)
    partners: dict[int, set[int]] = {}
    for a, b in pairs:
        partners.setdefault(a, set()).add(b)
        partners.setdefault(b, set()).add(a)
    kinds: dict[int, list[int]] = {}
    for card in partners:
        alike = (other for other in kinds if partners[other] - {card} == partners[card] - {other})
        kinds.setdefault(next(alike, card), []).append(card)
    goes_with = [[b[-1] in partners[a] for b in kinds.values()] for a in kinds]

    def without(left: tuple[int, ...], kind: int) -> tuple[int, ...]:
        return (*left[:kind], left[kind] - 1, *left[kind + 1 :])

    @cache
    def count(left: tuple[int, ...], hands: int) -> int:
        """The first card left either stays in the deck or is dealt with one of the others."""
        if hands == 0 or sum(left) < 2 * hands:
            return int(hands == 0)
        first = next(kind for kind, cards in enumerate(left) if cards)
        rest = without(left, first)
        return count(rest, hands) + sum(
            cards * count(without(rest, kind), hands - 1)
            for kind, cards in enumerate(rest)
            if cards and goes_with[first][kind]
        )

    return count(tuple(map(len, kinds.values())), opponents)


def chances(hole: str, board: str, opponents: int) -> list[Fraction]:
    counts = exact(hole, board, opponents)
    return [Fraction(count, sum(counts)) for count in counts]


def chances_in_two(hole: str, board: str, opponents: int) -> list[Fraction]:
    """The chances of no, one and two losses in two independent trials."""
    lose = chances(hole, board, opponents)[2]
    return [(1 - lose) ** 2, 2 * lose * (1 - lose), lose**2]


def likely_counts(chance: Fraction, trials: int) -> range:
    """The counts outside which `trials` independent tries land with probability at most RISK.

    Chernoff's bound: a count as far out as `k`, on its side of the mean, has probability at most
    exp(-trials * D), where D is the Kullback-Leibler divergence of k / trials from `chance`.
    Each side is given half of RISK.
    """

    def surprise(count: int, share: float) -> float:
        return 0 if count == 0 else inf if share == 0 else count * log(count / trials / share)

    def likely(count: int) -> bool:
        evidence = surprise(count, float(chance)) + surprise(trials - count, float(1 - chance))
        return evidence <= log(2 / RISK)

    low = high = round(chance * trials)
    while low > 0 and likely(low - 1):
        low -= 1
    while high < trials and likely(high + 1):
        high += 1
    return range(low, high + 1)
