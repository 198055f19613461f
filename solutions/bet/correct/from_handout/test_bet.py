"""My tests of bet.py."""

import unittest
from fractions import Fraction

from bet import Bet, CommissionBet
from outcome import Outcome


def odds(wins: int, to: int = 1) -> Outcome:
    """Make an outcome that pays `wins`:`to`."""
    return Outcome("Test", Fraction(wins, to))


class TestBothBets(unittest.TestCase):
    """Rules that hold for both kinds of bet."""

    def test_plain_price(self):
        bet = Bet(10, odds(3))
        self.assertEqual(bet.price(), 10)
        bet.amount = 25
        self.assertEqual(bet.price(), 25)

    def test_win_and_lose(self):
        for kind in (Bet, CommissionBet):
            for wins, to, back in [(2, 1, 21), (6, 5, Fraction(77, 5)), (2, 3, Fraction(35, 3))]:
                with self.subTest(kind=kind, wins=wins):
                    bet = kind(7, odds(wins, to))
                    self.assertEqual(bet.winAmount(), back)
                    self.assertEqual(bet.loseAmount(), 7)

    def test_changing_a_bet(self):
        for kind in (Bet, CommissionBet):
            bet = kind(10, odds(1))
            self.assertEqual(bet.winAmount(), 20)
            bet.setOutcome(odds(3))
            self.assertEqual((bet.amount, bet.outcome, bet.winAmount()), (10, odds(3), 40))
            bet.amount = 25
            self.assertEqual((bet.winAmount(), bet.loseAmount()), (100, 25))

    def test_asking_changes_nothing(self):
        for kind in (Bet, CommissionBet):
            bet = kind(20, odds(2))
            first = (bet.price(), bet.winAmount(), bet.loseAmount())
            self.assertEqual((bet.price(), bet.winAmount(), bet.loseAmount()), first)
            self.assertEqual((bet.amount, bet.outcome), (20, odds(2)))


class TestCommission(unittest.TestCase):
    """Rules about the commission."""

    def test_a_new_bet(self):
        bet = CommissionBet(20, odds(2))
        self.assertIsInstance(bet, Bet)
        self.assertIsInstance(bet.price(), int)
        self.assertEqual(float(bet.vig), 0.05)

    def test_buy_prices(self):
        for amount, price in [(1, 2), (20, 21), (21, 23), (25, 27), (60, 63), (1000, 1050)]:
            for outcome in (odds(1), odds(6, 5), odds(2)):
                self.assertEqual(CommissionBet(amount, outcome).price(), price)

    def test_lay_prices(self):
        cases = [(30, 2, 3, 31), (31, 2, 3, 33), (40, 1, 2, 41), (41, 1, 2, 43), (24, 5, 6, 25)]
        for amount, wins, to, price in cases:
            self.assertEqual(CommissionBet(amount, odds(wins, to)).price(), price)

    def test_the_price_follows_changes(self):
        bet = CommissionBet(40, odds(2))
        self.assertEqual(bet.price(), 42)
        bet.setOutcome(odds(1, 2))
        self.assertEqual(bet.price(), 41)
        bet.amount = 200
        self.assertEqual(bet.price(), 205)

    def test_another_vig(self):
        buy, lay = CommissionBet(100, odds(2)), CommissionBet(200, odds(1, 2))
        for percent in (0, 7, 10, 100):
            buy.vig = lay.vig = Fraction(percent, 100)
            self.assertEqual((buy.price(), lay.price()), (100 + percent, 200 + percent))
        self.assertEqual(CommissionBet(100, odds(2)).price(), 105)
