"""Hand7. Plain hands earn most of the points, and each kind of trap has a check of its own."""

from random import Random

from hands_best import BestCases, category_of
from hands_cases import categories, contests, expect_signs, fields, second_answers, spellings
from hands_oracle import worth
from hands_samples import ACE, CROWDED, RUN, SUITED, rival, sevens, sevens_with, traps, twin

from grader import Student, check

rng = Random(77)
PLAIN = sevens_with()
AWKWARD = [hand for hand, found in sevens().items() if found]
RIVALS = [(hand, rival(hand, rng)) for hand in PLAIN for _ in range(3)]
PLAIN_RIVALS = [(a, b) for a, b in RIVALS if not traps(b)]
TIED = [(a, b) for a, b in PLAIN_RIVALS if worth(a) == worth(b)]
CLOSE = [(a, b) for a, b in PLAIN_RIVALS if worth(a) != worth(b) and worth(a)[:2] == worth(b)[:2]]
CLEAR = [(a, b) for a, b in PLAIN_RIVALS if worth(a)[:2] != worth(b)[:2]]
TRAP_CHECKS = ("test_hand7_crowded", "test_hand7_runs", "test_hand7_suits", "test_hand7_aces")


FIELDS = fields(AWKWARD[::20])
SPELLINGS = spellings(AWKWARD[::10])
PLAIN_CATEGORIES = categories(PLAIN)
# Plain two pair is here so that missing it altogether is not diagnosed as a trouble with three.
CROWDS = categories(sevens_with(CROWDED) + [hand for hand in PLAIN if worth(hand)[0] == 2][:5])
RUNS = categories(sevens_with(RUN))
SUITS = categories(sevens_with(SUITED) + sevens_with(SUITED, RUN))
ACES = categories(sevens_with(ACE))
MIXED = categories([hand for hand, found in sevens().items() if found > {ACE}])
BEST_CATEGORY = BestCases(PLAIN, depth=1)
BEST_RANKS = BestCases(PLAIN)
BEST_AWKWARD = BestCases(
    [hand for hand in AWKWARD if sevens()[hand] != {ACE}] + sevens_with(ACE)[::2]
)
BY_RANK = contests(CLEAR[::2])
BY_KICKER = contests(CLOSE + TIED)
BY_TRAP = contests((hand, (twin if n % 3 else rival)(hand, rng)) for n, hand in enumerate(AWKWARD))
AGAIN = second_answers([hand for hand in PLAIN if worth(hand)[0] in (1, 2)][::6], "hand.best()")


@check(points=0.5, category="Hand7", hint="Keep all seven numbers, not only the best five.")
def test_hand7_cards(student: Student) -> None:
    """A Hand7 keeps its seven card numbers in its field cards."""
    student.expect_all(FIELDS)


@check(points=1, category="Hand7", hint="Name all seven cards as Hand5 names five, unsorted.")
def test_hand7_str(student: Student) -> None:
    """str() of a Hand7 names its cards in the order given."""
    student.expect_all(SPELLINGS)


@check(
    points=2,
    category="Hand7",
    hint=[
        "Any five of the seven cards may be the best, wherever they stand.",
        "Find the best of the 21 Hand5s, and return its category.",
    ],
)
def test_hand7_plain(student: Student) -> None:
    """A Hand7 has the category of its best five cards."""
    student.expect_all(PLAIN_CATEGORIES)


@check(
    points=1.5,
    category="Hand7",
    hint=[
        "Only five cards play. Three pairs make two pair, and two threes make a full house.",
        "Trying all 21 Hand5s handles these with no rule of their own.",
    ],
)
def test_hand7_crowded(student: Student) -> None:
    """A Hand7 with more pairs or threes than fit in five cards gets the right category."""
    student.expect_all(CROWDS)


@check(
    points=1.5,
    category="Hand7",
    hint=[
        "5 6 6 7 8 9 holds a straight: the second six is simply left out.",
        "Drop repeated ranks before you look for a run, or try all 21 Hand5s.",
    ],
)
def test_hand7_runs(student: Student) -> None:
    """A Hand7 finds a straight that has a pair in it, or that runs on past five cards."""
    student.expect_all(RUNS)


