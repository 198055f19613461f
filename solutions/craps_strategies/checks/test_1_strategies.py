"""The three systems, without a player."""

import itertools
from fractions import Fraction

import pytest
import rules

from grader import Cases, check

HISTORIES = [
    "".join(results) for length in range(1, 8) for results in itertools.product("WL", repeat=length)
]
STARTS = [[3], [4, 1], (2, 7, 1), [5, 5, 5], [9, 1, 4, 1, 2], (1, 2, 3, 4, 5, 6)]
OWN_PLACE = [
    "Two strategy objects must not share anything that changes.",
    "Set fields on self in __init__. A class variable or a global is shared by all objects.",
]
ONLY_LOOKS = [
    "multiple() may be called twice between results, or not at all.",
    "Change fields in win() and lose() only, and never count on an earlier call of multiple().",
]


def traces(name, histories):
    expected = [rules.trace(rules.SYSTEMS[name], results) for results in histories]
    return Cases(inputs={"results": histories}, expect={f"trace({name}(), $results)": expected})


WINS_1326 = traces("OneThreeTwoSix", ["W" * count for count in (3, 4, 5, 13)])
MIXED_1326 = traces("OneThreeTwoSix", [h for h in HISTORIES if "L" in h and "WWWW" not in h])
LOSSES_FIBONACCI = traces("Fibonacci", ["L" * count for count in (2, 5, 15)])
MIXED_FIBONACCI = traces("Fibonacci", [*HISTORIES, "L" * 12 + "W" * 8 + "LLL"])
LOSSES_CANCELLATION = traces("Cancellation", ["L" * count for count in (1, 3, 40)])
MIXED_CANCELLATION = traces("Cancellation", [*HISTORIES, "LLLWLLWWWLWWLWWWLW"])
STARTED = list(itertools.product(["W", "LW", "WWW", "LLWLWWWLWWWLW"], STARTS))
OTHER_STARTS = Cases(
    inputs={"results": [row[0] for row in STARTED], "numbers": [row[1] for row in STARTED]},
    expect={
        "trace(Cancellation($numbers), $results)": [
            rules.trace(rules.cancellation, *row) for row in STARTED
        ]
    },
)


def expect_own_place(student, name, first, second):
    system = rules.SYSTEMS[name]
    student.run(f"one, other = {name}(), {name}()")
    student.expect(f"trace(one, {first!r})", rules.trace(system, first))
    student.expect(f"trace(other, {second!r})", rules.trace(system, second))
    student.expect(f"{name}().multiple(), one.multiple()", (system(""), system(first)))


def expect_only_looks(student, name, results):
    student.run(f"strategy = {name}()")
    for result in results:
        student.run("strategy.win()" if result == "W" else "strategy.lose()")
    student.expect("[strategy.multiple() for _ in range(3)]", [rules.SYSTEMS[name](results)] * 3)
    student.expect(f"{name}().multiple()", rules.SYSTEMS[name](""))


@check(
    points=Fraction(3, 2),
    category="OneThreeTwoSix",
    needs="test_1326_afresh",
    hint=["Where does the fourth win in a row lead?", "Back to the 1, and then round again."],
)
def test_1326_wins(student):
    """Wins take OneThreeTwoSix through 1, 3, 2 and 6, again and again."""
    student.expect_all(WINS_1326)


@check(
    points=Fraction(3, 2),
    category="OneThreeTwoSix",
    needs="test_1326_afresh",
    hint=["A loss ends the run, however long it was.", "lose() sets the position to the first."],
)
def test_1326_losses(student):
    """A loss sends OneThreeTwoSix back to 1."""
    student.expect_all(MIXED_1326)


@check(points=1, category="OneThreeTwoSix", needs="test_1326_afresh", hint=OWN_PLACE)
def test_1326_own_place(student):
    """Each OneThreeTwoSix keeps its own place."""
    expect_own_place(student, "OneThreeTwoSix", "WW", "W")


@check(points=1, category="OneThreeTwoSix", needs="test_1326_afresh", hint=ONLY_LOOKS)
def test_1326_only_looks(student):
    """Asking OneThreeTwoSix for its multiple changes nothing."""
    expect_only_looks(student, "OneThreeTwoSix", "WW")


@check(
    points=1,
    category="Fibonacci",
    needs="test_fibonacci_afresh",
    hint=["The sequence starts with two 1s, and has no end.", "Add the last two to get the next."],
)
def test_fibonacci_losses(student):
    """Each loss moves Fibonacci one place on."""
    student.expect_all(LOSSES_FIBONACCI)


