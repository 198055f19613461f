"""Hidden checks of CommissionBet. Each rule gets bets on which the other rules cannot go wrong."""

from fractions import Fraction
from functools import partial

from bet_model import BUY_ODDS, LAY_ODDS, bets, is_whole, payout, price, trips_floats

from grader import Cases, check

rule = partial(check, category="CommissionBet", needs="test_is_a_bet")

NEW_BET = "bet = CommissionBet($amount, Outcome('Point', $odds))"
VIGS = [Fraction(percent, 100) for percent in (10, 2, 25, 7, 0, 100)] + [Fraction(1, 40)]
# These leave less than a cent over a whole dollar, which has to round up all the same.
FINE_ODDS = [Fraction(3, 7), Fraction(7, 11), Fraction(29, 30)]
FINE_VIGS = [Fraction(3, 100), Fraction(1, 200), Fraction(1, 3), Fraction(37, 1000)]


def cases(rows, setup=NEW_BET, ask="bet.price()", answer=price):
    """`rows` hold an amount, odds and perhaps a vig."""
    inputs = dict(zip(("amount", "odds", "vig"), zip(*rows, strict=True), strict=False))
    return Cases(setup=setup, inputs=inputs, expect={ask: [answer(*row) for row in rows]})


def whole(rows):
    """The bets whose commission needs no rounding and is safe in floats."""
    return [row for row in rows if is_whole(*row) and not trips_floats(*row)]


def broken(rows):
    return [row for row in rows if not is_whole(*row)]


ROUND_BUYS = bets(range(20, 601, 20), BUY_ODDS)
ROUND_LAYS = bets(range(4, 1801, 2), LAY_ODDS)
MIXED = whole(bets(range(40, 801, 40), BUY_ODDS[:2] + LAY_ODDS[:3]))
WITH_VIGS = [
    (*row, vig) for row in bets(range(100, 1201, 100), [Fraction(2), *LAY_ODDS[:2]]) for vig in VIGS
]
TRAPS = [row for row in ROUND_LAYS if is_whole(*row) and trips_floats(*row)]

BUYS = cases(whole(ROUND_BUYS))
EVENS = cases(bets(range(20, 601, 20), [Fraction(1)]))
LAYS = cases(whole(ROUND_LAYS))
BROKEN_BUYS = cases(broken(bets(range(1, 130), BUY_ODDS[:2])))
BROKEN_LAYS = cases(broken(bets(range(1, 130), LAY_ODDS[:3] + FINE_ODDS)))
FLOAT_TRAPS = cases(TRAPS)
NEW_VIG = f"{NEW_BET}\nbefore = bet.price()\nbet.vig = $vig"
VIG_CHANGED = cases(whole(WITH_VIGS), NEW_VIG)
FINE = [
    (*row, vig)
    for row in bets(range(1, 140), [Fraction(2), Fraction(1, 2), FINE_ODDS[0]])
    for vig in FINE_VIGS
]
VIG_ROUNDED = cases(broken(WITH_VIGS + FINE), NEW_VIG)
VIG_TRAPS = cases([row for row in WITH_VIGS if trips_floats(*row)], NEW_VIG)
MOVED_FROM_BUY, MOVED_FROM_LAY = (
    cases(
        MIXED,
        f"bet = CommissionBet($amount, {start})\n"
        "before = bet.price()\n"
        "bet.setOutcome(Outcome('Point', $odds))",
    )
    for start in ("Outcome('Buy 4', 2)", "Outcome('Lay 4', Fraction(1, 2))")
)
RAISED = cases(
    whole(ROUND_BUYS),
    "bet = CommissionBet(1000, Outcome('Point', $odds))\n"
    "before = bet.price()\n"
    "bet.amount = $amount",
)
PAID = f"{NEW_BET}\npaid = bet.price()"
WINS = cases(MIXED, PAID, "bet.winAmount()", payout)
LOSSES = cases(MIXED, PAID, "bet.loseAmount()", lambda amount, odds: amount)


@rule(
    points=2,
    hint=[
        "At odds better than 1:1, the commission is a share of the amount, not of the profit.",
        "The price includes the amount: $100 at 2:1 costs $100 + $5.",
    ],
)
def test_buy(student):
    """A buy bet costs its amount plus 5% of the amount."""
    student.expect_all(BUYS)


@rule(
    points=1,
    hint=[
        "Odds of exactly 1:1 make a buy bet, with a commission like any other.",
        "If you test for odds > 1 and for odds < 1, one case is left out.",
    ],
)
def test_even_money(student):
    """A bet at exactly 1:1 pays the commission too."""
    student.expect_all(EVENS)


