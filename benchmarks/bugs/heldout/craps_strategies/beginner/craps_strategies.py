"""Three betting systems, and one player who can follow any. README.md has the rules."""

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

    def __init__(self) -> None:
        """Start at the first of the four multiples."""
        self.steps = [1, 3, 2, 6]
        self.position = 0

    def multiple(self) -> int:
        """Return the multiple for the next bet, and change nothing."""
        return self.steps[self.position]

    def win(self) -> None:
        """Move on to the next multiple. After the last, start again."""
        self.position += 1
        if self.position == len(self.steps):
            self.position = 0

    def lose(self) -> None:
        """Start again."""
        self.position = 0


class Fibonacci(BettingStrategy):
    """Bets more after losses: 1, 1, 2, 3, 5, 8, ... Each number is the sum of the two before.

    >>> from betting import trace
    >>> trace(Fibonacci(), "LLLLW")
    [1, 1, 2, 3, 5, 2]
    """

    def __init__(self) -> None:
        """Start at the first 1."""
        self.place = 0

    def multiple(self) -> int:
        """Return the multiple for the next bet, and change nothing."""
        current = 1
        following = 1
        for _ in range(self.place):
            current, following = following, current + following
        return current

    def win(self) -> None:
        """Move two places back, but no further than the first 1."""
        self.place -= 2
        if self.place < 0:
            self.place = 0

    def lose(self) -> None:
        """Move one place on."""
        self.place += 1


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
        if len(numbers) == 0:
            raise ValueError("There must be at least one number.")
        for number in numbers:
            if number < 1:
                raise ValueError("Every number must be 1 or more.")
        self.start = list(numbers)
        self.numbers = list(numbers)

    def multiple(self) -> int:
        """Return the first number plus the last, or the only number. Change nothing."""
        if len(self.numbers) == 1:
            return self.numbers[0]
        return self.numbers[0] + self.numbers[-1]

    def win(self) -> None:
        """Cross out what was bet. If no number is left, start again with the starting numbers."""
        self.numbers.pop(0)
        if len(self.numbers) > 0:
            self.numbers.pop()
        if len(self.numbers) == 0:
            self.numbers = self.start.copy()

    def lose(self) -> None:
        """Write the multiple that was lost at the end of the list."""
        self.numbers.append(self.multiple())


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
        point = self.table.game.pointOutcome()
        if point is None:
            return super().placeBets()
        if not self._hasBetOn(PASS_LINE) or self._hasBetOn(point):
            return False
        on_table = 0
        for bet in self.table:
            on_table += bet.amount
        wanted = self.table.minimum * self.strategy.multiple()
        amount = min(wanted, int(self.stake), self.table.limit - on_table)
        return self._tryBet(amount, point)

    def win(self, bet: Bet) -> None:
        """Collect the bet, as any player does. If it is an odds bet, tell the strategy."""
        super().win(bet)
        if bet.outcome != PASS_LINE:
            self.strategy.win()

    def lose(self, bet: Bet) -> None:
        """If the lost bet is an odds bet, tell the strategy."""
        super().lose(bet)
        if bet.outcome != PASS_LINE:
            self.strategy.lose()
