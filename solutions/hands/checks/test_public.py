"""The checks that `grader check` runs. Grading adds hidden checks of the same rules."""

from itertools import combinations, permutations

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


# The checks below carry no points. They show you slips that would cost many points in grading.


@check(
    points=0,
    category="Census",
    seconds=10,
    speed=True,
    needs="test_census_examples",
    hint="Work out the category of each of the 792 hands only once.",
)
def test_census_speed(student: Student) -> None:
    """census counts the hands in a deck of 12 cards within 10 seconds."""
    student.expect("sum(census(range(20, 32)))", 792)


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
    "3♠ A♥ 5♦ 2♣ 4♠": 4,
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
    "3♦ A♦ 5♦ 2♦ 4♦": 8,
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
    ["A♠ 2♥ 3♦ 4♣ 5♠", "2♠ 3♥ 4♦ 5♣ 6♠", "9♠ T♥ J♦ Q♣ K♠", "T♠ J♥ Q♦ K♣ A♠"],
    ["Q♠ J♠ 9♠ 8♠ 7♠", "K♦ 9♦ 7♦ 4♦ 2♦", "K♣ 9♣ 7♣ 4♣ 3♣", "K♥ T♥ 4♥ 3♥ 2♥"],
    ["2♠ 2♥ 2♦ A♣ A♠", "3♠ 3♥ 3♦ 4♣ 4♠", "3♠ 3♥ 3♦ 5♣ 5♠"],
    ["6♠ 6♥ 6♦ 6♣ A♠", "7♠ 7♥ 7♦ 7♣ 2♠", "7♠ 7♥ 7♦ 7♣ 3♠"],
]
TRICKY_SEVENS = {
    "9♥ 2♥ K♥ 5♥ J♣ 3♠ 7♦": 0,  # only four hearts
    "5♠ 6♥ 7♦ 8♣ T♠ J♥ K♦": 0,  # only four in a row
    "3♠ 3♥ 8♦ 8♣ Q♠ Q♥ 5♦": 2,  # three pairs
    "5♠ 6♥ 7♦ 7♣ 8♠ 9♥ K♦": 4,  # a pair inside the straight
    "9♥ 2♥ K♥ 5♥ J♥ 3♥ 7♦": 5,  # six hearts
    "5♥ 6♥ 7♥ 8♥ 9♠ K♥ 2♦": 5,  # a straight and a flush, but not in the same five cards
    "3♠ 3♥ 3♦ 8♣ 8♠ 8♥ Q♦": 6,  # two sets of three
}
# Seven cards, and the best five of them in the same order.
BEST_RANKS = {
    "2♠ 4♥ 6♦ 8♣ 9♠ J♥ K♦": "6♦ 8♣ 9♠ J♥ K♦",
    "K♦ J♥ 9♠ 8♣ 6♦ 4♥ 2♠": "K♦ J♥ 9♠ 8♣ 6♦",
    "3♠ Q♥ 3♦ 5♣ 9♠ 7♥ K♦": "3♠ Q♥ 3♦ 9♠ K♦",
    "4♠ 5♥ 6♦ 7♣ 8♠ 9♥ K♦": "5♥ 6♦ 7♣ 8♠ 9♥",
    "9♥ 2♥ K♥ 5♥ J♥ 3♥ 7♦": "9♥ K♥ 5♥ J♥ 3♥",
}


def hearts_among_seven() -> dict[str, str]:
    """Five hearts and two other cards, with those two in each of the 21 pairs of places."""
    table = {}
    for first, second in combinations(range(7), 2):
        cards = ["2♥", "4♥", "6♥", "8♥", "T♥", "Q♥", "K♥"]
        cards[first] = cards[first].replace("♥", "♠")
        cards[second] = cards[second].replace("♥", "♦")
        table[" ".join(cards)] = " ".join(card for card in cards if "♥" in card)
    return table


def categories(table: dict[str, int], kind: str = "Hand5") -> Cases:
    """Try category() on each hand of a table."""
    call = f"{kind}(parse($cards)).category()"
    return Cases(inputs={"cards": table}, expect={call: table.values()})


def in_order(*lists: list[str]) -> Cases:
    """Try compareTo() on every two hands of each list. A list runs from weakest to strongest."""
    left, right, answers = [], [], []
    for hands in lists:
        for a, b in permutations(range(len(hands)), 2):
            left.append(hands[a])
            right.append(hands[b])
            answers.append(a > b)
    return Cases(
        setup="a = Hand5(parse($a))\nb = Hand5(parse($b))",
        inputs={"a": left, "b": right},
        expect={"a.compareTo(b) > 0": answers},
    )