@rule(
    points=2,
    hint=[
        "At odds below 1:1, the commission is a share of the profit, whatever those odds are.",
        "The profit is self.outcome.winAmount(self.amount). The bet's own winAmount() is more.",
    ],
)
def test_lay(student):
    """A lay bet costs its amount plus 5% of the profit."""
    student.expect_all(LAYS)


@rule(
    points=1,
    hint=[
        "Any part of a dollar in the commission costs a whole dollar, however small the part is.",
        "int() and // round down, and round() goes to the nearest. Look up math.ceil().",
    ],
)
def test_buy_rounds_up(student):
    """A buy bet's commission rounds up to a whole dollar."""
    student.expect_all(BROKEN_BUYS)


@rule(
    points=1,
    hint=[
        "Take 5% of the exact profit, and round that up.",
        "Round only once, at the end: a profit of $20.50 has a commission of $1.025, so $2.",
    ],
)
def test_lay_rounds_up(student):
    """A lay bet's commission rounds up to a whole dollar."""
    student.expect_all(BROKEN_LAYS)


@rule(
    points=1,
    hint=[
        "This commission is exactly a whole number. If you are a dollar over, suspect a float.",
        "0.05 * 24 * 5 / 6 is 1.0000000000000002, which rounds up to 2. Use Fractions throughout.",
    ],
)
def test_no_float_error(student):
    """A commission of exactly whole dollars is not rounded up."""
    student.expect_all(FLOAT_TRAPS)


@rule(
    points=1,
    hint=[
        "21.0 and Fraction(21, 1) equal 21, but they are not ints.",
        "math.ceil() returns an int, and an int plus an int is an int.",
    ],
)
def test_price_is_an_int(student):
    """price() returns an int."""
    prices = set()
    for bet in (
        "20, Outcome('Buy 4', 2)",
        "45, Outcome('Buy 4', 2)",
        "90, Outcome('Lay 5', Fraction(2, 3))",
        "7, Outcome('Lay 5', Fraction(2, 3))",
    ):
        value = student.run(f"CommissionBet({bet}).price()")
        if not isinstance(value, int):
            student.fail("The price is not an int.", "an int", repr(value), symptom="not an int")
        prices.add(value)
    if len(prices) == 1:
        student.fail("These bets all have the same price, so price() is not finished yet.")


@rule(
    points=1,
    hint=[
        "Each bet has its own vig, which can change after the bet is made.",
        "Read self.vig inside price(), and keep it a Fraction. Do not write 5% there again.",
    ],
)
def test_vig_can_change(student):
    """The price follows a change of vig, for that bet only."""
    student.expect_all(VIG_CHANGED)
    if student.passed("test_buy_rounds_up") and student.passed("test_lay_rounds_up"):
        student.expect_all(VIG_ROUNDED)
    if student.passed("test_no_float_error"):
        student.expect_all(VIG_TRAPS)
    student.run("bet = CommissionBet(100, Outcome('Buy 4', 2))")
    student.run("other = CommissionBet(100, Outcome('Buy 4', 2))")
    student.run("bet.vig = Fraction(1, 10)")
    student.expect("bet.price(), other.price()", (110, 105))


@rule(
    points=1,
    hint=[
        "Moving a bet can turn a buy into a lay, or a lay into a buy.",
        "Look at self.outcome inside price(), not in __init__.",
    ],
)
def test_price_follows_outcome(student):
    """The price follows a change of outcome."""
    student.expect_all(MOVED_FROM_BUY)
    student.expect_all(MOVED_FROM_LAY)
    if student.passed("test_vig_can_change"):
        student.run("bet = CommissionBet(100, Outcome('Buy 4', 2))\nbet.vig = Fraction(1, 10)")
        student.run("bet.setOutcome(Outcome('Lay 4', Fraction(1, 2)))")
        student.expect("bet.price()", 105)


@rule(points=1, hint="Work the commission out from self.amount each time that price() is called.")
def test_price_follows_amount(student):
    """The price follows a change of amount."""
    student.expect_all(RAISED)
    if student.passed("test_vig_can_change"):
        student.run("bet = CommissionBet(100, Outcome('Buy 4', 2))\nbet.vig = Fraction(1, 10)")
        student.run("bet.amount = 200")
        student.expect("bet.price()", 220)


@rule(
    points=1,
    hint=[
        "A win is the amount plus the profit, with no commission added or taken off.",
        "CommissionBet can inherit winAmount(), if that uses self.amount and not self.price().",
    ],
)
def test_commission_win(student):
    """A commission bet wins what a plain bet wins."""
    student.expect_all(WINS)


@rule(
    points=1,
    hint=[
        "The commission was paid with the price. Only the amount is on the table to be lost.",
        "CommissionBet can inherit loseAmount(), if that uses self.amount and not self.price().",
    ],
)
def test_commission_loss(student):
    """A commission bet loses its amount, without the commission."""
    student.expect_all(LOSSES)
