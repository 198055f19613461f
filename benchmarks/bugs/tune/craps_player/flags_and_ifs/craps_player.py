"""Players of craps."""

from abc import ABC, abstractmethod

from craps import PASS_LINE, Bet


class Player(ABC):
    def __init__(self):
        self.stake = 0
        self.roundsToGo = 0

    @abstractmethod
    def playing(self):
        """Is the player still in the game?"""

    @abstractmethod
    def placeBets(self):
        """Place any bet that is due."""

    def win(self, bet):
        self.stake = self.stake + bet.winAmount()

    def lose(self, bet):
        pass


class CrapsPlayer(Player):
    def __init__(self, table):
        super().__init__()
        self.table = table

    def moneyOnTable(self):
        total = 0
        for bet in self.table:
            total += bet.amount
        return total

    def playing(self):
        if self.moneyOnTable() > 0:
            return True
        elif self.roundsToGo > 0 and self.stake >= self.table.minimum:
            return True
        else:
            return False

    def makeBet(self, amount, outcome):
        """Place a bet and pay for it, if it is allowed."""
        if self.roundsToGo <= 0:
            return False
        if amount < self.table.minimum:
            return False
        newBet = Bet(amount, outcome)
        if newBet.price() > self.stake:
            return False
        self.table.placeBet(newBet)
        self.stake -= newBet.price()
        return True


class CrapsPlayerPass(CrapsPlayer):
    def placeBets(self):
        if self.table.game.pointOutcome() is not None:
            return False
        for bet in self.table:
            if bet.outcome == PASS_LINE:
                return False
        return self.makeBet(self.table.minimum, PASS_LINE)


class CrapsMartingale(CrapsPlayerPass):
    def __init__(self, table):
        super().__init__(table)
        self.lossCount = 0
        self.betMultiple = 1

    def placeBets(self):
        point = self.table.game.pointOutcome()
        if point is None:
            return super().placeBets()

        hasLine = False
        hasOdds = False
        for bet in self.table:
            if bet.outcome == PASS_LINE:
                hasLine = True
            else:
                hasOdds = True

        if hasLine and not hasOdds:
            amount = self.table.minimum * self.betMultiple
            room = self.table.limit - self.moneyOnTable()
            if amount > room:
                amount = room
            if amount > self.stake:
                amount = int(self.stake)
            return self.makeBet(amount, point)
        return False

    def win(self, bet):
        super().win(bet)
        self.lossCount = 0
        self.betMultiple = 1

    def lose(self, bet):
        self.lossCount += 1
        self.betMultiple = 2 ** self.lossCount
