"""One placeBets() for all, which asks the subclass what it wants and lets the table refuse."""

from abc import ABC, abstractmethod
from fractions import Fraction

from craps import PASS_LINE, Bet, CrapsTable, InvalidBet


class Player(ABC):
    def __init__(self, table: CrapsTable) -> None:
        self.table = table
        self._cash = Fraction(0)
        self.roundsToGo = 250

    @property
    def stake(self) -> Fraction:
        return self._cash

    @stake.setter
    def stake(self, dollars: int | Fraction) -> None:
        self._cash = Fraction(dollars)

    @abstractmethod
    def placeBets(self) -> bool: ...

    def playing(self) -> bool:
        can_bet = bool(self.roundsToGo) and self._cash >= self.table.minimum
        return can_bet or any(True for _ in self.table)

    def win(self, bet: Bet) -> None:
        self._cash += bet.winAmount()

    def lose(self, bet: Bet) -> None:
        return None


class CrapsPlayer(Player):
    @abstractmethod
    def _wish(self) -> Bet | None: ...

    def placeBets(self) -> bool:
        bet = self._wish() if self.roundsToGo else None
        if bet is None or bet.price() > self._cash:
            return False
        if bet.outcome in {live.outcome for live in self.table}:
            return False
        try:
            self.table.placeBet(bet)
        except InvalidBet:
            return False
        self._cash -= bet.price()
        return True


class CrapsPlayerPass(CrapsPlayer):
    def _wish(self) -> Bet | None:
        return Bet(self.table.minimum, PASS_LINE)


class CrapsMartingale(CrapsPlayerPass):
    def __init__(self, table: CrapsTable) -> None:
        super().__init__(table)
        self._lost: list[Bet] = []

    @property
    def lossCount(self) -> int:
        return len(self._lost)

    @property
    def betMultiple(self) -> int:
        return 1 << len(self._lost)

    def _wish(self) -> Bet | None:
        if outcome := self.table.game.pointOutcome():
            free = self.table.limit - sum(live.amount for live in self.table)
            return Bet(min(self.table.minimum * self.betMultiple, self._cash // 1, free), outcome)
        return super()._wish()

    def win(self, bet: Bet) -> None:
        super().win(bet)
        self._lost.clear()

    def lose(self, bet: Bet) -> None:
        self._lost.append(bet)
