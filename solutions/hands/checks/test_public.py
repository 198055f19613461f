"""The checks that `grader check` runs. Grading adds hidden checks of the same rules."""

from grader import Cases, Student, check

FIVES = [
    "K♥ J♣ 8♠ 5♦ 2♥",
    "9♣ K♥ 9♦ 4♠ 7♥",
    "Q♠ 6♦ 6♥ Q♣ 8♠",
    "7♣ 7♦ J♠ 7♥ 3♣",
    "8♥ T♣ 7♦ J♠ 9♠",
    "2♣ 9♣ K♣ 5♣ J♣",
    "4♠ T♦ 4♥ T♣ 4♦",
    "J♥ J♦ 5♠ J♣ J♠",
    "6♦ 4♦ 7♦ 3♦ 5♦",
    "Q♠ A♠ T♠ K♠ J♠",
]
SPARES = ["Q♦ 3♠", "2♣ J♦", "2♥ K♦", "K♦ 9♠", "2♦ 4♣", "7♥ 3♦", "8♣ K♠", "2♦ 9♥", "Q♣ T♠", "3♥ 8♦"]
SEVENS = [f"{spare} {five}" for spare, five in zip(SPARES, FIVES, strict=True)]


@check(points=0.5, category="Hand5", hint="Store the numbers in self.cards, as a list or a tuple.")
def test_hand5_cards_examples(student: Student) -> None:
    """The examples in Hand5.__init__ work."""
    student.doctest("Hand5.__init__")


@check(
    points=0.5,
    category="Hand5",
    hint=[
        "card // 4 is a place in 'A23456789TJQK', and card % 4 is a place in '♠♣♥♦'.",
        "Make two characters for each card, then put them together with ' '.join(...).",
    ],
)
def test_hand5_str_examples(student: Student) -> None:
    """The examples in Hand5.__str__ work."""
    student.doctest("Hand5.__str__")


@check(
    points=1,
    category="Hand5",
    hint=[
        "Ask three things: how often does each rank occur, is there one suit, is there a run?",
        "collections.Counter counts the ranks. Sorted counts of [2, 3] mean a full house.",
        "Test for the strongest categories first: a straight flush is also a flush.",
    ],
)
def test_hand5_category_examples(student: Student) -> None:
    """Hand5.category() is right for its examples and for one hand of each category."""
    student.doctest("Hand5.category")
    student.expect_all(
        Cases(inputs={"cards": FIVES}, expect={"Hand5(parse($cards)).category()": range(10)})
    )


@check(
    points=1,
    category="Hand5",
    hint=[
        "Compare the categories first, and the ranks only if those are equal.",
        "Python compares tuples item by item. Give each hand one: (category, tie-breaking ranks).",
        "Sort the ranks by how often they occur, then by worth: 3 8 K 3 8 becomes 8 8 3 3 K.",
    ],
)
def test_hand5_compare_examples(student: Student) -> None:
    """The examples in Hand5.compareTo work."""
    student.doctest("Hand5.compareTo")


@check(points=0.5, category="Hand7", hint="Store all seven numbers in self.cards.")
def test_hand7_cards_examples(student: Student) -> None:
    """The examples in Hand7.__init__ work."""
    student.doctest("Hand7.__init__")


@check(points=0.5, category="Hand7", hint="One function that names cards can serve both classes.")
def test_hand7_str_examples(student: Student) -> None:
    """The examples in Hand7.__str__ work."""
    student.doctest("Hand7.__str__")


@check(
    points=1,
    category="Hand7",
    hint=[
        "itertools.combinations(self.cards, 5) gives all 21 ways to pick five cards.",
        "Make a Hand5 of each, and keep the one that compareTo() says is the strongest so far.",
    ],
)
def test_hand7_best_examples(student: Student) -> None:
    """The examples in Hand7.best work."""
    student.doctest("Hand7.best")


@check(
    points=1,
    category="Hand7",
    hint=[
        "A Hand7 has the category of its best five cards. Is Hand5 right about those five?",
        "Do not write the rules a second time: ask self.best() for its category.",
    ],
)
def test_hand7_category_examples(student: Student) -> None:
    """Hand7.category() is right for its examples and for one hand of each category."""
    student.doctest("Hand7.category")
    student.expect_all(
        Cases(inputs={"cards": SEVENS}, expect={"Hand7(parse($cards)).category()": range(10)})
    )


@check(
    points=1,
    category="Hand7",
    hint=["Hand5 already knows how to compare.", "Compare self.best() with other.best()."],
)
def test_hand7_compare_examples(student: Student) -> None:
    """The examples in Hand7.compareTo work."""
    student.doctest("Hand7.compareTo")


@check(
    points=2,
    category="Census",
    seconds=10,
    hint=[
        "Start with ten zeros, and add one for each hand in itertools.combinations(deck, 7).",
        "A hand's category is the index of the count that goes up.",
    ],
)
def test_census_examples(student: Student) -> None:
    """The examples in census work."""
    student.doctest("census")
