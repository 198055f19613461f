"""Bets, with and without a commission."""

from fractions import Fraction


class Bet:
    def __init__(self, amount, outcome):
        self.amount = amount
        self.outcome = outcome

    def price(self):
        return self.amount

    def winAmount(self):
        profit = self.outcome.winAmount(self.amount)
        total = self.amount + profit
        return total

    def loseAmount(self):
        return self.amount

    def setOutcome(self, outcome):
        self.outcome = outcome


class CommissionBet(Bet):
    def __init__(self, amount, outcome):
        super().__init__(amount, outcome)
        self.vig = Fraction(5, 100)

    def isBuy(self):
        if self.outcome.odds >= 1:
            return True
        else:
            return False

    def price(self):
        if self.isBuy():
            fee = self.amount * self.vig
        else:
            # lay bet, so the fee is on the profit
            winnings = self.outcome.winAmount(self.amount)
            fee = winnings * self.vig

        # round up to a whole dollar
        dollars = int(fee)
        if fee > dollars:
            dollars += 1
        return self.amount + dollars
