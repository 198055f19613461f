"""The checks that you can run. They try the examples in the docstrings and in README.md."""

from grader import check


@check(
    points=2,
    category="OneThreeTwoSix",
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


@check(
    points=2,
    category="Fibonacci",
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


@check(
    points=2,
    category="Cancellation",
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
