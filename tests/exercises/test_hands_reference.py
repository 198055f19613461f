"""The `hands` reference and its checks' oracle, against published counts and phevaluator."""

import doctest
import runpy
import sys
from collections import Counter
from itertools import combinations, pairwise
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phevaluator import evaluate_cards

FOLDER = Path(__file__).parents[2] / "solutions" / "hands"
hands, oracle, notation = (
    SimpleNamespace(**runpy.run_path(str(FOLDER / name)))
    for name in ("hands.py", "checks/hands_oracle.py", "notation.py")
)
with patch.dict(sys.modules, hands=hands):
    fast_census = SimpleNamespace(**runpy.run_path(str(FOLDER / "fast_census.py")))
# phevaluator numbers hand values from 1, a royal flush. These are the last of each category.
WEAKEST = (7462, 6185, 3325, 2467, 1609, 1599, 322, 166, 10, 1)


def outside_rank(cards):
    return evaluate_cards(*((card - 4) % 52 for card in cards))


def outside_category(cards):
    return sum(outside_rank(cards) <= weakest for weakest in WEAKEST) - 1


def crowded_hands(size, count):
    """Random hands from a few neighbouring ranks and suits, where rare categories are common."""
    rng = Random(size)
    for _ in range(count):
        low, suits = rng.randrange(13), rng.sample(range(4), rng.randint(1, 4))
        ranks = range(low, low + rng.randint(-(-size // len(suits)), 13))
        yield rng.sample([rank % 13 * 4 + suit for rank in ranks for suit in suits], size)


def test_census_of_the_whole_deck_gives_the_published_counts():
    assert fast_census.census(range(52)) == [
        *(23_294_460, 58_627_800, 31_433_400, 6_461_620, 6_180_020),
        *(4_047_644, 3_473_184, 224_848, 37_260, 4_324),
    ]


@pytest.mark.parametrize("size", [7, 9, 12])
def test_census_of_any_deck_matches_brute_force(size):
    for deck in crowded_hands(size, 25):
        found = Counter(map(outside_category, combinations(deck, 7)))
        counts = [found[n] for n in range(10)]
        assert hands.census(deck) == fast_census.census(deck) == oracle.census(deck) == counts


def test_a_deck_too_small_for_a_hand_counts_nothing():
    assert hands.census(range(0, 24, 4)) == fast_census.census(range(0, 24, 4)) == [0] * 10


@pytest.mark.parametrize("size", [5, 7])
def test_categories_and_order_match_phevaluator(size):
    make = getattr(hands, f"Hand{size}")
    dealt = sorted(crowded_hands(size, 3000), key=outside_rank)
    assert set(map(outside_category, dealt)) == set(range(10))
    for cards in dealt:
        assert make(cards).category() == oracle.worth(cards)[0] == outside_category(cards)
    for a, b in pairwise(dealt):
        stronger = outside_rank(a) < outside_rank(b)
        assert make(a).compareTo(make(b)) == stronger
        assert oracle.worth(a) > oracle.worth(b) if stronger else oracle.worth(a) == oracle.worth(b)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 51), min_size=7, max_size=7, unique=True))
def test_best_is_five_of_the_cards_and_names_read_back(cards):
    hand = hands.Hand7(cards)
    assert set(hand.best().cards) < set(cards)
    assert outside_rank(hand.best().cards) == outside_rank(cards)
    assert notation.parse(str(hand)) == cards


def test_notation_names_the_word_that_is_no_card():
    with pytest.raises(ValueError, match="'10h' is not a card"):
        notation.parse("As 10h")


def test_examples_of_given_code_and_helpers_are_true():
    runner = doctest.DocTestRunner()
    for function in (notation.parse, hands._sort_key.__wrapped__, fast_census.ways_to_pick):
        [examples] = doctest.DocTestFinder().find(
            function, module=False, globs=function.__globals__
        )
        runner.run(examples)
    assert (runner.failures, runner.tries) == (0, 4)
