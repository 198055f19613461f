"""int() and describe() on every hand value. Each check takes the rows of one rule."""

from collections import defaultdict
from random import Random

import hand_values as poker
from hand_values import NAMES, OTHER, Value

from grader import Cases, Student, check


def rule_of(value: Value) -> str:
    """The rule that a hand of this value puts to the test."""
    if value.ranks == poker.WHEEL:
        return "low ace"
    if poker.looks_like_a_run(value.ranks):
        return "near straight"
    if value.category <= poker.TRIPS:
        return "small groups"
    if value.category in (poker.FULL_HOUSE, poker.QUADS):
        return "big groups"
    if value.category >= poker.STRAIGHT_FLUSH:
        return "straight flush"
    return "straight or flush"


# Straights have few values and many ways to go wrong, so they are dealt again and again.
_rng = Random(2)
_again = [value for value in poker.VALUES if value.ranks in {*poker.RUNS, *poker.WRAPS}] * 16
VALUES = poker.VALUES + _again
ROWS = defaultdict(list)
for _row, _value in enumerate(VALUES):
    ROWS[rule_of(_value)].append(_row)
PLAIN_ROWS = [place for places in poker.PLAIN for place in places]

CLASSIFIED = Cases(
    setup="hand = PokerHand($hand.split())",
    inputs={"hand": poker.HANDS + [poker.deal(value, _rng) for value in _again]},
    expect={
        "int(hand)": [value.category for value in VALUES],
        "hand.describe()": [NAMES[value.category] for value in VALUES],
    },
)
NUMBERS = {rule: CLASSIFIED.only("int(hand)", rows=rows) for rule, rows in ROWS.items()}
PLAIN_NAMES = CLASSIFIED.only("hand.describe()", rows=PLAIN_ROWS)
OTHER_NAMES = CLASSIFIED.only("hand.describe()", rows=ROWS["low ace"] + ROWS["near straight"])


@check(
    points=1,
    category=OTHER,
    hint=[
        "This hand is neither a straight nor a flush. Count how often each rank occurs.",
        "A straight or a flush needs all five cards. Cards of one rank need not lie side by side.",
    ],
)
def test_small_groups(student: Student) -> None:
    """int(hand) knows high card, one pair, two pair and three of a kind."""
    student.expect_all(NUMBERS["small groups"])


@check(
    points=1,
    category=OTHER,
    hint=[
        "Three of one rank and two of another are a full house (6). Four of one rank are 7.",
        "Both also hold three of a kind and a pair, so test for the stronger categories first.",
    ],
)
def test_big_groups(student: Student) -> None:
    """int(hand) knows a full house and four of a kind."""
    student.expect_all(NUMBERS["big groups"])


@check(
    points=1,
    category=OTHER,
    hint=[
        "This hand is either five ranks in a row (4) or five cards of one suit (5), but not both.",
        "Cards come in any order. Sort ranks as numbers: as characters they sort A, J, K, Q, T.",
    ],
)
def test_straights_and_flushes(student: Student) -> None:
    """int(hand) knows a straight and a flush."""
    student.expect_all(NUMBERS["straight or flush"])


@check(
    points=1,
    category=OTHER,
    hint="A straight in one suit is a straight flush. It is royal only if it runs from ten to ace.",
)
def test_straight_flushes(student: Student) -> None:
    """int(hand) knows a straight flush and a royal flush."""
    student.expect_all(NUMBERS["straight flush"])


@check(
    points=1,
    category=OTHER,
    hint="In A-2-3-4-5 the ace ranks lowest. In one suit that is a straight flush, but not royal.",
)
def test_low_ace(student: Student) -> None:
    """A-2-3-4-5 counts as a straight."""
    student.expect_all(NUMBERS["low ace"])


@check(
    points=1,
    category=OTHER,
    hint=[
        "This hand is not a straight, so its matching ranks or its suits decide the category.",
        "A straight needs five different ranks in a row, and cannot run through K-A-2.",
    ],
)
def test_near_straights(student: Student) -> None:
    """Hands such as 5-6-6-8-9 and Q-K-A-2-3 are not straights."""
    student.expect_all(NUMBERS["near straight"])


@check(
    points=1,
    category=OTHER,
    hint="Spell each name as the handout does. If int(hand) is wrong here too, fix that first.",
)
def test_names(student: Student) -> None:
    """describe() names each of the ten categories."""
    student.expect_all(PLAIN_NAMES)


@check(
    points=1,
    category=OTHER,
    hint=[
        "If int(hand) is wrong here too, fix that first. Spell each name as the handout does.",
        "Look the name up by int(self), so that describe() needs no rules of its own.",
    ],
)
def test_names_of_odd_straights(student: Student) -> None:
    """describe() is right for A-2-3-4-5 and for hands that are nearly straights."""
    student.expect_all(OTHER_NAMES)
