"""The poker_hand reference, and the checks' own table of values, against phevaluator."""

import doctest
from itertools import combinations, pairwise

import pytest
from phevaluator import evaluate_cards
from poker_parts import EXERCISE, hand_values, maker, reference

PokerHand = reference.PokerHand
NUMBERS = {card: number for number, card in enumerate(maker.DECK)}


def test_the_table_of_values_is_in_phevaluators_order():
    ranks = [evaluate_cards(*map(NUMBERS.get, hand.split())) for hand in hand_values.HANDS]
    assert ranks == list(range(7462, 0, -1))
    assert [value.category for value in hand_values.VALUES] == [
        maker.outside_category(rank) for rank in ranks
    ]


def test_the_reference_orders_and_names_every_value():
    hands = [PokerHand(hand.split()) for hand in hand_values.HANDS]
    assert all(weaker < stronger for weaker, stronger in pairwise(hands))
    assert [(int(hand), hand.describe()) for hand in hands] == [
        (value.category, hand_values.NAMES[value.category]) for value in hand_values.VALUES
    ]


@pytest.mark.slow
def test_the_reference_agrees_with_phevaluator_on_every_hand():
    first_of_rank = {}
    counts = [0] * 10
    for numbers, cards in zip(combinations(range(52), 5), combinations(maker.DECK, 5), strict=True):
        rank, hand = evaluate_cards(*numbers), PokerHand(cards)
        assert int(hand) == maker.outside_category(rank), cards
        assert hand == first_of_rank.setdefault(rank, hand), cards
        counts[int(hand)] += 1
    assert all(first_of_rank[rank] > first_of_rank[rank + 1] for rank in range(1, 7462))
    assert counts == [1302540, 1098240, 123552, 54912, 10200, 5108, 3744, 624, 36, 4]


def test_the_references_doctests_pass():
    failed, attempted = doctest.testmod(reference)
    assert (failed, attempted > 30) == (0, True)


def test_hands_that_tie_hash_alike():
    texts = ["9♠ 9♥ K♦ 6♣ 2♠", "2♥ 6♦ 9♣ 9♦ K♠", "9♠ 9♥ K♦ 6♣ 3♠"]
    assert len({PokerHand(text.split()) for text in texts}) == 2


@pytest.mark.parametrize(
    "text",
    ["", "A♠ K♠ Q♠ J♠", "A♠ K♠ Q♠ J♠ T♠ T♠", "A♠ K♠ Q♠ J♠ J♠", "A♠ K♠ Q♠ J♠ 10♠", "As Ks Qs Js Ts"],
)
def test_bad_cards_are_rejected(text):
    with pytest.raises(ValueError, match="five different cards"):
        PokerHand(text.split())


def test_a_hand_is_unlike_anything_else():
    hand = PokerHand(["9♠", "9♥", "K♦", "6♣", "2♠"])
    assert hand != 1
    with pytest.raises(TypeError):
        sorted([hand, 1])


def test_the_handouts_examples_of_each_category_are_right():
    handout = (EXERCISE / "README.md").read_text(encoding="utf-8")
    rows = [line.replace("`", "").split(" | ") for line in handout.splitlines()]
    table = [(row[0][2:], row[1], row[3][:-2]) for row in rows if row[0][2:].isdigit()]
    hands = [PokerHand(cards.split()) for _, _, cards in table]
    assert [(str(int(hand)), hand.describe()) for hand in hands] == [row[:2] for row in table]
    assert len(table) == 10
