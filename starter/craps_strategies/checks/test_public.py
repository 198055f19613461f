"""The checks that you can run. Most try the examples in the docstrings and in README.md."""

import pytest

from grader import check

AFRESH = [
    "A new object has to start at the beginning, whatever earlier ones have heard.",
    "Set every field on self in __init__. A class variable is shared by all objects.",
    "So is a default argument such as [1, 2, 3, 4]. Copy it with list() before you change it.",
]


def expect_fresh_start(student, name, results):
    """If objects leak into each other, no later example could be repeated. So this comes first."""
    call = f'trace({name}(), "{results}")'
    first = student.run(call)
    if all(multiple == first[0] for multiple in first):
        student.fail("The multiple never changes.", actual=str(first), symptom="constant")
    student.expect(call, first)


@check(points=1, category="OneThreeTwoSix", hint=AFRESH)
def test_1326_afresh(student):
    """A second OneThreeTwoSix moves just as the first one did."""
    expect_fresh_start(student, "OneThreeTwoSix", "WW")


@check(
    points=1,
    category="OneThreeTwoSix",
    needs="test_1326_afresh",
    hint=[
        "The object has to remember how many wins in a row it has heard of.",
        "Keep a position in (1, 3, 2, 6). win() and lose() change it, and multiple() looks it up.",
        "After the last position comes the first: (position + 1) % 4.",
    ],
)
def test_1326_examples(student):
    """OneThreeTwoSix agrees with its examples."""
    student.doctest("OneThreeTwoSix")
    student.expect('trace(OneThreeTwoSix(), "WWWWWL")', [1, 3, 2, 6, 1, 3, 1])


@check(points=1, category="Fibonacci", hint=AFRESH)
def test_fibonacci_afresh(student):
    """A second Fibonacci moves just as the first one did."""
    expect_fresh_start(student, "Fibonacci", "LLL")


@check(
    points=1,
    category="Fibonacci",
    needs="test_fibonacci_afresh",
    hint=[
        "The sequence has two 1s, so the multiple alone does not say where you are in it.",
        "Keep a place: a loss adds 1 to it, and a win takes off 2, but never goes below 0.",
        "Start with a, b = 1, 1, and repeat a, b = b, a + b once for each place.",
    ],
)
def test_fibonacci_examples(student):
    """Fibonacci agrees with its examples."""
    student.doctest("Fibonacci")
    student.expect('trace(Fibonacci(), "LLLLLWWWLL")', [1, 1, 2, 3, 5, 8, 3, 1, 1, 1, 2])


@check(points=1, category="Cancellation", hint=AFRESH)
def test_cancellation_afresh(student):
    """A second Cancellation moves just as the first one did."""
    expect_fresh_start(student, "Cancellation", "LL")


@check(
    points=1,
    category="Cancellation",
    needs="test_cancellation_afresh",
    hint=[
        "Follow the table in step 3 with a pencil. What is special about a list of one number?",
        "Keep two things: the starting numbers, which never change, and the list in play.",
        "numbers[1:-1] is a list without its ends. It is empty if there were only one or two.",
    ],
)
def test_cancellation_examples(student):
    """Cancellation agrees with its examples."""
    student.doctest("Cancellation")
    student.expect('trace(Cancellation(), "LWWLW")', [5, 6, 6, 3, 6, 5])


@check(
    points=2,
    category="StrategyPlayer",
    hint=[
        "Read CrapsMartingale in craps_player.py. Which of its lines are about the system?",
        "Ask self.strategy.multiple() where CrapsMartingale uses betMultiple.",
        "win() calls super().win(bet), and tells the strategy only if bet.outcome != PASS_LINE.",
    ],
)
def test_player_example(student):
    """StrategyPlayer agrees with the example in its docstring."""
    student.doctest("StrategyPlayer")


# The checks below carry no points. They show you slips that would cost many points in grading.


def play(student, totals, multiples, stake=500, limit=300):
    """Play these throws with a strategy that asks for the multiples in turn."""
    student.run(
        f"table = CrapsTable(minimum=10, limit={limit})\n"
        f"game = CrapsGame(Dice.scripted({totals}), table)\n"
        f"spy = Spy({multiples})\n"
        "player = StrategyPlayer(table, spy)\n"
        f"player.stake, player.roundsToGo = {stake}, 20\n"
        f"game.play(player, {len(totals)})"
    )


@check(
    points=0,
    category="StrategyPlayer",
    hint=[
        "The strategy is told once about each odds bet that is settled, and about no line bet.",
        "In both win() and lose(), compare bet.outcome with PASS_LINE before you tell it.",
    ],
)
@pytest.mark.parametrize("totals, heard", [([4, 4], "W"), ([4, 7], "L"), ([7], ""), ([2], "")])
def test_player_tells_examples(student, totals, heard):
    """The strategy is told about odds bets, and not about line bets."""
    play(student, totals, [2])
    student.expect("spy.heard", heard)


@check(
    points=0,
    category="StrategyPlayer",
    hint=[
        "Each odds bet is the minimum times the strategy's multiple at that time, cut if need be.",
        "Take the smallest of three amounts: that bet, the stake, and the limit less the line bet.",
    ],
)
@pytest.mark.parametrize(
    "totals, stake, limit, amounts",
    [
        ([4, 9], 500, 300, [10, 50]),
        ([4, 4, 6, 9], 500, 300, [10, 20]),
        ([4, 9], 40, 300, [10, 30]),
        ([4, 9], 500, 50, [10, 40]),
    ],
)
def test_player_amount_examples(student, totals, stake, limit, amounts):
    """The odds bet follows the strategy, and is cut to fit the stake and the limit."""
    play(student, totals, [5, 2], stake, limit)
    student.expect("[bet.amount for bet in table]", amounts)
