"""Hand5, on every value that five cards can have and against the next value up."""

from itertools import pairwise
from random import Random

from hands_cases import categories, contests, expect_signs, fields, second_answers, spellings
from hands_samples import Cards, disguised, fives, fives_by_category, has_ace, near_flushes

from grader import Student, check

rng = Random(55)
WORTH = fives()
WITH_ACE = [hand for hand in WORTH if has_ace(hand)]
NO_ACE = [[hand for hand in hands if not has_ace(hand)] for hands in fives_by_category()[:9]]
SAMPLE = [hand for hands in fives_by_category() for hand in rng.choices(hands, k=12)]


def deciders(hand: Cards) -> tuple[int, ...]:
    """The category, and the ranks that are no kickers: of its groups, or else its top card."""
    return WORTH[hand][: 3 if WORTH[hand][0] in (2, 6) else 2]


NEIGHBOURS = [pair for hands in NO_ACE for pair in pairwise(hands)]
MATCHES = [(rng.choice(hands), rng.choice(hands)) for hands in NO_ACE for _ in range(30)]
ACROSS = [
    pair
    for number, lower in enumerate(NO_ACE)
    for higher in NO_ACE[number + 1 :]
    for pair in [(lower[-1], higher[0]), (rng.choice(lower), rng.choice(higher))]
]
TWINS = [(hand, disguised(hand, rng)) for hand in SAMPLE]

FIELDS = fields(SAMPLE)
SPELLINGS = spellings(SAMPLE)
GROUPS = categories([hand for number in (1, 2, 3, 6, 7) for hand in NO_ACE[number]])
RUNS = categories(NO_ACE[4] + NO_ACE[8] + NO_ACE[5] + NO_ACE[0] + near_flushes())
ACES = categories(WITH_ACE)
BY_CATEGORY = contests(ACROSS)
BY_RANK = contests((a, b) for a, b in MATCHES + NEIGHBOURS if deciders(a) != deciders(b))
BY_KICKER = contests((a, b) for a, b in NEIGHBOURS if deciders(a) == deciders(b))
BY_ACE = contests(pair for pair in pairwise(WORTH) if has_ace(*pair))
TIES = contests(TWINS + ACROSS[1:4:2] + [pair[::-1] for pair in ACROSS[1:4:2]])
AGAIN = second_answers(rng.sample(NO_ACE[1], 10) + rng.sample(NO_ACE[2], 10))


@check(points=0.5, category="Hand5", hint="Keep the card numbers themselves, not their ranks.")
def test_hand5_cards(student: Student) -> None:
    """A Hand5 keeps its five card numbers in its field cards."""
    student.expect_all(FIELDS)


@check(
    points=1,
    category="Hand5",
    hint=[
        "Rank 0 is A, the ten is T, the suits run ♠ ♣ ♥ ♦, and the cards keep their order.",
        "If you need the cards sorted, sort a copy: sorted(cards), not cards.sort().",
    ],
)
def test_hand5_str(student: Student) -> None:
    """str() of a Hand5 names its cards in the order given."""
    student.expect_all(SPELLINGS)


@check(
    points=3,
    category="Hand5",
    hint=[
        "Count how often each rank occurs, and look at all of the counts.",
        "A full house also holds a three and a pair. A hand with a pair is never a straight.",
    ],
)
def test_hand5_groups(student: Student) -> None:
    """Hand5 recognises pairs, threes, full houses and fours."""
    student.expect_all(GROUPS)


@check(
    points=3,
    category="Hand5",
    hint=[
        "A straight or a flush takes all five cards, in whatever order they come.",
        "Find out separately if it is a straight and if it is a flush. Test for both first.",
    ],
)
def test_hand5_runs_and_suits(student: Student) -> None:
    """Hand5 tells straights and flushes from hands that just miss."""
    student.expect_all(RUNS)


@check(
    points=2,
    category="Hand5",
    hint=[
        "An ace ends T J Q K A and starts A 2 3 4 5, but is never in the middle of a straight.",
        "Give the ace the worth 14, and treat the ranks 14 5 4 3 2 as one special case.",
        "A royal flush is exactly T J Q K A of one suit. A 2 3 4 5 of one suit is category 8.",
    ],
)
def test_hand5_ace_categories(student: Student) -> None:
    """Hand5 finds the category of hands with an ace, which can be high or low in a straight."""
    student.expect_all(ACES)


@check(
    points=2,
    category="Hand5",
    hint=[
        "The weakest hand of a category beats the strongest of the category below.",
        "Return a positive number when self wins and a negative one when other does.",
    ],
)
def test_hand5_compare_categories(student: Student) -> None:
    """Between two Hand5s, the higher category wins."""
    expect_signs(student, BY_CATEGORY)


@check(
    points=2,
    category="Hand5",
    hint=[
        "The cards that make the category come first: 9 9 4 3 2 beats 8 8 K Q J.",
        "Order the ranks by how often they occur, then by worth, and compare the two lists.",
    ],
)
def test_hand5_compare_ranks(student: Student) -> None:
    """Within a category, the ranks that make the category decide first."""
    expect_signs(student, BY_RANK)


@check(
    points=2,
    category="Hand5",
    hint=[
        "When the main ranks are equal, the other cards (the kickers) decide, highest first.",
        "Keep going until two ranks differ. It can take all five cards.",
    ],
)
def test_hand5_compare_kickers(student: Student) -> None:
    """When the main ranks are equal, the other cards of a Hand5 decide."""
    expect_signs(student, BY_KICKER)


@check(
    points=2,
    category="Hand5",
    hint=[
        "The ace is stored as rank 0 but is worth more than the king.",
        "The one exception: the top card of the straight A 2 3 4 5 is the five.",
    ],
)
def test_hand5_compare_aces(student: Student) -> None:
    """An ace beats a king, but A 2 3 4 5 is the lowest straight."""
    expect_signs(student, BY_ACE)


@check(
    points=1,
    category="Hand5",
    hint=["Compare ranks, not card numbers: a number includes the suit.", "A tie returns 0."],
)
def test_hand5_ties(student: Student) -> None:
    """Two Hand5s tie when only their suits and order differ, and not otherwise."""
    expect_signs(student, TIES)


@check(
    points=0.5,
    category="Hand5",
    needs=("test_hand5_cards", "test_hand5_str"),
    hint="Do not sort or pop self.cards in a method. Work on a copy.",
)
def test_hand5_unchanged(student: Student) -> None:
    """Asking a Hand5 a question does not change it."""
    student.expect_all(AGAIN)
