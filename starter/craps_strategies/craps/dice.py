"""A pair of dice: random ones for play, and scripted ones for tests."""

from collections.abc import Iterable
from random import Random
from typing import NamedTuple


class Throw(NamedTuple):
    """The two faces that came up."""

    first: int
    second: int

    @property
    def total(self) -> int:
        return self.first + self.second


class Dice:
    """Two fair dice. Give them `random.Random(seed)` to get the same throws every time."""

    def __init__(self, rng: Random | None = None) -> None:
        self.rng = rng or Random()

    def roll(self) -> Throw:
        return Throw(self.rng.randint(1, 6), self.rng.randint(1, 6))

    @staticmethod
    def scripted(totals: Iterable[int]) -> "Dice":
        """Return dice that throw these totals, in order.

        >>> dice = Dice.scripted([4, 7])
        >>> dice.roll().total, dice.roll().total
        (4, 7)
        """
        return ScriptedDice(totals)


class ScriptedDice(Dice):
    """Dice that leave nothing to chance, so that a test knows what has to happen."""

    def __init__(self, totals: Iterable[int]) -> None:
        self.totals = list(totals)
        self.thrown = 0
        for total in self.totals:
            if total not in range(2, 13):
                raise ValueError(f"Two dice cannot throw {total!r}. Use totals from 2 to 12.")

    def roll(self) -> Throw:
        if self.thrown == len(self.totals):
            raise IndexError(
                f"The scripted dice have run out after {self.totals}. "
                "Script more totals, or stop the game sooner."
            )
        total = self.totals[self.thrown]
        self.thrown += 1
        return Throw(total // 2, total - total // 2)