def best_fives(table: dict[str, str]) -> Cases:
    """Try best() on each hand of a table, and list the cards that it keeps."""
    kept = "[name for name in names.split() if parse(name)[0] in best.cards]"
    return Cases(
        setup="names = $cards\nbest = Hand7(parse(names)).best()",
        inputs={"cards": table},
        expect={kept: [five.split() for five in table.values()]},
    )


FLUSH_CASES = categories(FLUSHES)
STRAIGHT_CASES = categories(STRAIGHTS)
GROUP_CASES = categories(GROUPS)
ROYAL_CASES = categories(ROYALS)
SAME_CATEGORY_ORDER = in_order(*SAME_CATEGORY)
BEST_PLACE_CASES = best_fives(hearts_among_seven())
BEST_RANK_CASES = best_fives(BEST_RANKS)
TRICKY_CASES = categories(TRICKY_SEVENS, "Hand7")


@check(
    points=0,
    category="Hand5",
    hint=[
        "A hand is a flush when all five cards have the same suit. Four are not enough.",
        "Look at every card. In a loop, return True only after the loop has ended.",
    ],
)
def test_hand5_flush_or_not(student: Student) -> None:
    """In a Hand5, five cards of one suit are a flush, and four are not."""
    student.expect_all(FLUSH_CASES)


@check(
    points=0,
    category="Hand5",
    hint=[
        "A straight is five different ranks in a row, in any order. An ace can be at either end.",
        "Sort the ranks by worth, and test that each step is 1. A 2 3 4 5 is a special case.",
    ],
)
def test_hand5_straight_or_not(student: Student) -> None:
    """In a Hand5, five ranks in a row are a straight, and a near miss is not."""
    student.expect_all(STRAIGHT_CASES)


@check(
    points=0,
    category="Hand5",
    hint=[
        "This hand is neither a straight nor a flush. Count how often each rank occurs.",
        "Count each rank and sort the counts. Then it does not matter where the cards are.",
    ],
)
def test_hand5_groups_anywhere(student: Student) -> None:
    """In a Hand5, cards of one rank are found wherever they are."""
    student.expect_all(GROUP_CASES)


@check(
    points=0,
    category="Hand5",
    hint=[
        "Is the hand a straight, a flush, or both? It is royal only if it is both, from T to A.",
        "Test for a straight and for a flush separately. If both hold, look for a ten and an ace.",
    ],
)
def test_hand5_royal_or_not(student: Student) -> None:
    """In a Hand5, only T J Q K A in one suit is a royal flush."""
    student.expect_all(ROYAL_CASES)


@check(
    points=0,
    category="Hand5",
    hint=[
        "Both hands have the same category. The last column of the handout's table then decides.",
        "Compare one rank at a time. Start with the largest group, and end with the lowest kicker.",
    ],
)
def test_hand5_same_category(student: Student) -> None:
    """compareTo() orders a few Hand5s within each category, from high card to four of a kind."""
    student.expect_all(SAME_CATEGORY_ORDER)


@check(
    points=0,
    category="Hand7",
    hint=[
        "The five hearts are the best five. Does best() try them? Does Hand5 rate them highest?",
        "There are 21 ways to leave out two cards. Count how many your code tries.",
    ],
)
def test_hand7_best_anywhere(student: Student) -> None:
    """best() can leave out any two of the seven cards, the first and the last included."""
    student.expect_all(BEST_PLACE_CASES, symptom="other cards")


@check(
    points=0,
    category="Hand7",
    hint=[
        "best() needs the highest category, and within that category the highest ranks.",
        "Choose with compareTo(), not with category(). If a Hand5 check fails, fix that first.",
    ],
)
def test_hand7_best_of_several(student: Student) -> None:
    """best() picks the strongest five when several choices have the same category."""
    student.expect_all(BEST_RANK_CASES, symptom="other cards")


@check(
    points=0,
    category="Hand7",
    hint=[
        "Exactly five cards play. Which five are the best here, and what is their category?",
        "If you try all 21 Hand5s, these hands need no rules of their own.",
    ],
)
def test_hand7_tricky_examples(student: Student) -> None:
    """Hand7.category() is right with too few or too many cards for a pattern."""
    student.expect_all(TRICKY_CASES)
