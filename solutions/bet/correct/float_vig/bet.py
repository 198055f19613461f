"""A float vig on the class, made exact when it is used, and rounding up by floor division."""

from fractions import Fraction

from outcome import Outcome


class Bet:
    def __init__(self, amount: int, outcome: Outcome) -> None:
        self.amount, self.outcome = amount, outcome

    def __repr__(self) -> str:
        return f"<${self.amount} on {self.outcome.name}>"

    def setOutcome(self, outcome: Outcome) -> "Bet":
        self.outcome = outcome
        return self

    def winAmount(self) -> int | Fraction:
        total = self.amount * (1 + self.outcome.odds)
        return int(total) if total.denominator == 1 else total

    def loseAmount(self) -> int:
        return self.amount

    def price(self) -> int:
        return self.amount


class CommissionBet(Bet):
    vig: float | Fraction = 0.05

    def price(self) -> int:
        rate = Fraction(str(self.vig))
        if self.outcome.odds < 1:
            fee = rate * self.amount * self.outcome.odds
        else:
            fee = rate * self.amount
        dollars = -(-fee // 1)
        return super().price() + dollars
