"""The questions that Hand5 and Hand7 are both asked."""

from collections.abc import Iterable, Sequence
from numbers import Real
from random import Random

from hands_oracle import CATEGORIES, names, worth
from hands_samples import Cards

from grader import Cases, Student


class Words(str):
    """An expected answer that is described, because more than one value is right."""

    def __repr__(self) -> str:
        return str(self)


class Category(int):
    def __repr__(self) -> str:
        return f"{int(self)} ({CATEGORIES[self]})"


SIGNS = {1: Words("a positive number"), 0: Words("0"), -1: Words("a negative number")}


def sign(value: object) -> str:
    if not isinstance(value, Real) or value != value:
        return "not a number"
    return SIGNS[0 if value == 0 else -1 if value < 0 else 1]


def kind(hand: Cards) -> str:
    return f"Hand{len(hand)}"


def categories(hands: Sequence[Cards]) -> Cases:
    return Cases(
        inputs={"cards": [names(hand) for hand in hands]},
        expect={
            f"{kind(hands[0])}(parse($cards)).category()": [Category(worth(h)[0]) for h in hands]
        },
    )


def contests(pairs: Iterable[tuple[Cards, Cards]]) -> Cases:
    """Compare each pair, one way round or the other."""
    rng = Random(2)
    rows = [pair if rng.random() < 0.5 else pair[::-1] for pair in pairs]
    worths = [(worth(a), worth(b)) for a, b in rows]
    make = kind(rows[0][0])
    return Cases(
        setup=f"a = {make}(parse($a))\nb = {make}(parse($b))",
        inputs={"a": [names(a) for a, _ in rows], "b": [names(b) for _, b in rows]},
        expect={"a.compareTo(b)": [SIGNS[(a > b) - (a < b)] for a, b in worths]},
    )


def expect_signs(student: Student, cases: Cases) -> None:
    student.expect_all(cases, same=lambda expected, value: expected == sign(value), symptom=sign)


def fields(hands: Sequence[Cards]) -> Cases:
    return Cases(
        inputs={"cards": [list(hand) for hand in hands]},
        expect={f"sorted({kind(hands[0])}($cards).cards)": [sorted(hand) for hand in hands]},
    )


def spellings(hands: Sequence[Cards]) -> Cases:
    return Cases(
        inputs={"cards": [list(hand) for hand in hands]},
        expect={f"str({kind(hands[0])}($cards))": [names(hand) for hand in hands]},
    )


def second_answers(hands: Sequence[Cards], *questions: str) -> Cases:
    """What hands say once they have been asked everything, and another hand has been made."""
    make = kind(hands[0])
    setup = [f"hand = {make}(parse($cards))", f"other = {make}(parse($other))"]
    asked = ["hand.category()", "hand.compareTo(other)", "other.compareTo(hand)", *questions]
    texts = [names(hand) for hand in hands]
    return Cases(
        setup="\n".join(setup + asked),
        inputs={"cards": texts, "other": texts[1:] + texts[:1]},
        expect={
            "str(hand)": texts,
            "sorted(hand.cards)": [sorted(hand) for hand in hands],
            "hand.category()": [Category(worth(hand)[0]) for hand in hands],
            "hand.compareTo(hand)": [0] * len(hands),
        },
    )