@check(
    points=1.5,
    category="Hand7",
    hint=[
        "A flush is five or more of a suit. A straight flush needs the same five cards to be both.",
        "Look for the run among the cards of the flush's suit only, or try all 21 Hand5s.",
    ],
)
def test_hand7_suits(student: Student) -> None:
    """A Hand7 finds long flushes, and tells a straight flush from a straight beside a flush."""
    student.expect_all(SUITS)


@check(
    points=1,
    category="Hand7",
    hint="An ace can end T J Q K A or start A 2 3 4 5. It is royal only as part of the run.",
)
def test_hand7_aces(student: Student) -> None:
    """A Hand7 with an ace gets the right category."""
    student.expect_all(ACES)


@check(
    points=1,
    category="Hand7",
    needs=TRAP_CHECKS,
    hint=[
        "The best five cards decide, whatever the other two add.",
        "9 T J Q K of hearts beside the ace of spades is a straight flush, and not a royal one.",
    ],
)
def test_hand7_mixed(student: Student) -> None:
    """A Hand7 that is awkward in several ways at once gets the right category."""
    student.expect_all(MIXED)


@check(
    points=2,
    category="Hand7",
    hint=[
        "Look at all 21 ways to pick five cards: itertools.combinations(self.cards, 5).",
        "Replace the best so far when candidate.compareTo(best) > 0. It need not be 1.",
    ],
)
def test_hand7_best_category(student: Student) -> None:
    """best() picks five of the hand's cards that make its highest category."""
    BEST_CATEGORY.expect(student, symptom=category_of)


@check(
    points=2,
    category="Hand7",
    hint="Several sets of five can share a category. Choose between them with compareTo().",
)
def test_hand7_best_ranks(student: Student) -> None:
    """best() picks the highest ranks that it can, kickers included."""
    BEST_RANKS.expect(student, symptom="weaker ranks")


@check(
    points=1.5,
    category="Hand7",
    hint=[
        "best() can be no better than Hand5.compareTo(), so if a Hand5 check fails, start there.",
        "Take the top five of a long run or a long flush. A third pair may lose to a single card.",
    ],
)
def test_hand7_best_awkward(student: Student) -> None:
    """best() is right with aces, spare pairs, long runs and long flushes."""
    BEST_AWKWARD.expect(student, symptom="weaker ranks")


@check(
    points=2,
    category="Hand7",
    hint="Compare self.best() with other.best(), and print both to see that they are right.",
)
def test_hand7_compare(student: Student) -> None:
    """Between two Hand7s, the better five cards win."""
    expect_signs(student, BY_RANK)


@check(
    points=2,
    category="Hand7",
    hint=[
        "Exactly five cards play. All five can decide, and if they are equal the hands tie.",
        "Compare the two best Hand5s, and look at nothing else.",
    ],
)
def test_hand7_compare_kickers(student: Student) -> None:
    """The fifth-best card of a Hand7 can break a tie, and the sixth cannot."""
    expect_signs(student, BY_KICKER)


@check(
    points=2,
    category="Hand7",
    needs=TRAP_CHECKS,
    hint=[
        "Print best() for both hands. Are those really the strongest five?",
        "A long run counts from its top, and the kicker is the highest of all the cards left.",
    ],
)
def test_hand7_compare_awkward(student: Student) -> None:
    """Hand7s compare rightly with aces, spare pairs, long runs and long flushes."""
    expect_signs(student, BY_TRAP)


@check(
    points=0.5,
    category="Hand7",
    needs=("test_hand7_cards", "test_hand7_str"),
    hint="Do not change self.cards in a method. A stored combinations() can be read only once.",
)
def test_hand7_unchanged(student: Student) -> None:
    """Asking a Hand7 a question does not change it."""
    student.expect_all(AGAIN)
