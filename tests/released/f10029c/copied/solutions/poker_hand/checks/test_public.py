"""The checks that `grader check` runs. Grading adds hidden ones, on many more hands."""

from itertools import permutations

from grader import Cases, Student, check

COMPARISON = "Hand comparison methods"
OTHER = "Other methods"

# One hand of each category, from 0 to 9.
LADDER = [
    "K♠ J♦ 8♣ 4♥ 2♠",
    "9♠ K♦ 6♣ 9♥ 2♠",
    "K♥ 3♣ K♠ 8♦ 3♥",
    "7♠ 7♦ Q♣ 7♥ 2♠",
    "9♠ 7♣ J♣ 8♦ T♥",
    "2♦ 9♦ J♦ 4♦ Q♦",
    "4♠ J♦ 4♣ J♠ 4♥",
    "6♠ 6♣ Q♠ 6♥ 6♦",
    "8♥ 5♥ 6♥ 9♥ 7♥",
    "A♠ T♠ Q♠ J♠ K♠",
]
# Hands of one category, from weakest to strongest.
PAIRS = ["5♠ 5♥ A♦ 8♣ 2♠", "9♠ 9♥ Q♦ 6♣ 2♠", "9♣ 9♦ K♠ 6♥ 2♦", "9♠ 9♥ K♦ 6♣ 3♠"]


def in_order(hands: list[str]) -> Cases:
    """Try `<` on every two of these hands, which are listed from weakest to strongest."""
    places = list(permutations(range(len(hands)), 2))
    return Cases(
        setup="a = PokerHand($a.split())\nb = PokerHand($b.split())",
        inputs={"a": [hands[a] for a, _ in places], "b": [hands[b] for _, b in places]},
        expect={"a < b": [a < b for a, b in places]},
    )


CATEGORIES = Cases(inputs={"hand": LADDER}, expect={"int(PokerHand($hand.split()))": range(10)})
LADDER_ORDER = in_order(LADDER)
PAIRS_ORDER = in_order(PAIRS)


@check(
    points=1,
    category=OTHER,
    hint=[
        "__init__ has to store the cards on self, so that __contains__ can look among them.",
        "A list or a tuple already knows how to search itself: return card in self.cards.",
    ],
)
def test_contains_examples(student: Student) -> None:
    """The examples of 'card in hand' work."""
    student.doctest("PokerHand.__contains__")


@check(
    points=1,
    category=OTHER,
    needs="test_contains_examples",
    hint=[
        "The hand needs its own copy of the cards, and must leave the caller's list alone.",
        "self.cards = cards only gives one list a second name. tuple(cards) makes a copy.",
        "cards.sort() changes the caller's list, while sorted(cards) makes a new one.",
    ],
)
def test_init_examples(student: Student) -> None:
    """The examples of PokerHand(cards) work."""
    student.doctest("PokerHand.__init__")


@check(
    points=1,
    category=OTHER,
    needs="test_contains_examples",
    hint=[
        "repr(hand) should read like the call that made the hand: class name, brackets and quotes.",
        "In an f-string, {some_list!r} writes a list with its brackets and quotes.",
    ],
)
def test_repr_examples(student: Student) -> None:
    """The examples of repr(hand) work."""
    student.doctest("PokerHand.__repr__")


@check(
    points=1,
    category=OTHER,
    hint=[
        "Ask three things: how often does each rank occur, is there one suit, is there a run?",
        "collections.Counter counts ranks. Two pair has the counts 2, 2 and 1.",
    ],
)
def test_int_examples(student: Student) -> None:
    """The examples of int(hand) work."""
    student.doctest("PokerHand.__int__")


@check(
    points=1,
    category=OTHER,
    hint=[
        "A hand belongs to the highest category that it fits, so test for the strongest first.",
        "Turn ranks into numbers before sorting: as characters, A comes before K, and T after Q.",
        "RANKS.index(card[0]) gives a card's rank as a number.",
    ],
)
def test_one_of_each_category(student: Student) -> None:
    """int(hand) is right for one hand of each category."""
    student.expect_all(CATEGORIES)


@check(
    points=1,
    category=OTHER,
    hint=[
        "Return the name, in lower case, exactly as the handout's table spells it.",
        "Keep the ten names in a tuple, and use int(self) as the index.",
    ],
)
def test_describe_examples(student: Student) -> None:
    """The examples of hand.describe() work."""
    student.doctest("PokerHand.describe")


@check(
    points=1,
    category=OTHER,
    hint=[
        "Return the cards in the order given, then the category's name in parentheses.",
        '" ".join(cards) puts single spaces between cards. If you sort, sort a copy.',
    ],
)
def test_str_examples(student: Student) -> None:
    """The examples of str(hand) work."""
    student.doctest("PokerHand.__str__")


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "The weaker hand is the lesser one, and the category counts before any rank.",
        "Start by comparing int(self) with int(other).",
    ],
)
def test_less_and_greater_examples(student: Student) -> None:
    """The examples of < and > work."""
    student.doctest("PokerHand.__lt__", "PokerHand.__gt__")


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "Write __le__ and __ge__, or use functools.total_ordering and delete their stubs.",
        "a <= b means that a loses or ties. a >= b means that a wins or ties.",
    ],
)
def test_or_equal_examples(student: Student) -> None:
    """The examples of <= and >= work."""
    student.doctest("PokerHand.__le__", "PokerHand.__ge__")


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "The higher category wins, whatever the ranks. Is int() right for both of these hands?",
        "Compare the categories' numbers. Their names would sort alphabetically.",
    ],
)
def test_ladder(student: Student) -> None:
    """< orders one hand of each category."""
    student.expect_all(LADDER_ORDER)


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "Two hands are equal when they tie: the same category and the same ranks.",
        "Compare neither the cards nor the category alone, but one value that holds the strength.",
    ],
)
def test_equal_examples(student: Student) -> None:
    """The examples of == and != work."""
    student.doctest("PokerHand.__eq__")


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "Within a category, the rank of the pair decides first, then each kicker from the highest.",
        "List the ranks in the order in which they matter: 9 9 K 6 2 becomes (9, 13, 6, 2).",
        "Sort the ranks by (how often it occurs, the rank), highest first. Put the category first.",
    ],
)
def test_pairs_and_kickers(student: Student) -> None:
    """< orders four hands that each hold one pair."""
    student.expect_all(PAIRS_ORDER)
