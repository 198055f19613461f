"""Players of craps. README.md has the rules, and `python -m craps` shows how they fare."""

from abc import ABC, abstractmethod

from craps import PASS_LINE, Bet, CrapsTable, Outcome


class Player(ABC):
    """What a player of any casino game needs: money, time, and a way to be paid.

    This class is abstract. Like `playing()`, its `placeBets()` has to be an `@abstractmethod`:
    only a subclass can say how it bets.
    """

    def __init__(self) -> None:
        """Set up a player. The caller sets the fields `stake` and `roundsToGo` before play."""
        self.stake = 0
        self.roundsToGo = 0

    @abstractmethod
    def playing(self) -> bool:
        """Return whether this player is still in the game."""

    @abstractmethod
    def placeBets(self) -> bool:
        """Place the bets for this round."""

    def win(self, bet: Bet) -> None:
        """Collect a bet that has won.

        >>> from craps import PASS_LINE, Bet, CrapsGame, CrapsTable, Dice
        >>> game = CrapsGame(Dice(), CrapsTable())
        >>> player = CrapsPlayerPass(game.table)
        >>> player.stake = 90
        >>> _ = player.win(Bet(10, PASS_LINE))
        >>> print(player.stake)
        110
        """
        self.stake = self.stake + bet.winAmount()

    def lose(self, bet: Bet) -> None:
        """Take note of a lost bet. The stake stays the same: the bet was paid for when placed."""
        pass


class CrapsPlayer(Player):
    """A player at a craps table. It is still abstract, since it has no way of betting."""

    def __init__(self, table: CrapsTable) -> None:
        """Set up a player with one more field, `table`."""
        super().__init__()
        self.table = table

    def playing(self) -> bool:
        """Return whether this player is still in the game.

        That is so while a bet is live. It is also so while rounds remain and the stake is at
        least the table minimum.

        >>> from craps import CrapsGame, CrapsTable, Dice
        >>> game = CrapsGame(Dice(), CrapsTable(minimum=10))
        >>> player = CrapsPlayerPass(game.table)
        >>> player.stake, player.roundsToGo = 100, 5
        >>> bool(player.playing())
        True
        >>> player.stake = 9
        >>> bool(player.playing())
        False
        """
        if len(self.table) > 0:
            return True
        if self.roundsToGo > 0 and self.stake >= self.table.minimum:
            return True
        return False

    def _tryBet(self, amount: int, outcome: Outcome) -> bool:
        """Place a bet and pay for it, if time and money allow. Every bet goes through here."""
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
    """Bets the table minimum on the Pass Line, and nothing else."""

    def placeBets(self) -> bool:
        """Make a line bet, if this is a come-out roll and there is no line bet yet.

        Return whether a bet was placed.

        >>> from craps import CrapsGame, CrapsTable, Dice
        >>> table = CrapsTable(minimum=10)
        >>> game = CrapsGame(Dice.scripted([]), table)
        >>> player = CrapsPlayerPass(table)
        >>> player.stake, player.roundsToGo = 100, 5
        >>> player.placeBets()
        True
        >>> print(table, "leaves", player.stake)
        $10 on Pass Line (1:1) leaves 90
        >>> player.placeBets()
        False
        """
        if self.table.game.pointOutcome() is not None:
            return False
        for bet in self.table:
            if bet.outcome == PASS_LINE:
                return False
        return self._tryBet(self.table.minimum, PASS_LINE)


class CrapsMartingale(CrapsPlayerPass):
    """Makes the same line bet, and backs it with an odds bet that doubles with every loss.

    `lossCount` is the number of bets lost since the last win. `betMultiple` is always
    `2 ** lossCount`. Each can be a field or a property.

    >>> from craps import PASS_LINE, Bet, CrapsGame, CrapsTable, Dice
    >>> game = CrapsGame(Dice(), CrapsTable())
    >>> player = CrapsMartingale(game.table)
    >>> player.stake = 100
    >>> _ = player.lose(Bet(10, PASS_LINE))
    >>> player.lossCount, player.betMultiple
    (1, 2)
    >>> _ = player.win(Bet(10, PASS_LINE))
    >>> player.lossCount, player.betMultiple
    (0, 1)
    """

    def __init__(self, table: CrapsTable) -> None:
        """Set up a craps player who has lost nothing yet."""
        super().__init__(table)
        self.lossCount = 0
        self.betMultiple = 1

    def placeBets(self) -> bool:
        """Make the line bet or the odds bet, if one is due. Return whether a bet was placed.

        >>> from craps import CrapsGame, CrapsTable, Dice
        >>> table = CrapsTable(minimum=10)
        >>> game = CrapsGame(Dice.scripted([2, 4]), table)
        >>> player = CrapsMartingale(table)
        >>> player.stake, player.roundsToGo = 100, 5
        >>> game.play(player, 2)  # One loss, and then the point is 4.
        >>> player.placeBets()
        True
        >>> print(table)
        $10 on Pass Line (1:1), $20 on Pass Line Odds (2:1)
        """
        point = self.table.game.pointOutcome()
        if point is None:
            return super().placeBets()
        line_amount = 0
        for bet in self.table:
            if bet.outcome != PASS_LINE:
                return False
            line_amount += bet.amount
        if line_amount == 0:
            return False
        amount = self.table.minimum * self.betMultiple
        room = self.table.limit - line_amount
        if amount > room:
            amount = room
        if amount > self.stake:
            amount = int(self.stake)
        return self._tryBet(amount, point)

    def win(self, bet: Bet) -> None:
        """Collect the bet, as any player does, and forget the losses."""
        super().win(bet)
        self.lossCount = 0
        self.betMultiple = 1

    def lose(self, bet: Bet) -> None:
        """Count one more loss."""
        super().lose(bet)
        self.lossCount += 1
        self.betMultiple = 2 ** self.lossCount
