"""Dataclasses, a deque, and a player made by overriding the Martingale's multiple."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from betting import BettingStrategy
from craps import PASS_LINE, Bet, CrapsTable
from craps_player import CrapsMartingale


@dataclass
class OneThreeTwoSix(BettingStrategy):
    streak: int = 0

    def multiple(self) -> int:
        return [1, 3, 2, 6][self.streak % 4]

    def win(self) -> None:
        self.streak += 1

    def lose(self) -> None:
        self.streak = 0


@dataclass
class Fibonacci(BettingStrategy):
    previous: int = 0
    current: int = 1

    def multiple(self) -> int:
        return self.current

    def win(self) -> None:
        for _ in range(2):
            if self.previous:
                self.previous, self.current = self.current - self.previous, self.previous

    def lose(self) -> None:
        self.previous, self.current = self.current, self.previous + self.current


@dataclass
class Cancellation(BettingStrategy):
    numbers: Sequence[int] = (1, 2, 3, 4)
    line: deque[int] = field(init=False)

    def __post_init__(self) -> None:
        self.numbers = tuple(self.numbers)
        if min(self.numbers, default=0) <= 0:
            raise ValueError("positive numbers, please")
        self.line = deque(self.numbers)

    def multiple(self) -> int:
        return self.line[0] + (self.line[-1] if len(self.line) > 1 else 0)

    def win(self) -> None:
        self.line.popleft()
        if self.line:
            self.line.pop()
        if not self.line:
            self.line.extend(self.numbers)

    def lose(self) -> None:
        self.line.append(self.multiple())


class StrategyPlayer(CrapsMartingale):
    def __init__(self, table: CrapsTable, strategy: BettingStrategy) -> None:
        super().__init__(table)
        self.strategy = strategy

    @property
    def betMultiple(self) -> int:
        return self.strategy.multiple()

    def win(self, bet: Bet) -> None:
        super().win(bet)
        if bet.outcome is not PASS_LINE:
            self.strategy.win()

    def lose(self, bet: Bet) -> None:
        if bet.outcome is not PASS_LINE:
            self.strategy.lose()
