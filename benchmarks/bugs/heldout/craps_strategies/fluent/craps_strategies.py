"""Three betting systems, and one player who can follow any."""

from collections import deque
from collections.abc import Sequence
from math import floor

from betting import BettingStrategy
from craps import PASS_LINE, Bet, CrapsTable
from craps_player import CrapsPlayerPass


class OneThreeTwoSix(BettingStrategy):
    """Rides a run of wins."""

    STEPS = (1, 3, 2, 6)

    def __init__(self) -> None:
        self._streak = 0

    def multiple(self) -> int:
        return self.STEPS[self._streak]

    def win(self) -> None:
        self._streak = (self._streak + 1) % len(self.STEPS)

    def lose(self) -> None:
        self._streak = 0


class Fibonacci(BettingStrategy):
    """Keeps the sequence so far as a stack, on top of a leading 0."""

    def __init__(self) -> None:
        self._terms = [0, 1]

    def multiple(self) -> int:
        return self._terms[-1]

    def win(self) -> None:
        del self._terms[max(2, len(self._terms) - 2) :]

    def lose(self) -> None:
        self._terms.append(sum(self._terms[-2:]))


class Cancellation(BettingStrategy):
    """Bets the two ends of a list."""

    def __init__(self, numbers: Sequence[int] = (1, 2, 3, 4)) -> None:
        if not numbers or any(n < 1 for n in numbers):
            raise ValueError("need one or more positive numbers")
        self._start = tuple(numbers)
        self._line = deque(self._start)

    def multiple(self) -> int:
        first, last = self._line[0], self._line[-1]
        return first + last if len(self._line) > 1 else first

    def win(self) -> None:
        if len(self._line) <= 2:
            self._line = deque(self._start)
        else:
            self._line.popleft()
            self._line.pop()

    def lose(self) -> None:
        self._line.append(self.multiple())


class StrategyPlayer(CrapsPlayerPass):
    """Lets a strategy size the odds bet."""

    def __init__(self, table: CrapsTable, strategy: BettingStrategy) -> None:
        super().__init__(table)
        self.strategy = strategy

    def placeBets(self) -> bool:
        return super().placeBets() or self._placeOdds()

    def _placeOdds(self) -> bool:
        odds = self.table.game.pointOutcome()
        if odds is None or [bet.outcome for bet in self.table] != [PASS_LINE]:
            return False
        wanted = self.table.minimum * self.strategy.multiple()
        room = self.table.limit - sum(bet.amount for bet in self.table)
        return self._tryBet(min(wanted, room, floor(self.stake)), odds)

    @staticmethod
    def _isOdds(bet: Bet) -> bool:
        return bet.outcome != PASS_LINE

    def win(self, bet: Bet) -> None:
        super().win(bet)
        if self._isOdds(bet):
            self.strategy.win()

    def lose(self, bet: Bet) -> None:
        super().lose(bet)
        if self._isOdds(bet):
            self.strategy.lose()
