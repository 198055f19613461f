"""The 10,000 hands."""

from functools import cache
from typing import Any

from grader import Cases, Student, check


@cache
def labelled(dataset: Any) -> Cases:
    return Cases(
        inputs={"hand": dataset.hands},
        expect={"int(PokerHand($hand.split()))": dataset.categories},
    )


@check(points=1, hint="The category cannot depend on the cards' order.")
def test_dataset(student: Student, dataset: Any) -> None:
    """int(hand) is right for every hand in the dataset."""
    student.expect_all(labelled(dataset))
