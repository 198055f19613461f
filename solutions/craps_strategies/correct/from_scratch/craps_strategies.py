"""A beginner's way: long ifs, growing lists, and a player that inherits nothing."""

from craps import PASS_LINE, Bet


class OneThreeTwoSix:
    def __init__(self):
        self.bet = 1

    def multiple(self):
        return self.bet

    def win(self):
        if self.bet == 1:
            self.bet = 3
        elif self.bet == 3:
            self.bet = 2
        elif self.bet == 2:
            self.bet = 6
        else:
            self.bet = 1

    def lose(self):
        print("back to the start")
        self.bet = 1


class Fibonacci:
    def __init__(self):
        self.sequence = [1, 1]
        self.index = 0

    def multiple(self):
        return self.sequence[self.index]

    def win(self):
        self.index = self.index - 2
        if self.index < 0:
            self.index = 0

    def lose(self):
        self.index = self.index + 1
        if self.index == len(self.sequence):
            self.sequence.append(self.sequence[-1] + self.sequence[-2])


class Cancellation:
    def __init__(self, numbers=(1, 2, 3, 4)):
        if len(numbers) == 0:
            raise ValueError("no numbers")
        for number in numbers:
            if number < 1:
                raise ValueError("too small")
        self.original = list(numbers)
        self.current = list(numbers)

    def multiple(self):
        if len(self.current) > 1:
            return self.current[0] + self.current[len(self.current) - 1]
        return self.current[0]

    def win(self):
        del self.current[0]
        if len(self.current) > 0:
            del self.current[-1]
        if self.current == []:
            self.current = self.original.copy()

    def lose(self):
        self.current.append(self.multiple())


class StrategyPlayer:
    def __init__(self, table, strategy):
        self.table = table
        self.strategy = strategy
        self.stake = 0
        self.roundsToGo = 0

    def playing(self):
        if list(self.table):
            return True
        return self.roundsToGo > 0 and self.stake >= self.table.minimum

    def placeBets(self):
        bets = list(self.table)
        outcome = self.table.game.pointOutcome()
        if outcome is None and len(bets) == 0:
            outcome = PASS_LINE
            amount = self.table.minimum
        elif outcome is not None and len(bets) == 1:
            amount = self.table.minimum * self.strategy.multiple()
            if amount + bets[0].amount > self.table.limit:
                amount = self.table.limit - bets[0].amount
        else:
            return False
        if amount > self.stake:
            amount = int(self.stake)
        if amount < self.table.minimum or self.roundsToGo == 0:
            return False
        self.table.placeBet(Bet(amount, outcome))
        self.stake = self.stake - amount
        return True

    def win(self, bet):
        self.stake = self.stake + bet.winAmount()
        if bet.outcome.name == "Pass Line Odds":
            self.strategy.win()

    def lose(self, bet):
        if bet.outcome.name == "Pass Line Odds":
            self.strategy.lose()
