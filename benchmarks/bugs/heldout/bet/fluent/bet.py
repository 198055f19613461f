"""Bets, with and without a commission."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil

from outcome import Outcome

DEFAULT_VIG = Fraction(1, 20)


@dataclass
class Bet:
    """Whole dollars placed on an outcome."""

    amount: int
    outcome: Outcome

    @property
    def profit(self) -> Fraction:
        return self.outcome.winAmount(self.amount)

    def price(self) -> int:
        return self.amount

    def winAmount(self) -> Fraction:
        return self.amount + self.profit

    def loseAmount(self) -> int:
        return self.amount

    def setOutcome(self, outcome: Outcome) -> None:
        self.outcome = outcome


@dataclass
class CommissionBet(Bet):
    """A bet that costs a commission on top of its amount."""

    vig: Fraction = field(default=DEFAULT_VIG, init=False)

    @property
    def is_lay(self) -> bool:
        return self.outcome.odds < 1

    def commission(self) -> int:
        base = self.profit if self.is_lay else self.amount
        return ceil(base * self.vig)

    def price(self) -> int:
        return super().price() + self.commission()
