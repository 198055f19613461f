"""Players of craps. README.md has the rules, and `python -m craps` shows how they fare."""

from abc import ABC, abstractmethod

from craps import PASS_LINE, Bet, CrapsTable, InvalidBet, Outcome


class Player(ABC):
    """What a player of any casino game needs: money, time, and a way to be paid.

    This class is abstract. It declares `placeBets()` as an `@abstractmethod`, and leaves it to
    the subclasses to say how they bet.
    """

    def __init__(self) -> None:
        """Make the fields `stake` and `roundsToGo`. The caller sets both before play."""
        self.stake = 0
        self.roundsToGo = 0

    @abstractmethod
    def placeBets(self) -> bool:
        """Place any bet that is due, and return whether there was one."""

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
        self.stake += bet.winAmount()

    def lose(self, bet: Bet) -> None:
        """Hear that a bet has lost. No money moves: it was paid for when it was placed."""
        return None


class CrapsPlayer(Player):
    """A player at a craps table. It is still abstract, since it has no way of betting."""

    def __init__(self, table: CrapsTable) -> None:
        """Set up a player with one more field, `table`."""
        super().__init__()
        self.table = table

    def hasBetOn(self, outcome: Outcome) -> bool:
        """Return whether a live bet is on this outcome."""
        return outcome in [bet.outcome for bet in self.table]

    def tryBet(self, bet: Bet) -> bool:
        """Place the bet and pay for it, if that is allowed. Return whether it was."""
        if self.roundsToGo <= 0 or bet.price() > self.stake:
            return False
        try:
            self.table.placeBet(bet)
        except InvalidBet:
            return False
        self.stake -= bet.price()
        return True

    def playing(self) -> bool:
        """Return True while a bet is live, or while rounds remain and the minimum is covered.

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
        return self.roundsToGo > 0 and self.stake >= self.table.minimum


class CrapsPlayerPass(CrapsPlayer):
    """Bets the table minimum on the Pass Line, and nothing else."""

    def placeBets(self) -> bool:
        """Make a line bet, on a come-out roll that has none. Return whether a bet was placed.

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
        if self.table.game.pointOutcome() is not None or self.hasBetOn(PASS_LINE):
            return False
        return self.tryBet(Bet(self.table.minimum, PASS_LINE))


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
        self.losses = []

    @property
    def lossCount(self) -> int:
        """The number of bets lost since the last win."""
        return len(self.losses)

    @property
    def betMultiple(self) -> int:
        """How many times the minimum the next odds bet should be."""
        return 2**self.lossCount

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
        odds = self.table.game.pointOutcome()
        if odds is None:
            return super().placeBets()
        if not self.hasBetOn(PASS_LINE) or self.hasBetOn(odds):
            return False
        room = self.table.limit
        for bet in self.table:
            room -= bet.amount
        wanted = self.table.minimum * self.betMultiple
        return self.tryBet(Bet(min(wanted, room, int(self.stake)), odds))

    def win(self, bet: Bet) -> None:
        """Collect the bet, as any player does, and forget the losses."""
        super().win(bet)
        self.losses = []

    def lose(self, bet: Bet) -> None:
        """Count one more loss."""
        super().lose(bet)
        self.losses.append(bet)
