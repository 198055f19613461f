"""A class with a verdict for every pair. It deals one seat at a time and stops at a loss."""

from random import Random
from typing import NamedTuple

from evaluator import strength

WIN, TIE, LOSE = range(3)


class Odds(NamedTuple):
    win: int
    tie: int
    lose: int


class Showdown:
    def __init__(self, mine: list[int], shared: list[int]) -> None:
        self.stock = sorted(set(range(52)) - set(mine) - set(shared))
        target = strength({*mine, *shared})
        self.verdicts = {}
        for high in self.stock:
            for low in self.stock[: self.stock.index(high)]:
                rival = strength((low, high, *shared))
                self.verdicts[1 << low | 1 << high] = (rival >= target) + (rival > target)
        self.masks = list(self.verdicts)

    def walk(self, seats: int, start: int, used: int, worst: int, totals: list[int]) -> None:
        for index in range(start, len(self.masks)):
            mask = self.masks[index]
            if mask & used:
                continue
            verdict = max(worst, self.verdicts[mask])
            if seats == 1:
                totals[verdict] += 1
            else:
                self.walk(seats - 1, index + 1, used | mask, verdict, totals)

    def play(self, seats: int, generator: Random) -> int:
        used, worst = 0, WIN
        while seats and worst != LOSE:
            mask = generator.choice(self.masks)
            if not mask & used:
                used |= mask
                worst = max(worst, self.verdicts[mask])
                seats -= 1
        return worst


def exact_odds(mine: list[int], shared: list[int], seats: int, /) -> Odds:
    totals = [0, 0, 0]
    Showdown(mine, shared).walk(seats, 0, 0, WIN, totals)
    return Odds(*totals)


def estimate_odds(
    mine: list[int], shared: list[int], seats: int, n: int, generator: Random, /
) -> Odds:
    showdown = Showdown(mine, shared)
    played = [showdown.play(seats, generator) for _ in range(n)]
    return Odds(played.count(WIN), played.count(TIE), played.count(LOSE))
