"""Three betting systems, and one player who can follow any. README.md has the rules."""

import math
from collections.abc import Sequence

from betting import BettingStrategy
from craps import PASS_LINE, Bet, CrapsTable
from craps_player import CrapsPlayerPass


class OneThreeTwoSix(BettingStrategy):
    """Bets the multiples 1, 3, 2 and 6 in turn, for as long as it keeps winning.

    >>> from betting import trace
    >>> trace(OneThreeTwoSix(), "WWLW")
    [1, 3, 2, 1, 3]
    """

    MULTIPLES = (1, 3, 2, 6)

    def __init__(self) -> None:
        """Start at the first of the four multiples."""
        self._wins = 0

    def multiple(self) -> int:
        """Return the multiple for the next bet, and change nothing."""
        return self.MULTIPLES[self._wins % len(self.MULTIPLES)]

    def win(self) -> None:
        """Move on to the next multiple. After the last, start again."""
        self._wins += 1

    def lose(self) -> None:
        """Start again."""
        self._wins = 0


class Fibonacci(BettingStrategy):
    """Bets more after losses: 1, 1, 2, 3, 5, 8, ... Each number is the sum of the two before.

    >>> from betting import trace
    >>> trace(Fibonacci(), "LLLLW")
    [1, 1, 2, 3, 5, 2]
    """

    def __init__(self) -> None:
        """Start at the first 1."""
        self._pair = (1, 1)

    def multiple(self) -> int:
        """Return the multiple for the next bet, and change nothing."""
        return self._pair[0]

    def win(self) -> None:
        """Move two places back, but no further than the first 1."""
        for _ in range(2):
            now, after = self._pair
            if after > now:
                self._pair = (after - now, now)

    def lose(self) -> None:
        """Move one place on."""
        now, after = self._pair
        self._pair = (after, now + after)


class Cancellation(BettingStrategy):
    """Keeps a list of numbers, and bets the sum of the first and the last.

    >>> from betting import trace
    >>> trace(Cancellation(), "LLW")
    [5, 6, 7, 7]
    >>> trace(Cancellation([2, 7, 1]), "WW")
    [3, 7, 3]
    """

    def __init__(self, numbers: Sequence[int] = (1, 2, 3, 4)) -> None:
        """Start with a copy of these numbers.

        Raise ValueError if there are no numbers, or if any of them is below 1.
        """
        self._start = tuple(numbers)
        if not self._start or min(self._start) < 1:
            raise ValueError(f"need one or more numbers, all at least 1: {numbers!r}")
        self._line = list(self._start)

    def multiple(self) -> int:
        """Return the first number plus the last, or the only number. Change nothing."""
        first, *rest = self._line
        return first + rest[-1] if rest else first

    def win(self) -> None:
        """Cross out what was bet. If no number is left, start again with the starting numbers."""
        self._line = self._line[1:-1] or list(self._start)

    def lose(self) -> None:
        """Write the multiple that was lost at the end of the list."""
        self._line.append(self.multiple())


def _is_odds(bet: Bet) -> bool:
    return bet.outcome != PASS_LINE


class StrategyPlayer(CrapsPlayerPass):
    """Makes the usual line bet, and lets a strategy choose the size of the odds bet.

    >>> from betting import Spy
    >>> from craps import CrapsGame, CrapsTable, Dice
    >>> table = CrapsTable(minimum=10)
    >>> game = CrapsGame(Dice.scripted([4, 9, 4]), table)
    >>> player = StrategyPlayer(table, Spy([3]))
    >>> player.stake, player.roundsToGo = 100, 5
    >>> game.play(player, 2)
    >>> print(table)
    $10 on Pass Line (1:1), $30 on Pass Line Odds (2:1)
    >>> game.play(player, 1)
    >>> print(player.stake, player.strategy.heard)
    170 W
    """

    def __init__(self, table: CrapsTable, strategy: BettingStrategy) -> None:
        """Set up a craps player with one more field, `strategy`."""
        super().__init__(table)
        self.strategy = strategy

    def placeBets(self) -> bool:
        """Make the line bet or the odds bet, if one is due. Return whether a bet was placed."""
        odds = self.table.game.pointOutcome()
        if odds is None:
            return super().placeBets()
        due = self._hasBetOn(PASS_LINE) and not self._hasBetOn(odds)
        return due and self._tryBet(self._oddsAmount(), odds)

    def win(self, bet: Bet) -> None:
        """Collect the bet, as any player does. If it is an odds bet, tell the strategy."""
        super().win(bet)
        if _is_odds(bet):
            self.strategy.win()

    def lose(self, bet: Bet) -> None:
        """If the lost bet is an odds bet, tell the strategy."""
        super().lose(bet)
        if _is_odds(bet):
            self.strategy.lose()

    def _oddsAmount(self) -> int:
        wanted = self.table.minimum * self.strategy.multiple()
        room = self.table.limit - sum(bet.amount for bet in self.table)
        return math.floor(min(wanted, room, self.stake))
