from betting import BettingStrategy
from craps import PASS_LINE
from craps_player import CrapsPlayerPass


class OneThreeTwoSix(BettingStrategy):
    def __init__(self):
        self.current = 1

    def multiple(self):
        return self.current

    def win(self):
        if self.current == 1:
            self.current = 3
        elif self.current == 3:
            self.current = 2
        elif self.current == 2:
            self.current = 6
        else:
            self.current = 1

    def lose(self):
        self.current = 1


class Fibonacci(BettingStrategy):
    def __init__(self):
        self.place = 0

    def multiple(self):
        a = 1
        b = 1
        for i in range(self.place):
            total = a + b
            a = b
            b = total
        return a

    def win(self):
        self.place = self.place - 2
        if self.place < 0:
            self.place = 0

    def lose(self):
        self.place = self.place + 1


class Cancellation(BettingStrategy):
    def __init__(self, numbers=(1, 2, 3, 4)):
        if len(numbers) == 0:
            raise ValueError("there must be some numbers")
        for n in numbers:
            if n < 1:
                raise ValueError("numbers must be 1 or more")
        self.start = list(numbers)
        self.numbers = list(numbers)

    def multiple(self):
        if len(self.numbers) == 1:
            return self.numbers[0]
        else:
            return self.numbers[0] + self.numbers[-1]

    def win(self):
        self.numbers.pop(0)
        if len(self.numbers) > 0:
            self.numbers.pop()
        if len(self.numbers) == 0:
            self.numbers = self.start.copy()

    def lose(self):
        self.numbers.append(self.multiple())


class StrategyPlayer(CrapsPlayerPass):
    def __init__(self, table, strategy):
        super().__init__(table)
        self.strategy = strategy

    def placeBets(self):
        point = self.table.game.pointOutcome()
        if point is None:
            return super().placeBets()
        if not self._hasBetOn(PASS_LINE):
            return False
        if self._hasBetOn(point):
            return False

        onTable = 0
        for bet in self.table:
            onTable = onTable + bet.amount
        amount = self.table.minimum * self.strategy.multiple()
        if amount > self.table.limit - onTable:
            amount = self.table.limit - onTable
        if amount > self.stake:
            amount = int(self.stake)
        return self._tryBet(amount, point)

    def win(self, bet):
        super().win(bet)
        if bet.outcome != PASS_LINE:
            self.strategy.win()

    def lose(self, bet):
        if bet.outcome != PASS_LINE:
            self.strategy.lose()
