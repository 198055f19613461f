"""Bets, with and without a commission. README.md has the rules."""

from fractions import Fraction

from outcome import Outcome


class Bet:
    """Whole dollars placed on an outcome."""

    def __init__(self, amount: int, outcome: Outcome) -> None:
        """Keep both as fields, `amount` and `outcome`. They can change later."""
        self.amount = amount
        self.outcome = outcome

    def price(self) -> int:
        """Return what it costs to place this bet.

        >>> from outcome import Outcome
        >>> Bet(10, Outcome("Four", 2)).price()
        10
        """
        return self.amount

    def winAmount(self) -> Fraction:
        """Return what a win hands back: the amount plus the exact profit.

        >>> from fractions import Fraction
        >>> from outcome import Outcome
        >>> print(Bet(10, Outcome("Four", 2)).winAmount())
        30
        >>> print(Bet(5, Outcome("Five", Fraction(3, 2))).winAmount())
        25/2
        """
        profit = self.outcome.winAmount(self.amount)
        return self.amount + profit

    def loseAmount(self) -> int:
        """Return what the house takes from the table on a loss: the amount.

        >>> from outcome import Outcome
        >>> Bet(15, Outcome("Four", 2)).loseAmount()
        15
        """
        lost = self.amount
        return lost

    def setOutcome(self, outcome: Outcome) -> None:
        """Move this bet to another outcome. The amount stays.

        >>> from outcome import Outcome
        >>> bet = Bet(10, Outcome("Come", 1))
        >>> _ = bet.setOutcome(Outcome("Four", 2))
        >>> print(bet.amount, "on", bet.outcome)
        10 on Four (2:1)
        """
        self.outcome = outcome


class CommissionBet(Bet):
    """A bet that costs a commission on top of its amount."""

    def __init__(self, amount: int, outcome: Outcome) -> None:
        """Set up a bet with one more field: `vig`, which starts at 5% (5/100, not 5)."""
        super().__init__(amount, outcome)
        self.vig = Fraction(5, 100)

    def price(self) -> int:
        """Return the amount plus the commission, rounded up to a whole dollar.

        At odds of 1:1 or better (a buy bet), the commission is `vig` times the amount.
        Below 1:1 (a lay bet), it is `vig` times the profit.

        >>> from fractions import Fraction
        >>> from outcome import Outcome
        >>> CommissionBet(20, Outcome("Buy 4", 2)).price()
        21
        >>> CommissionBet(30, Outcome("Lay 5", Fraction(2, 3))).price()
        31
        >>> CommissionBet(25, Outcome("Buy 4", 2)).price()
        27
        """
        if self.outcome.odds >= 1:
            commission = self.amount * self.vig
        else:
            winnings = self.amount * self.outcome.odds
            commission = winnings * self.vig
        dollars = int(commission)
        if dollars < commission:
            dollars += 1
        return self.amount + dollars
