"""The rules of craps."""

from fractions import Fraction
from typing import Protocol

from craps.bet import Bet
from craps.dice import Dice, Throw
from craps.outcome import Outcome
from craps.table import CrapsTable

NATURALS = {7, 11}
CRAPS = {2, 3, 12}

PASS_LINE = Outcome("Pass Line", 1)

# True odds: a 7 can be thrown in six ways, and each point in three, four or five.
POINT_ODDS = {
    point: Outcome("Pass Line Odds", Fraction(6, ways))
    for point, ways in {4: 3, 5: 4, 6: 5, 8: 5, 9: 4, 10: 3}.items()
}


class Gambler(Protocol):
    """All that the game and the simulator ask of a player, whatever its class."""

    stake: int | Fraction
    roundsToGo: int

    def playing(self) -> bool: ...
    def placeBets(self) -> bool: ...
    def win(self, bet: Bet) -> None: ...
    def lose(self, bet: Bet) -> None: ...


class CrapsGame:
    """Throws the dice and settles the bets. `point` is None on a come-out roll."""

    def __init__(self, dice: Dice, table: CrapsTable) -> None:
        self.dice = dice
        self.table = table
        self.point: int | None = None
        table.game = self

    def pointOutcome(self) -> Outcome | None:
        """Return the outcome for an odds bet on the point, or None on a come-out roll."""
        return None if self.point is None else POINT_ODDS[self.point]

    def objection(self, bet: Bet) -> str | None:
        """Return why the rules forbid this bet now, or None if they allow it."""
        if self.point is None:
            return None if bet.outcome == PASS_LINE else "a come-out roll takes line bets only"
        if bet.outcome != self.pointOutcome():
            return f"the point is {self.point}, so the only new bet is on pointOutcome()"
        if not any(live.outcome == PASS_LINE for live in self.table):
            return "an odds bet needs a line bet"
        return None

    def cycle(self, player: Gambler) -> Throw:
        """Play one round: the player bets, the dice are thrown once, and bets are settled."""
        player.placeBets()
        player.roundsToGo = max(0, player.roundsToGo - 1)
        throw = self.dice.roll()
        if self.point is None:
            if throw.total in NATURALS | CRAPS:
                self._settle(player, won=throw.total in NATURALS)
            else:
                self.point = throw.total
        elif throw.total in (self.point, 7):
            self._settle(player, won=throw.total == self.point)
        return throw

    def play(self, player: Gambler, throws: int) -> None:
        """Call cycle() that many times."""
        for _ in range(throws):
            self.cycle(player)

    def _settle(self, player: Gambler, won: bool) -> None:
        """The line bet and its odds win or lose together. The line bet was placed first."""
        self.point = None
        for bet in self.table.clear():
            if won:
                player.win(bet)
            else:
                player.lose(bet)
