"""The checks that `grader check` runs. The graded ones try the same rules on many more bets."""

import pytest

from grader import check


@check(
    points=1,
    category="Bet",
    hint=[
        "__init__ has to keep both of its arguments on the new object.",
        "A field is made by assigning to it: self.amount = amount.",
    ],
)
@pytest.mark.parametrize("amount, name", [(10, "Four"), (35, "Ten")])
def test_fields(student, amount, name):
    """A bet remembers its amount and its outcome."""
    student.run(f"bet = Bet({amount}, Outcome({name!r}, 2))")
    student.expect("bet.amount", amount)
    student.expect("bet.outcome.name", name)


@check(
    points=0.5,
    category="Bet",
    needs="test_fields",
    hint=[
        "A plain bet has no fee: it costs what is put on the table.",
        "Return the value. Printing it is not enough.",
    ],
)
def test_price_example(student):
    """The example in Bet.price() works."""
    student.doctest("Bet.price")
    student.expect("Bet(35, Outcome('Four', 2)).price()", 35)


@check(
    points=0.5,
    category="Bet",
    needs="test_fields",
    hint=[
        "A winner gets the amount back, and the profit as well.",
        "The outcome's own winAmount(amount) works out the exact profit.",
    ],
)
def test_win_example(student):
    """The examples in Bet.winAmount() work."""
    student.doctest("Bet.winAmount")


@check(points=0.5, category="Bet", needs="test_fields", hint="The odds play no part in a loss.")
def test_lose_example(student):
    """The example in Bet.loseAmount() works."""
    student.doctest("Bet.loseAmount")
    student.expect("Bet(35, Outcome('Four', 2)).loseAmount()", 35)


@check(
    points=0.5,
    category="Bet",
    needs="test_fields",
    hint=[
        "setOutcome() changes this bet. It does not make a new one.",
        "Assign to self.outcome. A frozen dataclass does not allow that.",
    ],
)
def test_move_example(student):
    """The example in Bet.setOutcome() works."""
    student.doctest("Bet.setOutcome")


@check(
    points=2,
    category="CommissionBet",
    hint=[
        "CommissionBet has to be a subclass of Bet, and to set up Bet's fields too.",
        "Start its __init__ with super().__init__(amount, outcome).",
    ],
)
@pytest.mark.parametrize("amount, name", [(20, "Buy 4"), (45, "Buy 10")])
def test_is_a_bet(student, amount, name):
    """A CommissionBet is a Bet, with an amount and an outcome."""
    student.run(f"bet = CommissionBet({amount}, Outcome({name!r}, 2))")
    student.expect("isinstance(bet, Bet)", True)
    student.expect("bet.amount", amount)
    student.expect("bet.outcome.name", name)


@check(
    points=1,
    category="CommissionBet",
    needs="test_is_a_bet",
    hint=[
        "The field vig holds a share of one, so 100% would be 1.",
        "5% is Fraction(5, 100).",
    ],
)
def test_default_vig(student):
    """The vig starts at 5%."""
    student.expect("float(CommissionBet(20, Outcome('Buy 4', 2)).vig)", 0.05)


@check(
    points=1,
    category="CommissionBet",
    needs="test_is_a_bet",
    hint=[
        "The price is the amount plus the commission. Work this example out on paper first.",
        "Choose what the commission is charged on: the amount at 1:1 or better, else the profit.",
        "Multiply that by self.vig, round up with math.ceil(), and add the amount.",
        "Return the value. Printing it is not enough.",
    ],
)
def test_commission_examples(student):
    """The examples in CommissionBet.price() work."""
    student.doctest("CommissionBet.price")
    # An example cannot tell a number that is printed from one that is returned.
    student.expect("CommissionBet(20, Outcome('Buy 4', 2)).price()", 21)
