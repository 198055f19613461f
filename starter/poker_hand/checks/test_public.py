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


def in_order(*lists: list[str]) -> Cases:
    """Try `<` on every two hands of each list. A list runs from weakest to strongest."""
    left, right, answers = [], [], []
    for hands in lists:
        for a, b in permutations(range(len(hands)), 2):
            left.append(hands[a])
            right.append(hands[b])
            answers.append(a < b)
    return Cases(
        setup="a = PokerHand($a.split())\nb = PokerHand($b.split())",
        inputs={"a": left, "b": right},
        expect={"a < b": answers},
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
        "Find this hand in the handout's table. It belongs to the highest category that it fits.",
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
        "a <= b means that a loses or ties. a >= b means that a wins or ties.",
        "Write __le__ and __ge__, or use functools.total_ordering and delete their stubs.",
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


# The checks below carry no points. They show you slips that would cost many points in grading.

# Each table gives some hands, and the category of each.
FLUSHES = {
    "9♠ 2♠ K♠ 5♠ J♠": 5,
    "9♣ 2♣ K♣ 5♣ J♣": 5,
    "9♥ 2♥ K♥ 5♥ J♥": 5,
    "9♦ 2♦ K♦ 5♦ J♦": 5,
    "9♠ 2♥ K♥ 5♥ J♥": 0,
    "9♥ 2♦ K♥ 5♥ J♥": 0,
    "9♣ 2♣ K♠ 5♣ J♣": 0,
    "9♠ 2♠ K♠ 5♦ J♠": 0,
    "9♦ 2♦ K♦ 5♦ J♣": 0,
    "9♥ 2♥ K♣ 5♠ J♥": 0,
}
STRAIGHTS = {
    "2♠ 3♥ 4♦ 5♣ 6♠": 4,
    "9♠ 8♥ 7♦ 6♣ 5♠": 4,
    "8♠ T♥ 6♦ 9♣ 7♠": 4,
    "J♠ 9♥ K♦ T♣ Q♠": 4,
    "Q♠ A♥ T♦ K♣ J♠": 4,
    "A♠ 2♥ 3♦ 4♣ 5♠": 4,
    "3♠ 6♥ 7♦ 8♣ 9♠": 0,
    "4♠ 5♥ 7♦ 8♣ 9♠": 0,
    "4♠ 5♥ 6♦ 8♣ 9♠": 0,
    "4♠ 5♥ 6♦ 7♣ 9♠": 0,
    "Q♠ K♥ A♦ 2♣ 3♠": 0,
    "5♠ 6♥ 6♦ 8♣ 9♠": 1,
}
GROUPS = {
    "3♠ 6♥ 9♦ Q♣ 3♥": 1,
    "6♠ 3♥ 9♦ 6♣ Q♥": 1,
    "Q♠ 9♥ 9♦ 3♣ 6♥": 1,
    "9♠ 3♥ 6♦ Q♣ Q♥": 1,
    "3♠ 8♥ 3♦ 8♣ Q♥": 2,
    "8♠ Q♥ 3♦ 3♣ Q♦": 2,
    "Q♠ Q♥ 3♦ 8♣ 8♥": 2,
    "3♠ 8♥ 3♦ Q♣ 3♥": 3,
    "Q♠ 8♥ 8♦ 8♣ 3♥": 3,
    "Q♠ 3♥ 8♦ Q♣ Q♥": 3,
    "3♠ Q♥ 3♦ Q♣ 3♥": 6,
    "3♠ 3♥ Q♦ Q♣ Q♥": 6,
    "Q♠ 3♥ 3♦ 3♣ 3♠": 7,
    "Q♠ Q♥ Q♦ Q♣ 3♠": 7,
}
ROYALS = {
    "K♥ T♥ A♥ J♥ Q♥": 9,
    "K♥ T♥ 9♥ J♥ Q♥": 8,
    "K♥ 9♥ A♥ J♥ Q♥": 5,
    "7♣ 2♣ A♣ 9♣ 4♣": 5,
    "K♥ T♥ A♠ J♥ Q♥": 4,
}
# Each list holds hands of one category, from weakest to strongest.
SAME_CATEGORY = [
    ["Q♠ J♥ 9♦ 8♣ 7♠", "K♠ 9♥ 7♦ 4♣ 2♠", "K♠ 9♥ 7♦ 4♣ 3♠", "K♠ 9♥ 7♦ 5♣ 2♠", "K♠ 9♥ 8♦ 3♣ 2♠"],
    ["T♠ T♥ A♦ K♣ Q♠", "J♠ J♥ 5♦ 4♣ 2♠", "Q♠ Q♥ 5♦ 4♣ 2♠", "K♠ K♥ 5♦ 4♣ 2♠", "A♠ A♥ 5♦ 4♣ 2♠"],
    ["9♠ 9♥ 8♦ 8♣ A♠", "J♠ J♥ 2♦ 2♣ K♠", "J♠ J♥ 3♦ 3♣ 4♠", "J♠ J♥ 3♦ 3♣ 5♠"],
    ["4♠ 4♥ 4♦ A♣ K♠", "5♠ 5♥ 5♦ 8♣ 7♠", "5♠ 5♥ 5♦ 9♣ 2♠", "5♠ 5♥ 5♦ 9♣ 3♠"],
    ["2♠ 3♥ 4♦ 5♣ 6♠", "9♠ T♥ J♦ Q♣ K♠", "T♠ J♥ Q♦ K♣ A♠"],
    ["Q♠ J♠ 9♠ 8♠ 7♠", "K♦ 9♦ 7♦ 4♦ 2♦", "K♣ 9♣ 7♣ 4♣ 3♣", "K♥ T♥ 4♥ 3♥ 2♥"],
    ["2♠ 2♥ 2♦ A♣ A♠", "3♠ 3♥ 3♦ 4♣ 4♠", "3♠ 3♥ 3♦ 5♣ 5♠"],
    ["6♠ 6♥ 6♦ 6♣ A♠", "7♠ 7♥ 7♦ 7♣ 2♠", "7♠ 7♥ 7♦ 7♣ 3♠"],
]


def categories(table: dict[str, int]) -> Cases:
    """Try int() on each hand of a table."""
    return Cases(inputs={"hand": table}, expect={"int(PokerHand($hand.split()))": table.values()})


FLUSH_CASES = categories(FLUSHES)
STRAIGHT_CASES = categories(STRAIGHTS)
GROUP_CASES = categories(GROUPS)
ROYAL_CASES = categories(ROYALS)
SAME_CATEGORY_ORDER = in_order(*SAME_CATEGORY)


@check(
    points=0,
    category=OTHER,
    hint=[
        "A hand is a flush when all five cards have the same suit. Four are not enough.",
        "Look at every card. In a loop, return True only after the loop has ended.",
    ],
)
def test_flush_or_not(student: Student) -> None:
    """Five cards of one suit are a flush, and four are not."""
    student.expect_all(FLUSH_CASES)


@check(
    points=0,
    category=OTHER,
    hint=[
        "A straight is five ranks in a row, given in any order. A-2-3-4-5 is one; K-A-2 never is.",
        "Sort the ranks as numbers. Then test that each is one more than the one before it.",
        "With the ace as the highest number, A-2-3-4-5 fails that test. Look for it separately.",
    ],
)
def test_straight_or_not(student: Student) -> None:
    """Five ranks in a row are a straight, and a near miss is not."""
    student.expect_all(STRAIGHT_CASES)


@check(
    points=0,
    category=OTHER,
    hint=[
        "This hand is neither a straight nor a flush. Count how often each rank occurs.",
        "Count each rank and sort the counts. Then it does not matter where the cards are.",
    ],
)
def test_groups_anywhere(student: Student) -> None:
    """Cards of one rank are found wherever they are in the hand."""
    student.expect_all(GROUP_CASES)


@check(
    points=0,
    category=OTHER,
    hint=[
        "Is the hand a straight, a flush, or both? It is royal only if it is both, from T to A.",
        "Test for a straight and for a flush separately. If both hold, look at the lowest card.",
    ],
)
def test_royal_or_not(student: Student) -> None:
    """Only T-J-Q-K-A in one suit is a royal flush."""
    student.expect_all(ROYAL_CASES)


@check(
    points=0,
    category=COMPARISON,
    hint=[
        "int() should be the same for both hands. Then the handout's table 'Who wins' decides.",
        "Compare one rank at a time. Start with the largest group, and end with the lowest kicker.",
    ],
)
def test_same_category(student: Student) -> None:
    """< orders a few hands within each category, from high card to four of a kind."""
    student.expect_all(SAME_CATEGORY_ORDER)
