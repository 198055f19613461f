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
    bet = plain_bet(10, 3)
    assert bet.price() == 10
    assert bet.winAmount() == 40
    assert bet.loseAmount() == 10


def test_a_win_keeps_its_part_of_a_dollar() -> None:
    assert plain_bet(10, 2, 3).winAmount() == Fraction(50, 3)


def test_moving_a_bet() -> None:
    """What changes after setOutcome(), and what stays?"""
    bet, four = plain_bet(10, 1), Outcome("Four", 2)
    bet.setOutcome(four)
    assert (bet.amount, bet.outcome) == (10, four)
    assert bet.winAmount() == 30


def test_changing_the_amount() -> None:
    bet = plain_bet(10, 2)
    bet.amount = 25
    assert (bet.price(), bet.winAmount(), bet.loseAmount()) == (25, 75, 25)


def test_the_price_of_a_buy_bet() -> None:
    """Choose a bet whose price would differ if the commission were charged on the profit."""
    assert commission_bet(100, 2).price() == 105
    assert commission_bet(100, 6, 5).price() == 105
    assert commission_bet(100, 1).price() == 105


def test_the_price_of_a_lay_bet() -> None:
    """Try more than one set of odds."""
    assert commission_bet(120, 1, 2).price() == 123
    assert commission_bet(120, 2, 3).price() == 124
    assert commission_bet(120, 5, 6).price() == 125


def test_a_part_of_a_dollar_rounds_up() -> None:
    assert commission_bet(21, 2).price() == 23
    assert commission_bet(41, 1, 2).price() == 43


def test_a_whole_commission_is_not_rounded_up() -> None:
    assert commission_bet(24, 5, 6).price() == 25


def test_the_price_is_an_int() -> None:
    assert isinstance(commission_bet(30, 2, 3).price(), int)


def test_the_vig_starts_at_five_percent() -> None:
    assert float(commission_bet(20, 2).vig) == 0.05


def test_the_price_follows_the_vig() -> None:
    bet, other = commission_bet(100, 2), commission_bet(100, 2)
    assert bet.price() == 105
    bet.vig = Fraction(1, 10)
    assert (bet.price(), other.price()) == (110, 105)


def test_the_price_follows_the_outcome() -> None:
    bet = commission_bet(120, 2)
    assert bet.price() == 126
    bet.setOutcome(Outcome("Lay 4", Fraction(1, 2)))
    assert bet.price() == 123


def test_the_commission_is_no_part_of_a_win_or_a_loss() -> None:
    bet = commission_bet(20, 2)
    assert isinstance(bet, Bet)
    assert (bet.winAmount(), bet.loseAmount()) == (60, 20)
