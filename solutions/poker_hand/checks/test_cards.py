"""A hand holds its own five cards, and shows them."""

from random import Random

import pytest
from hand_values import HIGH_TO_LOW, NAMES, OTHER, PLAIN, SUITS, VALUES, deal

from grader import Cases, Student, check

_rng = Random(1)
SOME_VALUES = [VALUES[_rng.choice(places)] for _ in range(8) for places in PLAIN]
HANDS = [deal(value, _rng) for value in SOME_VALUES]
DECK = [rank + suit for rank in HIGH_TO_LOW for suit in SUITS]

QUESTIONS = [(hand, card) for hand in HANDS[:20] for card in DECK]
MEMBERSHIP = Cases(
    inputs={"hand": [hand for hand, _ in QUESTIONS], "card": [card for _, card in QUESTIONS]},
    expect={"$card in PokerHand($hand.split())": [card in hand for hand, card in QUESTIONS]},
)
TEXTS = Cases(
    inputs={"hand": HANDS},
    expect={
        "str(PokerHand($hand.split()))": [
            f"{hand} ({NAMES[value.category]})"
            for hand, value in zip(HANDS, SOME_VALUES, strict=True)
        ]
    },
)
TWINS = Cases(
    setup="twin = eval(repr(PokerHand($hand.split())))",
    inputs={"hand": HANDS},
    expect={
        "isinstance(twin, PokerHand)": [True] * len(HANDS),
        "[card for card in $hand.split() if card in twin]": [hand.split() for hand in HANDS],
    },
)

CARDS = ["Q♦", "5♠", "J♣", "Q♥", "5♦"]
OTHER_CARDS = ["3♣", "9♣", "K♣", "4♣", "7♣"]
# Ways to look at the hand of CARDS, each under the check that shows that it works at all.
VIEWS = {
    "test_contains_examples": ("'Q♦' in {0}, '3♣' in {0}", (True, False)),
    "test_int_examples": ("int({0})", 2),
    "test_describe_examples": ("{0}.describe()", "two pair"),
    "test_str_examples": ("str({0})", "Q♦ 5♠ J♣ Q♥ 5♦ (two pair)"),
    "test_repr_examples": ("'Q♦' in eval(repr({0}))", True),
    "test_less_and_greater_examples": ("{0} < PokerHand('8♠ 8♣ 8♥ K♦ 2♣'.split())", True),
    "test_equal_examples": ("{0} == PokerHand('Q♦ 5♠ J♣ Q♥ 5♦'.split())", True),
}


def working_views(student: Student) -> list[tuple[str, object]]:
    """A method that fails its own examples has been charged for, so it is not used again here."""
    views = [view for name, view in VIEWS.items() if student.passed(name)]
    return views or [VIEWS["test_contains_examples"]]


def expect_intact(student: Student, reason: str) -> None:
    """Fail unless `hand` still looks like the hand of CARDS."""
    for source, expected in working_views(student):
        actual = student.run(source.format("hand"))
        if actual != expected:
            student.fail(reason, repr(expected), repr(actual), symptom="another hand")


@check(
    points=1,
    category=OTHER,
    hint="Look through all five cards for one with both the same rank and the same suit.",
)
def test_contains(student: Student) -> None:
    """A card is in the hand only if it is one of the five."""
    student.expect_all(MEMBERSHIP)


@check(
    points=1,
    category=OTHER,
    needs="test_repr_examples",
    hint="repr(hand) has to be a call of PokerHand with all five cards. This check also uses 'in'.",
)
def test_repr(student: Student) -> None:
    """eval(repr(hand)) is a PokerHand with the same cards."""
    student.expect_all(TWINS)


@check(
    points=1,
    category=OTHER,
    hint="Show the cards in the order given, a space, and the right category in parentheses.",
)
def test_str(student: Student) -> None:
    """str(hand) shows the cards in the order given, then the category."""
    student.expect_all(TEXTS)


@check(
    points=1,
    category=OTHER,
    hint=[
        "A tuple or a deque of cards must make the same, right hand as a list of them.",
        "Not every sequence is a list: a tuple has no copy() or sort(), and a deque has no slices.",
        "tuple(cards) and list(cards) accept any sequence.",
    ],
)
@pytest.mark.parametrize("kind", ["tuple", "deque", "UserList"])
def test_any_sequence(student: Student, kind: str) -> None:
    """A hand can be made from any sequence of cards."""
    student.run(f"hand = PokerHand({kind}({CARDS}))")
    expect_intact(student, f"The hand made from a {kind} is not the hand of those cards.")


@check(
    points=1,
    category=OTHER,
    hint=[
        "The caller's list must stay as it was, and the hand must hold those same cards.",
        "sort(), reverse() and pop() change the list that they are called on. Work on a copy.",
    ],
)
def test_list_unchanged(student: Student) -> None:
    """Making and using a hand leaves the caller's list as it was."""
    student.run(f"cards = {CARDS}\nhand = PokerHand(cards)")
    student.expect("cards", CARDS)
    expect_intact(student, "The hand does not hold the cards that it was given.")
    student.expect("cards", CARDS)


@check(
    points=1,
    category=OTHER,
    hint=[
        "The hand must keep the cards that it was made from, whatever happens to the list.",
        "self.cards = cards only gives the caller's list a second name. Store a copy.",
    ],
)
@pytest.mark.parametrize("cards", [f"{CARDS}", f"deque({CARDS})"], ids=["list", "deque"])
def test_list_not_shared(student: Student, cards: str) -> None:
    """Changing the caller's list afterwards does not change the hand."""
    if "deque" in cards and not student.passed("test_any_sequence"):
        return
    student.run(f"cards = {cards}\nhand = PokerHand(cards)")
    student.run(f"cards.clear()\ncards.extend({OTHER_CARDS})")
    expect_intact(student, "The hand does not hold the cards that it was made from.")


@check(
    points=1,
    category=OTHER,
    hint=[
        "A hand must keep its own cards and answers, whatever other hands are made.",
        "A global or class variable is shared by all hands. Keep what belongs to one hand on self.",
    ],
)
def test_several_hands(student: Student) -> None:
    """Making and using a second hand does not change the first."""
    student.run(f"hand = PokerHand({CARDS})\nother = PokerHand({OTHER_CARDS})")
    for source, _ in working_views(student):
        if "PokerHand" not in source:  # A third hand like the first would hide the fault.
            student.run(source.format("other"))
    expect_intact(student, "The first hand does not hold the cards that it was made from.")


@check(
    points=1,
    category=OTHER,
    hint=[
        "A hand must give the same, right answers each time that it is asked.",
        "A method that sorts or pops the hand's own list changes it for good. Work on a copy.",
    ],
)
def test_using_changes_nothing(student: Student) -> None:
    """A hand gives the same answers after it has been used and compared."""
    student.run(f"hand = PokerHand({CARDS})")
    reason = "The hand does not hold its cards as they were given."
    expect_intact(student, reason)
    if student.passed("test_pairs_and_kickers"):
        student.run("rival = PokerHand('Q♠ Q♣ 5♥ 5♣ 8♦'.split())\nhand < rival, rival < hand")
    expect_intact(student, reason)
