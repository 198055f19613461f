"""Your tests of bet.py. Run them with `grader check`.

A test is a function whose name starts with `test_`. It makes a bet, and asserts what the
handout says of it, with a number that you worked out yourself:

    def test_a_new_bet_knows_its_amount() -> None:
        assert plain_bet(10, 2).amount == 10

Fill in the tests below, then add your own until every rule of the handout has one.
If you prefer `unittest.TestCase` classes, replace them with those.
"""

from fractions import Fraction

from bet import Bet, CommissionBet
from outcome import Outcome


def plain_bet(amount: int, wins: int, to: int = 1) -> Bet:
    """Make a bet at odds of `wins`:`to`. `plain_bet(10, 3, 2)` is $10 at 3:2."""
    return Bet(amount, Outcome("Test", Fraction(wins, to)))


def commission_bet(amount: int, wins: int, to: int = 1) -> CommissionBet:
    """Make a commission bet in the same way."""
    return CommissionBet(amount, Outcome("Test", Fraction(wins, to)))


def test_what_a_plain_bet_costs_wins_and_loses() -> None:
    """Choose odds at which the amount and the profit differ."""
    raise NotImplementedError


def test_moving_a_bet() -> None:
    """What changes after setOutcome(), and what stays?"""
    raise NotImplementedError


def test_the_price_of_a_buy_bet() -> None:
    """Choose a bet whose price would differ if the commission were charged on the profit."""
    raise NotImplementedError


def test_the_price_of_a_lay_bet() -> None:
    """Try more than one set of odds."""
    raise NotImplementedError
