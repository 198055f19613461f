"""Players of craps."""

from abc import ABC, abstractmethod
from math import floor

from craps import PASS_LINE, Bet, CrapsTable, InvalidBet, Outcome


class Player(ABC):
    """Money, time, and a way to be paid."""

    def __init__(self) -> None:
        self.stake = self.roundsToGo = 0

    @abstractmethod
    def playing(self) -> bool: ...

    @abstractmethod
    def placeBets(self) -> bool: ...

    def win(self, bet: Bet) -> None:
        self.stake += bet.winAmount()

    def lose(self, bet: Bet) -> None:
        """The bet is already paid for."""


class CrapsPlayer(Player):
    """A player at a craps table."""

    def __init__(self, table: CrapsTable) -> None:
        super().__init__()
        self.table = table

    @property
    def _live(self) -> set[Outcome]:
        return {bet.outcome for bet in self.table}

    def _can_pay(self, cost: int) -> bool:
        return self.roundsToGo > 0 and cost <= self.stake

    def playing(self) -> bool:
        return bool(self._live) or self._can_pay(self.table.minimum)

    def _wager(self, bet: Bet) -> bool:
        if bet.outcome in self._live or not self._can_pay(bet.price()):
            return False
        try:
            self.table.placeBet(bet)
        except InvalidBet:
            return False
        self.stake -= bet.price()
        return True


class CrapsPlayerPass(CrapsPlayer):
    """Bets the minimum on the Pass Line."""

    def placeBets(self) -> bool:
        come_out = self.table.game.pointOutcome() is None
        return come_out and self._wager(Bet(self.table.minimum, PASS_LINE))


class CrapsMartingale(CrapsPlayerPass):
    """Doubles its odds bet after every loss."""

    def __init__(self, table: CrapsTable) -> None:
        super().__init__(table)
        self.lossCount = 0

    @property
    def betMultiple(self) -> int:
        return 2**self.lossCount

    def placeBets(self) -> bool:
        if (odds := self.table.game.pointOutcome()) is None:
            return super().placeBets()
        room = self.table.limit - sum(bet.amount for bet in self.table)
        amount = min(self.table.minimum * self.betMultiple, room, floor(self.stake))
        return self._wager(Bet(amount, odds))

    def win(self, bet: Bet) -> None:
        super().win(bet)
        self.lossCount = 0

    def lose(self, bet: Bet) -> None:
        super().lose(bet)
        self.lossCount += 1
