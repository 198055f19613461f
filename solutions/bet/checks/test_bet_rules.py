"""Hidden checks of Bet."""

from fractions import Fraction

from bet_model import BUY_ODDS, LAY_ODDS, bets, payout

from grader import Cases, check

ROWS = bets(range(1, 41), [*BUY_ODDS, Fraction(1), *LAY_ODDS])
AMOUNTS = [amount for amount, _ in ROWS]
PAYOUTS = [payout(*row) for row in ROWS]
INPUTS = {"amount": AMOUNTS, "odds": [odds for _, odds in ROWS]}
WHOLE = [row for row, total in enumerate(PAYOUTS) if isinstance(total, int)]
BROKEN = [row for row, total in enumerate(PAYOUTS) if not isinstance(total, int)]

NEW = Cases(
    setup="bet = Bet($amount, Outcome('Point', $odds))",
    inputs=INPUTS,
    expect={"bet.price()": AMOUNTS, "bet.winAmount()": PAYOUTS, "bet.loseAmount()": AMOUNTS},
)
WIN_AS_NEW = "bet.winAmount(), Bet($amount, bet.outcome).winAmount()"
LOSS_AS_NEW = "bet.loseAmount(), Bet($amount, bet.outcome).loseAmount()"
MOVED = Cases(
    setup="bet = Bet($amount, Outcome('Come', 1))\n"
    "before = bet.winAmount()\n"
    "bet.setOutcome(Outcome('Point', $odds))",
    inputs=INPUTS,
    expect={
        "bet.outcome.name, bet.amount": [("Point", amount) for amount in AMOUNTS],
        WIN_AS_NEW: [(total, total) for total in PAYOUTS],
    },
)
RAISED = Cases(
    setup="bet = Bet(50, Outcome('Point', $odds))\nbefore = bet.winAmount()\nbet.amount = $amount",
    inputs=INPUTS,
    expect={
        "bet.price()": AMOUNTS,
        WIN_AS_NEW: [(total, total) for total in PAYOUTS],
        LOSS_AS_NEW: [(amount, amount) for amount in AMOUNTS],
    },
)


def agree(expected, answers):
    """A changed bet need only answer as a new one does, so a wrong payout is not charged again."""
    return answers[0] == answers[1]


@check(points=1, category="Bet", needs="test_fields", hint="A plain bet has no fee, at any odds.")
def test_price(student):
    """A plain bet costs its amount."""
    student.expect_all(NEW.only("bet.price()"))


@check(
    points=2,
    category="Bet",
    needs="test_fields",
    hint=[
        "A winner gets the amount back, and the profit as well.",
        "Outcome.winAmount(amount) is the profit alone. Add the amount to it.",
    ],
)
def test_win_amount(student):
    """A winning bet returns its amount plus its profit."""
    student.expect_all(NEW.only("bet.winAmount()", rows=WHOLE))
    student.run("bet = Bet(10, Outcome('Four', 2))\nfirst = bet.winAmount()")
    student.expect("bet.winAmount()", 30)


@check(
    points=1,
    category="Bet",
    needs="test_fields",
    hint=[
        "The amount plus the profit need not be whole dollars, and a float cannot hold it exactly.",
        "Keep the Fraction that the outcome gives you: no int(), round() or float().",
    ],
)
def test_win_is_exact(student):
    """A win is exact, to any part of a dollar."""
    student.expect_all(NEW.only("bet.winAmount()", rows=BROKEN))


@check(
    points=1,
    category="Bet",
    needs="test_fields",
    hint=[
        "loseAmount() is how much the house takes: a positive number, whatever the odds.",
    ],
)
def test_lose_amount(student):
    """A losing bet loses its amount."""
    student.expect_all(NEW.only("bet.loseAmount()"))
    student.run("bet = Bet(10, Outcome('Four', 2))\nfirst = bet.loseAmount()")
    student.expect("bet.loseAmount()", 10)


@check(
    points=1,
    category="Bet",
    needs="test_fields",
    hint=[
        "setOutcome() changes this bet, and a win is then paid at the new odds.",
        "Assign to self.outcome, and work out the profit each time that winAmount() is called.",
    ],
)
def test_set_outcome(student):
    """setOutcome() moves the bet and keeps its amount."""
    student.expect_all(MOVED.only("bet.outcome.name, bet.amount"))
    student.expect_all(MOVED.only(WIN_AS_NEW), same=agree)
    student.run("bet = Bet(10, Outcome('Point', 2))\nbet.setOutcome(Outcome('Point', 3))")
    student.expect("bet.outcome.odds", 3)


@check(
    points=1,
    category="Bet",
    needs="test_fields",
    hint=[
        "A bet is mutable: its amount can be assigned, and every method then uses the new one.",
        "Read self.amount in each method, and store no answers in __init__.",
    ],
)
def test_amount_can_change(student):
    """A bet's amount can be changed."""
    student.expect_all(RAISED.only("bet.price()"))
    student.expect_all(RAISED.only(WIN_AS_NEW, LOSS_AS_NEW), same=agree)
