"""Each system replays its history through a function. The player remembers its odds bet."""

from collections.abc import Sequence
from functools import cache

import craps
from craps_player import CrapsPlayerPass


class Historian:
    def __init__(self) -> None:
        self.history: list[bool] = []

    def multiple(self) -> int:
        raise NotImplementedError

    def win(self) -> "Historian":
        self.history.append(True)
        return self

    def lose(self) -> "Historian":
        self.history.append(False)
        return self


class OneThreeTwoSix(Historian):
    def multiple(self) -> int:
        state = 1
        for won in self.history:
            state = {1: 3, 3: 2, 2: 6, 6: 1}[state] if won else 1
        return state


@cache
def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


class Fibonacci(Historian):
    def multiple(self) -> int:
        n = 1
        for won in self.history:
            n = max(n - 2, 1) if won else n + 1
        return fib(n)


def ends(row: list[int]) -> int:
    return sum(row) if len(row) <= 2 else row[0] + row[-1]


class Cancellation(Historian):
    def __init__(self, numbers: Sequence[int] | None = None) -> None:
        super().__init__()
        self.first = [1, 2, 3, 4] if numbers is None else [*numbers]
        if len(self.first) == 0 or any(number <= 0 for number in self.first):
            raise ValueError

    def multiple(self) -> int:
        row = self.first
        for won in self.history:
            if not won:
                row = [*row, ends(row)]
            elif len(row) > 2:
                row = row[1:-1]
            else:
                row = self.first
        return ends(row)


class StrategyPlayer(CrapsPlayerPass):
    def __init__(self, table: craps.CrapsTable, strategy: Historian) -> None:
        CrapsPlayerPass.__init__(self, table)
        self.strategy = strategy
        self.backing: craps.Bet | None = None

    def placeBets(self) -> bool:
        point = self.table.game.pointOutcome()
        if not point:
            return CrapsPlayerPass.placeBets(self)
        if len(self.table) != 1 or self.roundsToGo < 1:
            return False
        amount = self.strategy.multiple() * self.table.minimum
        amount = min(amount, self.table.limit - self.table.minimum)
        amount = min(amount, self.stake // 1)
        bet = craps.Bet(amount, point)
        try:
            self.table.placeBet(bet)
        except craps.InvalidBet:
            return False
        self.backing = bet
        self.stake -= amount
        return True

    def win(self, bet: craps.Bet) -> None:
        self.stake += bet.winAmount()
        if bet is self.backing:
            self.strategy.win()

    def lose(self, bet: craps.Bet) -> None:
        if bet is self.backing:
            self.strategy.lose()
