"""A student's total for a term: a weighted mean of their scores, after dropping the lowest."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from grader.scores.result import Points, exact, rounded


class Part(NamedTuple):
    exercise: str
    score: Points
    max_points: Points
    weight: Fraction

    @property
    def earned(self) -> Fraction:
        return self.weight * exact(self.score) / exact(self.max_points)


class Total(NamedTuple):
    percent: Points | None  # None if nothing counts
    dropped: tuple[str, ...]
    arithmetic: str


def total(parts: Sequence[Part], drop: int) -> Total:
    """Drop the `drop` parts that pull the mean down most. One part is always kept."""
    parts = [part for part in parts if part.weight and part.max_points]
    if not parts:
        return Total(None, (), "")
    kept = _best(parts, max(len(parts) - drop, 1))
    percent = rounded(100 * _mean(kept))
    terms = " + ".join(_term(part) for part in kept)
    weights = rounded(sum((part.weight for part in kept), Fraction(0)))
    dropped = tuple(part.exercise for part in parts if part not in kept)
    return Total(percent, dropped, f"({terms}) / {weights} = {percent}%")


def _term(part: Part) -> str:
    if part.weight == exact(part.max_points):
        return str(part.score)
    return f"{rounded(part.weight)} x {part.score}/{part.max_points}"


def _mean(parts: Sequence[Part]) -> Fraction:
    return sum((p.earned for p in parts), Fraction(0)) / sum(part.weight for part in parts)


def _best(parts: Sequence[Part], count: int) -> list[Part]:
    """With unequal weights the lowest percentage is not always the best one to drop.

    So keep those that stand highest above the mean, until the mean stops rising.
    """
    if count == len(parts):
        return list(parts)
    mean = Fraction(-1)
    while True:
        ranked = sorted(parts, key=lambda part: mean * part.weight - part.earned)
        kept = [part for part in parts if part in ranked[:count]]
        if _mean(kept) <= mean:
            return kept
        mean = _mean(kept)
