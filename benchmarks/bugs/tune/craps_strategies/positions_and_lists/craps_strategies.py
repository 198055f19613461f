"""Three betting systems, and one player who can follow any."""

from betting import BettingStrategy
from craps import PASS_LINE
from craps_player import CrapsPlayerPass


class OneThreeTwoSix(BettingStrategy):
    def __init__(self):
        self.steps = [1, 3, 2, 6]
        self.index = 0

    def multiple(self):
        return self.steps[self.index]

    def win(self):
        self.index += 1
        if self.index > 3:
            self.index = 0

    def lose(self):
        self.index = 0


class Fibonacci(BettingStrategy):
    def __init__(self):
        self.place = 0

    def multiple(self):
        a = 1
        b = 1
        for i in range(self.place):
            a, b = b, a + b
        return a

    def win(self):
        self.place -= 2
        if self.place < 0:
            self.place = 0

    def lose(self):
        self.place += 1


class Cancellation(BettingStrategy):
    def __init__(self, numbers=(1, 2, 3, 4)):
        if len(numbers) == 0:
            raise ValueError("need at least one number")
        for n in numbers:
            if n < 1:
                raise ValueError("numbers must be 1 or more")
        self.start = list(numbers)
        self.current = list(numbers)

    def multiple(self):
        if len(self.current) == 1:
            return self.current[0]
        return self.current[0] + self.current[-1]

    def win(self):
        self.current.pop(0)
        if len(self.current) > 0:
            self.current.pop()
        if len(self.current) == 0:
            self.current = self.start.copy()

    def lose(self):
        self.current.append(self.multiple())


class StrategyPlayer(CrapsPlayerPass):
    def __init__(self, table, strategy):
        super().__init__(table)
        self.strategy = strategy

    def placeBets(self):
        odds = self.table.game.pointOutcome()
        if odds is None:
            return super().placeBets()
        if not self._hasBetOn(PASS_LINE) or self._hasBetOn(odds):
            return False

        wanted = self.table.minimum * self.strategy.multiple()
        space = self.table.limit
        for bet in self.table:
            space -= bet.amount
        amount = min(wanted, space, int(self.stake))
        return self._tryBet(amount, odds)

    def win(self, bet):
        super().win(bet)
        if bet.outcome != PASS_LINE:
            self.strategy.win()

    def lose(self, bet):
        super().lose(bet)
        if bet.outcome != PASS_LINE:
            self.strategy.lose()
