"""The evaluator, the reference and the checks' oracle and tolerance of `holdem_odds`.

Why the checks of `estimate_odds` fail a fair solution less than once in a million runs:

They count the wins, ties and losses in 20 estimates, for one to nine opponents. To test that
trials are independent, they also make two sets of 150 estimates with two trials each, and count
those with no loss, one loss and two.

`checks/odds_oracle.py` computes the true chances exactly. Its `likely_counts` uses Chernoff's
bound to give each count a range, which a fair solution misses with probability at most 1e-8. There
are 66 counts, so by the union bound some count fails with probability at most 6.6e-7. The check
that ten seeds do not all give the same counts adds 2e-12. The public check that a good hand wins
most of 1,000 trials, but not all, adds less than 1e-40.

Summing the exact binomial tails gives 2.7e-8. A test here recomputes both figures.
"""

import runpy
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, pairwise
from math import comb, exp, fsum, lgamma, log
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest import mock

import pytest
from phevaluator import evaluate_cards

FOLDER = Path(__file__).parents[2] / "solutions" / "holdem_odds"


def load(name):
    return SimpleNamespace(**runpy.run_path(str(FOLDER / name)))


evaluator = load("evaluator.py")
oracle = load("checks/odds_oracle.py")
spots = load("checks/odds_spots.py")
with mock.patch.dict(sys.modules, evaluator=evaluator):
    odds = load("odds.py")

KINGS = ("A♠ K♥", "K♦ 9♣ 7♥ 4♠ 2♦")


def outside_rank(cards):
    """phevaluator's rank: 1 is the best. Its cards start at the two."""
    return evaluate_cards(*((card - 4) % 52 for card in cards))


def outside_margins(hole, board):
    unseen = [card for card in range(52) if card not in hole + board]
    mine = outside_rank(hole + board)
    return {pair: outside_rank([*pair, *board]) - mine for pair in combinations(unseen, 2)}


def tallied(margins):
    signs = Counter((margin > 0) - (margin < 0) for margin in margins)
    return signs[1], signs[0], signs[-1]


def every_table_entry():
    """One hand for each pattern of seven ranks, and one for each set of suited ranks."""
    for ranks in combinations_with_replacement(range(13), 7):
        if all(a != b for a, b in zip(ranks, ranks[4:], strict=False)):
            yield [4 * rank + place % 4 for place, rank in enumerate(ranks)]
    for size in (5, 6, 7):
        for number, ranks in enumerate(combinations(range(13), size)):
            suited = [4 * rank + number % 4 for rank in ranks]
            yield suited + [suited[0] ^ 1, suited[0] ^ 2][: 7 - size]


def test_strength_orders_every_table_entry_as_phevaluator_does():
    pairs = sorted({(evaluator.strength(hand), outside_rank(hand)) for hand in every_table_entry()})
    assert len(pairs) == 4824  # the values that seven cards can have
    assert all(a[0] < b[0] and a[1] > b[1] for a, b in pairwise(pairs))


@pytest.mark.parametrize(
    "cards",
    [
        [0, 1],
        range(8),
        [0, 1, 2, 3, 4, 5, 52],
        [-1, 1, 2, 3, 4, 5, 6],
        [(0, 1), *range(2, 8)],
        "AsKh2d3",
    ],
)
def test_strength_refuses_what_is_not_seven_cards(cards):
    with pytest.raises(ValueError, match="seven ints from 0 to 51"):
        evaluator.strength(cards)


@pytest.mark.parametrize("cards", [[0, 0, 1, 2, 3, 4, 5], [51] * 7, [0, 9, 20, 33, 47, 51, 51]])
def test_strength_refuses_a_repeated_card(cards):
    with pytest.raises(evaluator.RepeatedCardError, match="seven different cards"):
        evaluator.strength(cards)


