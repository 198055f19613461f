"""The table: it holds the live bets, and refuses any that break the house rules."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from craps.bet import Bet

if TYPE_CHECKING:
    from craps.game import CrapsGame


class InvalidBet(Exception):
    """The table refused a bet. The message says why."""


class CrapsTable:
    """One player's place at the table. `for bet in table` gives the live bets.

    Each bet has to be at least `minimum`, and all of them together at most `limit`.

    >>> from craps import PASS_LINE
    >>> table = CrapsTable(minimum=5, limit=100)
    >>> table.placeBet(Bet(25, PASS_LINE))
    >>> [bet.amount for bet in table]
    [25]
    >>> print(table)
    $25 on Pass Line (1:1)
    """

    def __init__(self, minimum: int = 10, limit: int = 300) -> None:
        self.minimum = minimum
        self.limit = limit
        self._bets: list[Bet] = []
        self._game: CrapsGame | None = None

    @property
    def game(self) -> "CrapsGame":
        """The game that is played at this table."""
        if self._game is None:
            raise AttributeError("This table has no game yet. Call CrapsGame(dice, table) first.")
        return self._game

    @game.setter
    def game(self, game: "CrapsGame") -> None:
        self._game = game

    def placeBet(self, bet: Bet) -> None:
        """Put a bet on the table, or raise InvalidBet. Paying for it is the player's job."""
        if bet.amount < self.minimum:
            raise InvalidBet(f"{bet} is below the table minimum of ${self.minimum}.")
        total = bet.amount + sum(live.amount for live in self)
        if total > self.limit:
            raise InvalidBet(f"{bet} makes ${total} in all, over the limit of ${self.limit}.")
        if self._game and (objection := self._game.objection(bet)):
            raise InvalidBet(f"{bet} is not allowed now: {objection}.")
        self._bets.append(bet)

    def clear(self) -> list[Bet]:
        """Take all the bets off the table and return them. The game does this to settle them."""
        bets, self._bets = self._bets, []
        return bets

    def __iter__(self) -> Iterator[Bet]:
        return iter(self._bets)

    def __len__(self) -> int:
        return len(self._bets)

    def __str__(self) -> str:
        return ", ".join(str(bet) for bet in self) or "no bets"
