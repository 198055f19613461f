"""Slotted dataclasses, which compare by value. A buy and a lay share one formula."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from outcome import Outcome


@dataclass(slots=True)
class Bet:
    amount: int
    outcome: Outcome

    def setOutcome(self, outcome: Outcome) -> None:
        self.outcome = outcome

    def _profit(self) -> Fraction:
        return self.outcome.odds * self.amount

    def winAmount(self) -> Fraction:
        return self._profit() + self.amount

    def loseAmount(self) -> int:
        return self.amount

    def price(self) -> int:
        return self.amount


@dataclass(slots=True)
class CommissionBet(Bet):
    vig: Fraction = Fraction(1, 20)

    def price(self) -> int:
        smaller = min(Fraction(self.amount), self._profit())
        return ceil(self.amount + smaller * self.vig)