@pytest.mark.parametrize("seed", range(4))
def test_one_and_two_opponents_match_brute_force(seed):
    cards = Random(seed).sample(range(52), 7)
    hole, board = cards[:2], cards[2:]
    margins = outside_margins(hole, board)
    two = (
        min(margins[a], margins[b])
        for a, b in combinations(margins, 2)
        if a[0] not in b and a[1] not in b
    )
    for opponents, expected in ((1, tallied(margins.values())), (2, tallied(two))):
        assert odds.exact_odds(hole, board, opponents) == expected
        assert oracle.exact(oracle.show(hole), oracle.show(board), opponents) == expected


@pytest.mark.parametrize("spot", [KINGS, ("J♥ T♥", "9♥ 8♥ 8♠ Q♣ 2♥"), ("3♦ 2♣", "K♥ J♠ 9♦ 7♣ 5♠")])
def test_three_opponents_match_every_deal_counted_in_bit_sets(spot):
    hole, board = map(oracle.parse, spot)
    margins = outside_margins(hole, board)

    def deals(least):
        pairs = [pair for pair in margins if margins[pair] >= least]
        using = [sum(1 << n for n, p in enumerate(pairs) if card in p) for card in range(52)]
        earlier = [(1 << n) - 1 & ~(using[a] | using[b]) for n, (a, b) in enumerate(pairs)]
        return sum(
            (first & earlier[n]).bit_count()
            for first in earlier
            for n in range(first.bit_length())
            if first >> n & 1
        )

    win, unbeaten = deals(1), deals(0)
    expected = (win, unbeaten - win, 122_175_900 - unbeaten)
    assert odds.exact_odds(hole, board, 3) == oracle.exact(*spot, 3) == expected


def test_the_handout_quotes_true_counts():
    handout = (FOLDER / "README.md").read_text(encoding="utf-8")
    for opponents in (1, 2, 3):
        assert f"`{odds.exact_odds(*map(oracle.parse, KINGS), opponents)}`" in handout


@pytest.mark.parametrize("opponents", range(1, 10))
def test_the_oracle_matches_closed_forms_at_every_table(opponents):
    def none_of(cards):
        return Fraction(comb(45 - cards, 2 * opponents), comb(45, 2 * opponents))

    # Four aces beat the king and three kings tie it.
    expected = [none_of(7), none_of(4) - none_of(7), 1 - none_of(4)]
    assert oracle.chances("K♣ 2♦", "7♠ 7♣ 7♥ 7♦ 3♠", opponents) == expected
    # Three pairs of kings beat these nines, and only one of them can be dealt.
    assert oracle.chances("9♠ 9♥", KINGS[1], opponents)[2] == Fraction(3 * opponents, 990)


def binomial(count, trials, chance):
    if chance in (0, 1):
        return float(count == chance * trials)
    ways = lgamma(trials + 1) - lgamma(count + 1) - lgamma(trials - count + 1)
    return exp(ways + count * log(chance) + (trials - count) * log(1 - chance))


def test_a_fair_estimate_fails_less_than_once_in_a_million_runs():
    tails = []
    counted = [(oracle.chances(*spot[:3]), spot.trials) for spot in spots.EVERY]
    counted += [(oracle.chances_in_two(*spot[:3]), spots.REPEATS) for spot in spots.REPEATED]
    for chances, tries in counted:
        for chance in chances:
            likely = oracle.likely_counts(chance, tries)
            outside = (count for count in range(tries + 1) if count not in likely)
            tails.append(fsum(binomial(count, tries, float(chance)) for count in outside))
    # The public check also fails if ten seeds give the same wins in 200 trials against six.
    win = float(oracle.chances(*KINGS, 6)[0])
    all_alike = fsum(binomial(count, 200, win) ** 10 for count in range(201))
    assert oracle.RISK / 100 < max(tails) <= oracle.RISK
    assert len(tails) * oracle.RISK + all_alike < 1e-6
    assert fsum(tails) + all_alike < 3e-8
