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
        lost = self.amount
        return lost

    def setOutcome(self, outcome):
        self.outcome = outcome


class CommissionBet(Bet):
    def __init__(self, amount, outcome):
        Bet.__init__(self, amount, outcome)
        self.vig = Fraction(5, 100)

    def price(self):
        odds = self.outcome.odds
        if odds >= 1:
            # buy bet
            commission = self.amount * self.vig
        else:
            # lay bet
            profit = self.amount * odds
            commission = profit * self.vig
        # round up to whole dollars
        dollars = int(commission)
        if dollars < commission:
            dollars = dollars + 1
        return self.amount + dollars
