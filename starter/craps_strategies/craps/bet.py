"""Money on an outcome."""

from dataclasses import dataclass
from fractions import Fraction

from craps.outcome import Outcome


@dataclass(eq=False)
class Bet:
    """Whole dollars placed on an outcome. Two bets are two piles of chips, and never `==`.

    >>> bet = Bet(10, Outcome("Four", 2))
    >>> print(bet, "costs", bet.price(), "and wins", bet.winAmount())
    $10 on Four (2:1) costs 10 and wins 30
    """

    amount: int
    outcome: Outcome

    def price(self) -> int:
        """Return what it costs to place this bet."""
        return self.amount

    def winAmount(self) -> Fraction:
        """Return what a win hands back: the amount plus the exact profit."""
        return self.amount + self.outcome.winAmount(self.amount)

    def loseAmount(self) -> int:
        """Return what the house takes from the table on a loss."""
        return self.amount

    def setOutcome(self, outcome: Outcome) -> None:
        """Move this bet to another outcome."""
        self.outcome = outcome

    def __str__(self) -> str:
        return f"${self.amount} on {self.outcome}"
