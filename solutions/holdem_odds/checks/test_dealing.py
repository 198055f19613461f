"""estimate_odds, against the true chances. odds_oracle.likely_counts sets the tolerance."""

from functools import partial

import pytest
from odds_oracle import chances, chances_in_two, likely_counts, parse
from odds_spots import (
    CERTAIN,
    ENDS,
    EVERY,
    ONE_CARD,
    ONE_OPPONENT,
    REPEATED,
    REPEATS,
    TABLES,
    TIES,
    Spot,
)

from grader import Student, check

rule = partial(check, category="Estimated odds", seconds=5)

RESULTS = ("wins", "ties", "losses")
LIKELY = {
    spot: [likely_counts(chance, spot.trials) for chance in chances(*spot[:3])] for spot in EVERY
}
LIKELY_IN_TWO = {
    spot: [likely_counts(chance, REPEATS) for chance in chances_in_two(*spot[:3])]
    for spot in REPEATED
}


def expect_fair(student: Student, spot: Spot) -> None:
    hole, board, opponents, trials = spot
    student.run(f"hole, board = parse({hole!r}), parse({board!r})")
    seed = EVERY.index(spot)
    counts = student.run(f"estimate_odds(hole, board, {opponents}, {trials}, Random({seed}))")
    expected = ", ".join(f"{span(r)} {name}" for r, name in zip(LIKELY[spot], RESULTS, strict=True))

    def fail(reason: str, symptom: str) -> None:
        student.fail(reason, expected=expected, actual=repr(counts), symptom=f"{seed} {symptom}")

    if not (isinstance(counts, tuple | list) and len(counts) == 3 and all(map(is_number, counts))):
        fail("The result should be three counts: (win, tie, lose).", "shape")
    if not all(map(is_whole, counts)):
        fail("The counts should be whole numbers, not shares.", "shares")
    if (total := sum(counts)) != trials:
        symptom = "per opponent" if total == trials * opponents else f"{total > trials}"
        fail(f"The counts add up to {total}, not to {trials}.", symptom)
    faults = [
        f"too {'few' if count < likely[0] else 'many'} {name}"
        for count, likely, name in zip(counts, LIKELY[spot], RESULTS, strict=True)
        if count not in likely
    ]
    if faults:
        # Diagnosis gets only the plainest fault, which does not change with the way of dealing.
        if trials in counts and spot not in CERTAIN:
            symptom = "all alike"
        elif counts[1] > 0 and LIKELY[spot][1] == range(1):
            symptom = "impossible ties"
        else:
            symptom = faults[0]
        fail(f"Luck cannot explain this: {' and '.join(faults)}.", symptom)


def span(counts: range) -> str:
    return str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"


def is_number(value: object) -> bool:
    return isinstance(value, int | float)


def is_whole(value: float) -> bool:
    return value % 1 == 0


@rule(
    points=2,
    hint=[
        "Each trial adds one to exactly one count, and nobody else can hold your hole cards.",
        "Deal from range(52) without the hole cards and without the board.",
    ],
)
@pytest.mark.parametrize("spot", CERTAIN)
def test_estimate_certain(student: Student, spot: Spot) -> None:
    """When only one result is possible, every trial has that result."""
    expect_fair(student, spot)


@rule(
    points=2,
    hint=[
        "Compare with exact_odds for the same cards: the shares should be close.",
        "Deal afresh inside the loop, from all 45 cards each time.",
    ],
)
@pytest.mark.parametrize("spot", ONE_OPPONENT)
def test_estimate_one(student: Student, spot: Spot) -> None:
    """Against one opponent, the estimate is close to the true odds."""
    expect_fair(student, spot)


@rule(
    points=2,
    hint=[
        "Can two of your opponents hold the same card? Is one of the 45 never dealt?",
        "Draw all 2 * opponents cards at once. Opponent i gets those at 2 * i and 2 * i + 1.",
    ],
)
@pytest.mark.parametrize("spot", ONE_CARD)
def test_estimate_fair_deal(student: Student, spot: Spot) -> None:
    """The one card that beats you is dealt as often as it would be at a real table."""
    expect_fair(student, spot)


@rule(
    points=0.5,
    needs=("test_estimate_one", "test_estimate_fair_deal"),
    hint=[
        "Every card has to be able to land in every place, the one where it started too.",
        "A shuffle is easy to get slightly wrong. Use rng.shuffle() or rng.sample().",
    ],
)
@pytest.mark.parametrize("spot", ENDS)
def test_estimate_ends(student: Student, spot: Spot) -> None:
    """The cards at both ends of the deck are dealt as often as any other."""
    expect_fair(student, spot)


@rule(
    points=0.5,
    seconds=10,
    needs=("test_estimate_one", "test_estimate_fair_deal"),
    hint=[
        "What one trial deals must not change what the next one can get.",
        "Deal every trial afresh from all 45 cards, not from what the last one left over.",
    ],
)
@pytest.mark.parametrize("spot", REPEATED)
def test_estimate_independent(student: Student, spot: Spot) -> None:
    """Each trial is independent of the one before."""
    hole, board, opponents, trials = spot
    likely = LIKELY_IN_TWO[spot]
    call = f"estimate_odds(hole, board, {opponents}, {trials}, Random(seed))"
    student.run(f"hole, board = parse({hole!r}), parse({board!r})")
    student.run(f"losses = [{call}[2] for seed in range({REPEATS})]")
    counts = student.run("losses.count(0), losses.count(1), losses.count(2)")
    if not all(count in allowed for count, allowed in zip(counts, likely, strict=True)):
        student.fail(
            "Luck cannot explain how often none, one and both of two trials are lost.",
            expected=", ".join(map(span, likely)),
            actual=repr(counts),
            symptom=f"{opponents} {[count == 0 for count in counts]}",
        )


@rule(
    points=2,
    hint=[
        "If one opponent equals you and another beats you, you lose.",
        "Find the strongest opponent first, and compare yourself with that one only.",
    ],
)
@pytest.mark.parametrize("spot", TIES)
def test_estimate_ties(student: Student, spot: Spot) -> None:
    """With several opponents, a trial is a tie when you are equalled but not beaten."""
    expect_fair(student, spot)


@rule(
    points=2,
    needs="test_estimate_fair_deal",
    hint=[
        "Every opponent gets two cards of their own, and any two cards can land together.",
        "Do not sort the cards you drew, or put them in a set, before you pair them up.",
    ],
)
@pytest.mark.parametrize("spot", TABLES)
def test_estimate_tables(student: Student, spot: Spot) -> None:
    """At tables of every size, the estimate is close to the true odds."""
    expect_fair(student, spot)


@rule(
    points=1,
    needs="test_estimate_one",
    hint="hole += board and board.extend(pair) change the caller's list. Build a new one.",
)
def test_estimate_leaves_lists(student: Student) -> None:
    """estimate_odds leaves hole and board as it found them."""
    hole, board = parse("K♠ 9♥"), parse("Q♦ 3♣ J♥ 8♠ 5♦")
    student.run(f"hole, board = {hole}, {board}\nestimate_odds(hole, board, 3, 20, Random(1))")
    student.expect("hole, board", (hole, board), symptom="changed")
