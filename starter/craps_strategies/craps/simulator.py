"""Plays many sessions of craps, to see how a way of betting fares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import NamedTuple

from craps.dice import Dice
from craps.game import CrapsGame, Gambler
from craps.table import CrapsTable


class Spread(NamedTuple):
    """A mean, and the standard deviation around it."""

    mean: float
    deviation: float

    @classmethod
    def of(cls, values: Iterable[int | Fraction]) -> "Spread":
        import statistics  # Here, because it is slow to load and tests of a player never need it.

        numbers = [float(value) for value in values]
        return cls(statistics.fmean(numbers), statistics.pstdev(numbers))


class Session(NamedTuple):
    """One visit to the table: the stake on arrival, and after each throw."""

    stakes: list[int | Fraction]

    @property
    def duration(self) -> int:
        return len(self.stakes) - 1

    @property
    def highest(self) -> int | Fraction:
        return max(self.stakes)

    @property
    def final(self) -> int | Fraction:
        return self.stakes[-1]


class Summary(NamedTuple):
    """Many sessions, and what they come to."""

    sessions: list[Session]
    duration: Spread
    highest: Spread
    final: Spread


@dataclass
class Simulator:
    """Seats a new player for each session, at a new table.

    `makePlayer` is a player class, or any function that takes a table and returns a player:

        Simulator(CrapsMartingale, stake=200, seed=1).run(100).duration.mean

    Simulators with the same seed throw the same dice, so that players are compared fairly.
    """

    makePlayer: Callable[[CrapsTable], Gambler]
    stake: int = 100
    rounds: int = 250
    minimum: int = 10
    limit: int = 300
    seed: int | None = None

    def session(self, dice: Dice) -> Session:
        """Play with these dice until the player leaves."""
        table = CrapsTable(self.minimum, self.limit)
        game = CrapsGame(dice, table)
        player = self.makePlayer(table)
        player.stake, player.roundsToGo = self.stake, self.rounds
        stakes: list[int | Fraction] = [self.stake]
        while player.playing():
            if len(stakes) > self.rounds and not any(table):
                raise RuntimeError("playing() is still true with no rounds left and no live bet.")
            game.cycle(player)
            stakes.append(player.stake)
        return Session(stakes)

    def run(self, count: int = 200) -> Summary:
        """Play `count` sessions, each with dice of its own."""
        seeds = Random(self.seed)
        sessions = [self.session(Dice(Random(seeds.getrandbits(64)))) for _ in range(count)]
        return Summary(
            sessions,
            duration=Spread.of(session.duration for session in sessions),
            highest=Spread.of(session.highest for session in sessions),
            final=Spread.of(session.final for session in sessions),
        )