@check(
    points=2,
    category="Fibonacci",
    needs="test_fibonacci_afresh",
    hint=[
        "Count the places back on 1, 1, 2, 3, 5. What if there are fewer than two to go?",
        "From either 1, and from the 2, a win leads to the first 1.",
    ],
)
def test_fibonacci_wins(student):
    """A win moves Fibonacci two places back, but not past the start."""
    student.expect_all(MIXED_FIBONACCI)


@check(points=1, category="Fibonacci", needs="test_fibonacci_afresh", hint=OWN_PLACE)
def test_fibonacci_own_place(student):
    """Each Fibonacci keeps its own place."""
    expect_own_place(student, "Fibonacci", "LLLL", "LL")


@check(points=1, category="Fibonacci", needs="test_fibonacci_afresh", hint=ONLY_LOOKS)
def test_fibonacci_only_looks(student):
    """Asking Fibonacci for its multiple changes nothing."""
    expect_only_looks(student, "Fibonacci", "LLL")


@check(
    points=1,
    category="Fibonacci",
    needs="test_fibonacci_losses",
    seconds=6,  # one line makes 401 calls, and slow code is not wrong code
    hint=[
        "A fixed table runs out, floats round, and a function that calls itself twice is too slow.",
        "Use ints and a loop: a, b = b, a + b.",
    ],
)
def test_fibonacci_long_run(student):
    """Fibonacci is exact after 200 losses in a row."""
    student.expect('trace(Fibonacci(), "L" * 200)[-1]', rules.fibonacci("L" * 200))


@check(
    points=1,
    category="Cancellation",
    needs="test_cancellation_afresh",
    hint=["What was lost has to be won back later.", "lose() appends multiple() to the list."],
)
def test_cancellation_losses(student):
    """A loss adds the multiple to the end of Cancellation's list."""
    student.expect_all(LOSSES_CANCELLATION)


@check(
    points=2,
    category="Cancellation",
    needs="test_cancellation_afresh",
    hint=[
        "Write the list down after each result. Watch it when one number is left, or none.",
        "One number is bet once, not twice. A new start needs a new copy of the starting numbers.",
    ],
)
def test_cancellation_wins(student):
    """Wins cross out the ends of the list, until it starts again."""
    student.expect_all(MIXED_CANCELLATION)


@check(
    points=2,
    category="Cancellation",
    needs="test_cancellation_afresh",
    hint=[
        "The starting numbers can be any list or tuple, in any order, and can repeat.",
        "Keep them for the next start, and cross out by position: remove() goes by value.",
    ],
)
def test_cancellation_starts(student):
    """Cancellation starts, and starts again, with the numbers that it was given."""
    student.expect_all(OTHER_STARTS)


@check(points=1, category="Cancellation", needs="test_cancellation_afresh", hint=OWN_PLACE)
def test_cancellation_own_place(student):
    """Each Cancellation keeps its own list."""
    expect_own_place(student, "Cancellation", "LL", "L")


@check(points=1, category="Cancellation", needs="test_cancellation_afresh", hint=ONLY_LOOKS)
def test_cancellation_only_looks(student):
    """Asking Cancellation for its multiple changes nothing."""
    expect_only_looks(student, "Cancellation", "LLW")


@check(
    points=1,
    category="Cancellation",
    needs="test_cancellation_afresh",
    hint=[
        "`self.numbers = numbers` gives one list two names.",
        "Copy it with list(numbers): once to play with, and once to keep for the next start.",
    ],
)
def test_cancellation_copies(student):
    """Cancellation and the caller's list do not affect each other."""
    student.run("numbers = [2, 5]\nstrategy = Cancellation(numbers)")
    student.run('trace(strategy, "LWWL")')
    student.expect("numbers", [2, 5])
    student.run("strategy = Cancellation(numbers)\nnumbers.append(90)")
    student.expect('trace(strategy, "WL")', [7, 7, 9])


@check(
    points=1,
    category="Cancellation",
    needs="test_cancellation_afresh",
    hint=[
        "Test the numbers in __init__: there has to be one, and every one has to be 1 or more.",
        "An empty list is not the same as no argument: `numbers or default` mixes them up.",
    ],
)
@pytest.mark.parametrize("numbers", [[], (), [0], [1, 0, 2], [3, 4, -1]])
def test_cancellation_refuses(student, numbers):
    """Cancellation refuses an empty list, and numbers below 1."""
    student.expect_error(f"Cancellation({numbers})", "ValueError")
    student.expect('trace(Cancellation([1, 1]), "L")', [2, 3])
