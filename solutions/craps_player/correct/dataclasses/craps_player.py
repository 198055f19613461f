"""Slotted dataclasses, a helper object for the run of losses, and a match on the live bets."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from fractions import Fraction

from craps import PASS_LINE, Bet, CrapsTable, Outcome


@dataclass(slots=True)
class Streak:
    length: int = 0


@dataclass(slots=True, kw_only=True)
class Player(ABC):
    stake: int | Fraction = 100
    roundsToGo: int = 0

    @abstractmethod
    def placeBets(self) -> bool: ...

    def win(self, bet: Bet) -> None:
        self.stake += bet.amount + bet.outcome.winAmount(bet.amount)

    def lose(self, bet: Bet) -> None:
        del bet


@dataclass(slots=True)
class CrapsPlayer(Player):
    table: CrapsTable

    @property
    def budget(self) -> int:
        """The most that a new bet may be."""
        if self.roundsToGo <= 0:
            return 0
        return min(int(self.stake), self.table.limit - sum(bet.amount for bet in self.table))

    def playing(self) -> bool:
        return next(iter(self.table), None) is not None or self.budget >= self.table.minimum

    def wager(self, units: int, outcome: Outcome) -> bool:
        bet = Bet(min(units * self.table.minimum, self.budget), outcome)
        allowed = bet.amount >= self.table.minimum
        if allowed:
            self.stake -= bet.price()
            self.table.placeBet(bet)
        return allowed


class CrapsPlayerPass(CrapsPlayer):
    __slots__ = ()

    def placeBets(self) -> bool:
        idle = not [*self.table] and not self.table.game.pointOutcome()
        return idle and self.wager(1, PASS_LINE)


@dataclass(slots=True)
class CrapsMartingale(CrapsPlayer):
    streak: Streak = field(default_factory=Streak)

    @property
    def lossCount(self) -> int:
        return self.streak.length

    @property
    def betMultiple(self) -> int:
        return pow(2, self.streak.length)

    def placeBets(self) -> bool:
        match self.table.game.pointOutcome(), [*self.table]:
            case None, []:
                return self.wager(1, PASS_LINE)
            case Outcome() as point, [_]:
                return self.wager(self.betMultiple, point)
        return False

    def win(self, bet: Bet) -> None:
        self.streak = Streak()
        Player.win(self, bet)

    def lose(self, bet: Bet) -> None:
        self.streak.length += 1
