"""Two sibling players, ABCMeta, and betMultiple as a field that is kept up to date."""

import abc
from fractions import Fraction

import craps


class Player(metaclass=abc.ABCMeta):
    stake: int | Fraction
    roundsToGo: int

    @abc.abstractmethod
    def placeBets(self) -> bool: ...

    @abc.abstractmethod
    def win(self, bet: craps.Bet) -> None: ...

    @abc.abstractmethod
    def lose(self, bet: craps.Bet) -> None: ...


class CrapsPlayer(Player):
    def __init__(self, table: craps.CrapsTable) -> None:
        self.table = table

    def win(self, bet: craps.Bet) -> None:
        self.stake = self.stake + bet.winAmount()

    def lose(self, bet: craps.Bet) -> None:
        pass

    def playing(self) -> bool:
        if list(self.table):
            return True
        if self.roundsToGo <= 0:
            return False
        return self.stake >= self.table.minimum

    def buy(self, bet: craps.Bet) -> None:
        self.table.placeBet(bet)
        self.stake = self.stake - bet.price()

    def lineBet(self) -> bool:
        if self.roundsToGo < 1:
            return False
        if self.stake < self.table.minimum:
            return False
        if self.table.game.pointOutcome() is not None:
            return False
        if len(list(self.table)) != 0:
            return False
        self.buy(craps.Bet(self.table.minimum, craps.PASS_LINE))
        return True


class CrapsPlayerPass(CrapsPlayer):
    def placeBets(self) -> bool:
        return self.lineBet()


class CrapsMartingale(CrapsPlayer):
    def __init__(self, table: craps.CrapsTable) -> None:
        CrapsPlayer.__init__(self, table)
        self.lossCount = 0
        self.betMultiple = 1

    def placeBets(self) -> bool:
        point = self.table.game.pointOutcome()
        if point is None:
            return self.lineBet()
        if self.roundsToGo == 0:
            return False
        live = list(self.table)
        if len(live) != 1:
            return False
        amount = self.betMultiple * self.table.minimum
        if amount > self.stake:
            amount = int(self.stake)
        room = self.table.limit - live[0].amount
        if amount > room:
            amount = room
        if amount < self.table.minimum:
            return False
        self.buy(craps.Bet(amount, point))
        return True

    def win(self, bet: craps.Bet) -> None:
        CrapsPlayer.win(self, bet)
        self.lossCount, self.betMultiple = 0, 1

    def lose(self, bet: craps.Bet) -> None:
        self.lossCount += 1
        self.betMultiple *= 2
