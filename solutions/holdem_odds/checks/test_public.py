"""The checks that `grader check` runs. Grading adds hidden checks of the same rules."""

from grader import Student, check

KINGS = "hole, board = parse('A♠ K♥'), parse('K♦ 9♣ 7♥ 4♠ 2♦')"


def counts(value: object) -> object:
    """A list of counts is as good as a tuple."""
    return tuple(value) if isinstance(value, list) else value


def same(expected: object, value: object) -> bool:
    return expected == counts(value)


@check(
    points=3,
    category="Exact odds",
    speed=True,
    hint=[
        "List the 45 cards that are in neither hole nor board. The opponent holds two of them.",
        "For each pair in itertools.combinations(unseen, 2), find strength(list(pair) + board).",
        "Compare that with strength(hole + board), and add one to win, tie or lose.",
    ],
)
def test_exact_examples(student: Student) -> None:
    """The examples in exact_odds work."""
    student.doctest("exact_odds")


@check(
    points=3,
    category="Exact odds",
    seconds=8,
    speed=True,
    hint=[
        "Find the strength of all 990 pairs first. Then take the pairs two at a time.",
        "combinations(pairs, 2) gives each two once. Skip those that have a card in common.",
        "Only the stronger of the two opponents matters: compare yourself with that one.",
    ],
)
def test_exact_two_examples(student: Student) -> None:
    """exact_odds counts the handout's example for two opponents, and a hand that cannot lose."""
    student.run(KINGS)
    student.expect("exact_odds(hole, board, 2)", (360441, 4938, 81606), same, symptom=counts)
    student.run("hole, board = parse('A♥ K♥'), parse('Q♥ J♥ T♥ 4♠ 2♦')")
    student.expect("exact_odds(hole, board, 2)", (446985, 0, 0), same, symptom=counts)


@check(
    points=2,
    category="Estimated odds",
    seconds=5,
    hint=[
        "In each trial, draw 2 * opponents different cards from the 45 with rng.sample().",
        "Give each opponent two of them, and compare yourself with the strongest opponent.",
        "A trial adds one to just one of the three counts, however many opponents there are.",
    ],
)
def test_estimate_examples(student: Student) -> None:
    """The examples in estimate_odds work."""
    student.doctest("estimate_odds")


@check(
    points=2,
    category="Estimated odds",
    seconds=5,
    hint=[
        "Call rng.sample() or rng.shuffle(), never random.sample() or random.shuffle().",
        "Do not seed rng or make a Random of your own, and build the deck afresh in each call.",
    ],
)
def test_estimate_rng(student: Student) -> None:
    """estimate_odds takes all of its chance from the rng that it is given."""
    student.run(f"{KINGS}\nbefore = random.getstate()")
    runs = "[estimate_odds(hole, board, 6, 200, Random(seed)) for seed in range(10)]"
    first = student.run(runs)
    if student.run("random.getstate() == before") is not True:
        student.fail("The call used the random module's own generator.", symptom="global")
    second = student.run(runs)
    if not all(isinstance(result, tuple | list) for result in first):
        student.fail("Each call should return three counts.", actual=repr(first), symptom="shape")
    if all(result == first[0] for result in first):
        student.fail(
            "Ten different seeds all gave the same counts.", actual=repr(first), symptom="fixed"
        )
    if second != first:
        student.fail(
            "The same seeds gave different counts the second time.",
            expected=repr(first),
            actual=repr(second),
            symptom="unrepeatable",
        )


@check(
    points=0,
    category="Estimated odds",
    seconds=5,
    hint=[
        "This hand wins about 9 trials in 10 against one opponent, and loses most of the others.",
        "Deal new cards in every trial: the dealing belongs inside the loop over the trials.",
    ],
)
def test_estimate_mixed_results(student: Student) -> None:
    """In 1,000 trials, a good hand wins most of the time, but not every time."""
    student.run(f"{KINGS}\nwin, tie, lose = estimate_odds(hole, board, 1, 1000, Random(1))")
    student.expect("win > lose > 0", True)


@check(
    points=0,
    category="Estimated odds",
    seconds=5,
    speed=True,
    needs="test_estimate_mixed_results",
    hint="Work out your own strength, and the 45 cards, once: before the loop over the trials.",
)
def test_estimate_speed(student: Student) -> None:
    """estimate_odds plays 12,000 trials against nine opponents within 5 seconds."""
    student.run(KINGS)
    student.expect("sum(estimate_odds(hole, board, 9, 12_000, Random(1)))", 12_000)
