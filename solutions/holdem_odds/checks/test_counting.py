"""exact_odds. Hands that cannot tie are kept apart, so that a mistake about ties costs less."""

from random import Random

from odds_oracle import exact, parse, show

from grader import Cases, Student, check

Spot = tuple[str, str]  # hole cards, board

NO_TIES = [
    ("7♠ 7♦", "K♦ 9♣ 7♥ 4♠ 2♦"),
    ("K♠ 3♠", "Q♠ 9♠ 7♠ 4♦ 2♥"),
    ("5♦ 4♦", "Q♦ 9♦ 7♦ 7♣ 2♦"),
    ("T♥ 8♥", "A♥ 6♥ 3♥ 3♠ J♥"),
    ("4♣ 4♥", "A♦ 4♠ 9♠ T♠ J♦"),
    ("J♣ 2♣", "8♣ 8♦ 5♣ K♣ 5♥"),
]
TIES = [
    ("Q♠ J♥", "Q♦ 8♣ 6♥ 3♠ 2♦"),
    ("3♣ 2♦", "A♠ K♠ Q♠ J♠ T♠"),
    ("K♣ 2♦", "7♠ 7♣ 7♥ 7♦ 3♠"),
    ("3♦ 2♣", "K♥ J♠ 9♦ 7♣ 5♠"),
    ("2♥ 2♠", "9♦ 8♣ 7♠ 6♦ 5♣"),
]


def dealt(count: int) -> list[Spot]:
    rng = Random(45)
    hands = [rng.sample(range(52), 7) for _ in range(count)]
    return [(show(cards[:2]), show(cards[2:])) for cards in hands]


def odds(spots: list[Spot], opponents: int) -> Cases:
    call = f"exact_odds(parse($hole), parse($board), {opponents})"
    return Cases(
        inputs={"hole": [hole for hole, _ in spots], "board": [board for _, board in spots]},
        expect={call: [exact(*spot, opponents) for spot in spots]},
    )


def counts(value: object) -> object:
    return tuple(value) if isinstance(value, list) else value


def expect_counts(student: Student, cases: Cases) -> None:
    student.expect_all(cases, same=lambda right, value: right == counts(value), symptom=counts)


ONE = odds(NO_TIES, 1)
ONE_WITH_TIES = odds(TIES + dealt(20), 1)
TWO = odds(NO_TIES[1:3], 2)
TWO_WITH_TIES = odds([TIES[0], TIES[2], TIES[3]], 2)


@check(
    points=4,
    category="Exact odds",
    hint=[
        "The counts should add up to 990: every two of the 45 unseen cards, once.",
        "The unseen cards are range(52) without your hole cards and without the board.",
    ],
)
def test_exact_one(student: Student) -> None:
    """exact_odds counts the wins and losses against one opponent."""
    expect_counts(student, ONE)


@check(
    points=4,
    category="Exact odds",
    hint="Equal strength is a tie, and the order of the result is (win, tie, lose).",
)
def test_exact_one_ties(student: Student) -> None:
    """exact_odds keeps ties with one opponent apart from wins and losses."""
    expect_counts(student, ONE_WITH_TIES)


@check(
    points=1,
    category="Exact odds",
    needs="test_exact_one",
    hint="board += pair and board.extend(pair) change the caller's list. Build a new one.",
)
def test_exact_leaves_lists(student: Student) -> None:
    """exact_odds leaves hole and board as it found them."""
    hole, board = "K♠ 9♥", "Q♦ 3♣ J♥ 8♠ 5♦"
    student.run(f"hole, board = {parse(hole)}, {parse(board)}\nexact_odds(hole, board, 1)")
    student.expect("hole, board", (parse(hole), parse(board)), symptom="changed")


@check(
    points=5,
    category="Exact odds",
    seconds=8,
    hint=[
        "The counts should add up to 446,985. More means shared cards, or a deal counted twice.",
        "Take each two pairs once, and skip them if any card of one is in the other.",
        "If you run out of time, call strength() for the 990 pairs before the loop, not inside it.",
    ],
)
def test_exact_two(student: Student) -> None:
    """exact_odds counts each deal to two opponents once, as a win only if you beat both."""
    expect_counts(student, TWO)


@check(
    points=4,
    category="Exact odds",
    seconds=8,
    hint=[
        "Equal with one and ahead of the other is a tie. Equal with one and behind is a loss.",
        "Compare your strength with the greater of the two opponents' strengths.",
    ],
)
def test_exact_two_ties(student: Student) -> None:
    """With two opponents, a tie is a deal in which you are equalled but not beaten."""
    expect_counts(student, TWO_WITH_TIES)
