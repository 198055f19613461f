"""Three betting systems, and one player who can follow any."""

from betting import BettingStrategy
from craps import PASS_LINE
from craps_player import CrapsPlayerPass


class OneThreeTwoSix(BettingStrategy):
    """Bets 1, 3, 2 and 6 while it is winning."""

    def __init__(self):
        self.wins = 0

    def multiple(self):
        steps = [1, 3, 2, 6]
        return steps[self.wins]

    def win(self):
        self.wins += 1
        if self.wins == 4:
            self.wins = 0

    def lose(self):
        self.wins = 0


class Fibonacci(BettingStrategy):
    """Bets the Fibonacci numbers while it is losing."""

    def __init__(self):
        self.place = 0

    def multiple(self):
        numbers = [1, 1]
        while len(numbers) <= self.place:
            numbers.append(numbers[-1] + numbers[-2])
        return numbers[self.place]

    def win(self):
        self.place = max(0, self.place - 2)

    def lose(self):
        self.place += 1


class Cancellation(BettingStrategy):
    """Bets the two ends of a list."""

    def __init__(self, numbers=(1, 2, 3, 4)):
        if len(numbers) == 0:
            raise ValueError("no numbers")
        for number in numbers:
            if number < 1:
                raise ValueError("numbers must be 1 or more")
        self.start = list(numbers)
        self.numbers = list(numbers)

    def multiple(self):
        if len(self.numbers) == 1:
            return self.numbers[0]
        return self.numbers[0] + self.numbers[-1]

    def win(self):
        self.numbers = self.numbers[1:-1]
        if len(self.numbers) == 0:
            self.numbers = list(self.start)

    def lose(self):
        self.numbers.append(self.multiple())


class StrategyPlayer(CrapsPlayerPass):
    """Lets a strategy choose the size of the odds bet."""

    def __init__(self, table, strategy):
        super().__init__(table)
        self.strategy = strategy

    def placeBets(self):
        odds = self.table.game.pointOutcome()
        if odds is None:
            return super().placeBets()
        if not self._hasBetOn(PASS_LINE) or self._hasBetOn(odds):
            return False
        room = self.table.limit
        for bet in self.table:
            room -= bet.amount
        amount = self.table.minimum * self.strategy.multiple()
        amount = min(amount, room, int(self.stake))
        return self._tryBet(amount, odds)

    def win(self, bet):
        super().win(bet)
        if bet.outcome != PASS_LINE:
            self.strategy.win()

    def lose(self, bet):
        super().lose(bet)
        if bet.outcome != PASS_LINE:
            self.strategy.lose()
