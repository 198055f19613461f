"""The handout's rules, worked out without the reference or the game."""

import functools
from fractions import Fraction
from typing import NamedTuple

ODDS = {4: 2, 10: 2, 5: Fraction(3, 2), 9: Fraction(3, 2), 6: Fraction(6, 5), 8: Fraction(6, 5)}


def one_three_two_six(results):
    """The multiple after these results, such as "WWL"."""
    return (1, 3, 2, 6)[len(results.rpartition("L")[2]) % 4]


def fibonacci(results):
    climbed = [0, 1]
    for result in results:
        climbed = [*climbed, sum(climbed[-2:])] if result == "L" else climbed[:-2]
        if len(climbed) < 2:
            climbed = [0, 1]
    return climbed[-1]


def cancellation(results, start=(1, 2, 3, 4)):
    def ends(numbers):
        return sum(numbers[place] for place in {0, len(numbers) - 1})

    def after(numbers, result):
        return [*numbers, ends(numbers)] if result == "L" else numbers[1:-1] or start

    return ends(functools.reduce(after, results, start))


SYSTEMS = {
    "OneThreeTwoSix": one_three_two_six,
    "Fibonacci": fibonacci,
    "Cancellation": cancellation,
}


def trace(system, results, *start):
    return [system(results[:count], *start) for count in range(len(results) + 1)]


class Visit(NamedTuple):
    """What a player meets. `multiples` are those of the Spy that advises it."""

    totals: list
    multiples: list
    minimum: int = 10
    limit: int = 300
    stake: int | Fraction = 500
    rounds: int = 99


class Ending(NamedTuple):
    stake: int | Fraction
    amounts: list
    heard: str
    playing: bool


def play(visit, system=None):
    """How a visit ends, for a player who follows `system` or else the Spy."""
    system = system or (lambda heard: visit.multiples[len(heard) % len(visit.multiples)])
    stake, point, line, odds, heard = visit.stake, None, 0, 0, ""
    for throw, total in enumerate(visit.totals):
        if throw < visit.rounds and not point and stake >= visit.minimum:
            line = visit.minimum
            stake -= line
        elif throw < visit.rounds and line and not odds:
            cut = min(visit.minimum * system(heard), visit.limit - line, int(stake))
            odds = cut if cut >= visit.minimum else 0
            stake -= odds
        if not point and total in ODDS:
            point = total
        elif not point or total in (point, 7):
            won = total == point if point else total in (7, 11)
            if won:
                stake += 2 * line + odds * (1 + ODDS.get(point, 0))
            if odds:
                heard += "W" if won else "L"
            point, line, odds = None, 0, 0
    playing = bool(line) or (len(visit.totals) < visit.rounds and stake >= visit.minimum)
    amounts = [amount for amount in (line, odds) if amount]
    return Ending(int(stake) if stake == int(stake) else stake, amounts, heard, playing)
