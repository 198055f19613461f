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
        """Place a bet if one is due."""

    def win(self, bet):
        self.stake = self.stake + bet.winAmount()

    def lose(self, bet):
        pass


class CrapsPlayer(Player):
    def __init__(self, table):
        super().__init__()
        self.table = table

    def countBets(self):
        count = 0
        for bet in self.table:
            count = count + 1
        return count

    def playing(self):
        if self.countBets() > 0:
            return True
        elif self.roundsToGo > 0 and self.stake >= self.table.minimum:
            return True
        else:
            return False

    def makeBet(self, amount, outcome):
        if self.roundsToGo <= 0:
            return False
        if amount < self.table.minimum:
            return False
        bet = Bet(amount, outcome)
        if bet.price() > self.stake:
            return False
        self.table.placeBet(bet)
        self.stake = self.stake - bet.price()
        return True


class CrapsPlayerPass(CrapsPlayer):
    def placeBets(self):
        if self.table.game.pointOutcome() is None and self.countBets() == 0:
            return self.makeBet(self.table.minimum, PASS_LINE)
        return False


class CrapsMartingale(CrapsPlayerPass):
    def __init__(self, table):
        super().__init__(table)
        self.lossCount = 0
        self.betMultiple = 1

    def placeBets(self):
        point = self.table.game.pointOutcome()
        if point is None:
            return super().placeBets()

        lineAmount = 0
        hasOdds = False
        for bet in self.table:
            if bet.outcome == PASS_LINE:
                lineAmount = bet.amount
            else:
                hasOdds = True
        if lineAmount == 0 or hasOdds:
            return False

        amount = self.table.minimum * self.betMultiple
        if amount > self.stake:
            amount = int(self.stake)
        if amount + lineAmount > self.table.limit:
            amount = self.table.limit - lineAmount
        return self.makeBet(amount, point)

    def win(self, bet):
        super().win(bet)
        self.lossCount = 0
        self.betMultiple = 1

    def lose(self, bet):
        self.lossCount = self.lossCount + 1
        self.betMultiple = self.betMultiple * 2
