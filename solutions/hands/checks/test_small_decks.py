"""census, on decks small enough to try every five cards of every hand."""

from collections.abc import Sequence
from random import Random

from hands_oracle import census, names, worth
from hands_samples import Cards, grown, plain_deck, sevens, sevens_with

from grader import Cases, Student, check

rng = Random(52)
PLAIN = sevens_with()
AWKWARD = [hand for hand, found in sevens().items() if found]


def censuses(decks: Sequence[Cards]) -> Cases:
    return Cases(
        inputs={"deck": [names(deck) for deck in decks]},
        expect={"census(parse($deck))": [census(deck) for deck in decks]},
    )


def plain_decks(*categories: int) -> list[Cards]:
    hands = [hand for n in categories for hand in [h for h in PLAIN if worth(h)[0] == n][:4]]
    return sorted((plain_deck(hand, rng.choice([8, 9]), rng) for hand in hands), key=len)


def as_list(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def expect_counts(student: Student, cases: Cases) -> None:
    student.expect_all(cases, same=lambda counts, value: counts == as_list(value), symptom=as_list)


SINGLES = censuses(PLAIN[::5])
GROUPS = censuses(plain_decks(1, 2, 3, 6, 7))
RUNS = censuses(plain_decks(4, 5, 8))
ANY = censuses([grown(hand, rng.choice([8, 9]), rng) for hand in AWKWARD[::-20]])
RANGES = [range(9), range(42, 52), range(7, 52, 5), range(2, 52, 4)[:10], range(3, 52, 4)[-7:]]
RANGES += [range(21, 31)]
BY_RANGE = Cases(
    inputs={
        "start": [deck.start for deck in RANGES],
        "stop": [deck.stop for deck in RANGES],
        "step": [deck.step for deck in RANGES],
    },
    expect={"census(range($start, $stop, $step))": [census(deck) for deck in RANGES]},
)


@check(
    points=2,
    category="Census",
    seconds=10,
    hint="Return all ten counts, zeros included, with category 0 first.",
)
def test_census_one_hand(student: Student) -> None:
    """A deck of seven cards makes one hand, counted in its own category."""
    expect_counts(student, SINGLES)


@check(
    points=3,
    category="Census",
    seconds=10,
    hint=[
        "Eight cards make 8 hands of seven, and nine cards make 36. Do your counts add up to that?",
        "Use itertools.combinations(deck, 7), and start from fresh zeros in every call.",
    ],
)
def test_census_groups(student: Student) -> None:
    """census counts each seven-card hand once, in decks with repeated ranks."""
    expect_counts(student, GROUPS)


@check(
    points=3,
    category="Census",
    seconds=10,
    hint="Each hand adds one to a single count: that of its best five cards.",
)
def test_census_runs_and_suits(student: Student) -> None:
    """census counts each seven-card hand once, in decks with straights and flushes."""
    expect_counts(student, RUNS)


@check(
    points=1,
    category="Census",
    seconds=10,
    needs=("test_hand7_mixed", "test_census_groups"),
    hint="Let Hand7 find each category, so that the rules stay in one place.",
)
def test_census_awkward(student: Student) -> None:
    """census is right for decks with aces, spare pairs, long runs and long flushes."""
    expect_counts(student, ANY)


@check(
    points=1,
    category="Census",
    seconds=10,
    needs=("test_hand7_mixed", "test_census_groups"),
    hint="A range cannot be sorted in place or joined to a list. Start with deck = list(deck).",
)
def test_census_range(student: Student) -> None:
    """census takes a range of cards as its deck."""
    expect_counts(student, BY_RANGE)
