"""The handout's prices, worked out in ints alone, and the bets that the checks try."""

import math
from fractions import Fraction
from itertools import permutations

VIG = Fraction(1, 20)
BUY_ODDS = [Fraction(2), Fraction(3, 2), Fraction(6, 5), Fraction(30), Fraction(21, 20)]
LAY_ODDS = [Fraction(1, 2), Fraction(2, 3), Fraction(5, 6), Fraction(1, 4), Fraction(9, 10)]


def commission(amount: int, odds: Fraction, vig: Fraction = VIG) -> tuple[int, int]:
    """The whole dollars of the commission, and a remainder that is 0 if there is no more."""
    wins, to = odds.as_integer_ratio()
    return divmod(amount * min(wins, to) * vig.numerator, to * vig.denominator)


def price(amount: int, odds: Fraction, vig: Fraction = VIG) -> int:
    dollars, remainder = commission(amount, odds, vig)
    return amount + dollars + (remainder > 0)


def payout(amount: int, odds: Fraction) -> int | Fraction:
    total = Fraction(amount * (odds.numerator + odds.denominator), odds.denominator)
    return total.numerator if total.denominator == 1 else total


def is_whole(amount: int, odds: Fraction, vig: Fraction = VIG) -> bool:
    return commission(amount, odds, vig)[1] == 0


def trips_floats(amount: int, odds: Fraction, vig: Fraction = VIG) -> bool:
    """Whether some order of multiplying floats charges a dollar too much."""
    factors = (amount, float(min(odds, 1)), float(vig))
    exact = price(amount, odds, vig) - amount
    return any(math.ceil(a * b * c) != exact for a, b, c in permutations(factors))


def bets(amounts: range, odds: list[Fraction]) -> list[tuple[int, Fraction]]:
    """Every amount at every odds, smallest first."""
    return [(amount, each) for amount in amounts for each in odds]
