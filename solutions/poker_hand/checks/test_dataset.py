"""int() on dealt hands: the default sample, the full million or an instructor's own file."""

from functools import cache
from typing import Any

from hand_values import OTHER

from grader import Cases, Student, check


@cache
def labelled(dataset: Any) -> Cases:
    return Cases(
        inputs={"hand": dataset.hands},
        expect={"int(PokerHand($hand.split()))": dataset.categories},
    )


@check(
    points=1,
    category=OTHER,
    hint="Fix any failure above first. A hand's category cannot depend on its cards' order.",
)
def test_dataset(student: Student, dataset: Any) -> None:
    """int(hand) is right for every hand in the dataset."""
    student.expect_all(labelled(dataset))
