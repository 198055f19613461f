"""Properties that refuse bad values, a hook for the fee, and arithmetic in ints."""

from fractions import Fraction

from outcome import Outcome


class Bet:
    def __init__(self, amount: int, outcome: Outcome) -> None:
        self.amount = amount
        self._on = outcome

    @property
    def amount(self) -> int:
        return self._dollars

    @amount.setter
    def amount(self, dollars: int) -> None:
        if dollars < 0:
            raise ValueError("A bet cannot be negative.")
        self._dollars = dollars

    @property
    def outcome(self) -> Outcome:
        return self._on

    @outcome.setter
    def outcome(self, target: Outcome) -> None:
        self._on = target

    def setOutcome(self, outcome: Outcome) -> None:
        self._on = outcome

    def _fee(self) -> int:
        return 0

    def price(self) -> int:
        return self._dollars + self._fee()

    def winAmount(self) -> Fraction:
        return self._dollars + self._on.winAmount(self._dollars)

    def loseAmount(self) -> int:
        return self._dollars


class CommissionBet(Bet):
    def __init__(self, amount: int, outcome: Outcome) -> None:
        Bet.__init__(self, amount, outcome)
        self._percent = Fraction(5)

    @property
    def vig(self) -> Fraction:
        return self._percent / 100

    @vig.setter
    def vig(self, share: Fraction) -> None:
        self._percent = Fraction(str(share)) * 100

    def _fee(self) -> int:
        wins, to = self._on.odds.as_integer_ratio()
        if wins >= to:
            wins = to
        top, bottom = self._percent.as_integer_ratio()
        dollars, rest = divmod(self._dollars * wins * top, to * bottom * 100)
        return dollars + 1 if rest else dollars
