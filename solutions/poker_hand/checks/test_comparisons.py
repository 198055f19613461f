"""The six operators, on every two neighbouring hand values, on ties and on hands far apart.

Operators are judged on easy hands, and the rules of poker through `<` alone, so that one slip
does not cost every check. Each half of the points ends with a check of everything together.
"""

import operator
from collections import defaultdict
from functools import cache
from itertools import pairwise, permutations
from random import Random

import hand_values as poker
import pytest
from hand_values import COMPARISON, HANDS, PLAIN, VALUES

from grader import Cases, Student, check

Names = tuple[str, ...]

OPERATORS = {
    "a < b": operator.lt,
    "a > b": operator.gt,
    "a <= b": operator.le,
    "a >= b": operator.ge,
    "a == b": operator.eq,
    "a != b": operator.ne,
}
EASY = (poker.HIGH_CARD, poker.PAIR, poker.TWO_PAIR, poker.TRIPS)
PLACES = {value: place for place, value in enumerate(VALUES)}
IS_PLAIN = {place for places in PLAIN for place in places}


def rule_of(a: int, b: int) -> str:
    """The rule that decides between the values at these two places in VALUES."""
    (category, ranks), (other_category, other_ranks) = VALUES[a], VALUES[b]
    if category != other_category:
        return "category edge"
    if poker.WHEEL in (ranks, other_ranks):
        return "low ace"
    if a not in IS_PLAIN or b not in IS_PLAIN:
        return "near straight"
    if category in (poker.STRAIGHT, poker.STRAIGHT_FLUSH):
        return "straight"
    if category == poker.FULL_HOUSE:
        return "full house"
    if category in (poker.HIGH_CARD, poker.FLUSH):
        return "top card" if ranks[0] != other_ranks[0] else "lower cards"
    if category == poker.TWO_PAIR:
        return "two pair" if ranks[:4] != other_ranks[:4] else "kickers"
    return "group" if ranks[0] != other_ranks[0] else "kickers"


def match_ups(rng: Random) -> dict[str, list[tuple[int, int]]]:
    """Pairs of places in VALUES, under the rule that each puts to the test."""
    pairs = defaultdict(list)
    for first, second in permutations(range(len(PLAIN)), 2):
        rule, count = ("easy", 8) if first in EASY and second in EASY else ("category", 2)
        pairs[rule] += [(rng.choice(PLAIN[first]), rng.choice(PLAIN[second])) for _ in range(count)]
    for flush in rng.sample(PLAIN[poker.FLUSH], 10) + PLAIN[poker.STRAIGHT_FLUSH]:
        mixed = poker.HIGH_CARD if VALUES[flush].category == poker.FLUSH else poker.STRAIGHT
        same_ranks = PLACES[poker.Value(mixed, VALUES[flush].ranks)]
        pairs["category"] += [(flush, same_ranks), (same_ranks, flush)]
    for a, b in pairwise(range(len(VALUES))):
        rows = pairs[rule_of(a, b)]
        rows.append((a, b) if a % 2 else (b, a))
        if VALUES[a].ranks[0] != VALUES[b].ranks[0] or VALUES[a].category != VALUES[b].category:
            rows.append(rows[-1][::-1])
    for category, places in enumerate(PLAIN):
        for _ in range(25 if len(places) > 1 else 0):
            a, b = rng.sample(places, 2)
            pairs[rule_of(a, b)].append((a, b))
        ties = [(place, place) for place in rng.choices(places, k=60 if category in EASY else 20)]
        pairs["tie" if category in EASY else "other tie"] += ties
    unusual = [place for place in range(len(VALUES)) if place not in IS_PLAIN]
    wheels = [place for place in unusual if VALUES[place].ranks == poker.WHEEL]
    pairs["other tie"] += [(place, place) for place in wheels * 4 + unusual[::20]]
    for wheel in wheels:
        for rival in [*PLAIN[VALUES[wheel].category], wheel - 1]:
            pairs["low ace"] += [(wheel, rival), (rival, wheel)]
    return pairs


def table(pairs: list[tuple[int, int]], *expressions: str) -> Cases:
    left, right = zip(*pairs, strict=True)
    return Cases(
        setup="a = PokerHand($a.split())\nb = PokerHand($b.split())",
        inputs={
            "a": [HANDS[a] for a in left],
            "b": [HANDS[b] if a != b else poker.deal(VALUES[b], _rng) for a, b in pairs],
        },
        expect={source: list(map(OPERATORS[source], left, right)) for source in expressions},
    )


_rng = Random(3)
MATCH_UPS = match_ups(_rng)
# Two rules decide most pairs. All of those are tried with <, and every fifth with each operator.
COMMON = {rule: table(MATCH_UPS[rule], "a < b") for rule in ("lower cards", "kickers")}
PAIRS: list[tuple[int, int]] = []
ROWS = {}
for _rule, _all in MATCH_UPS.items():
    _pairs = _all[::5] if _rule in COMMON else _all
    ROWS[_rule] = range(len(PAIRS), len(PAIRS) + len(_pairs))
    PAIRS += _pairs
COMPARED = table(PAIRS, *OPERATORS)
ACROSS = ("easy", "category", "category edge")
TIES = ("tie", "other tie")
WITHIN = tuple(rule for rule in ROWS if rule not in ACROSS + TIES)


@cache
def part(rules: Names, *expressions: str) -> Cases:
    return COMPARED.only(*expressions, rows=[row for rule in rules for row in ROWS[rule]])


def expect(student: Student, rules: Names, *expressions: str) -> None:
    cases, symptom = part(rules, *expressions), None
    if rules[0] in TIES:
        # Which ties go wrong depends on the solution's order of suits, so that is not told.
        symptom = f"{expressions} on a tie"
        student.expect_all(cases, same=lambda _, got: got is not None, symptom=f"None {symptom}")
    student.expect_all(cases, symptom=symptom)


def ties_and_wins(
    *expressions: str, ties: Names = ("tie",), wins: Names = ("top card",)
) -> pytest.MarkDecorator:
    """The cases of a check on ties. Without wins, calling everything a tie would pass."""
    cases = [(ties, (expression,)) for expression in expressions] + [(wins, expressions)]
    return pytest.mark.parametrize(("rules", "expressions"), cases)


# Different categories: 15 points here and 3 in the public checks.


@check(
    points=2,
    category=COMPARISON,
    hint=[
        "a < b is True if a has the lower category, and False if it has the higher one.",
        "The ranks do not matter here. If int(a) or int(b) is wrong, fix that first.",
    ],
)
def test_less(student: Student) -> None:
    """< is true when the left hand has the lower category."""
    expect(student, ("easy",), "a < b")


@check(
    points=2,
    category=COMPARISON,
    hint=[
        "a > b is True if a has the higher category, and False if it has the lower one.",
        "It should give the same answer as b < a. Are int(a) and int(b) right?",
    ],
)
def test_greater(student: Student) -> None:
    """> is true when the left hand has the higher category."""
    expect(student, ("easy",), "a > b")


@check(
    points=2,
    category=COMPARISON,
    hint=[
        "a <= b is True if a has the lower category, and False if it has the higher one.",
        "Are int(a) and int(b) right? With total_ordering, delete the __le__ stub.",
    ],
)
def test_less_or_equal(student: Student) -> None:
    """<= orders hands of different categories."""
    expect(student, ("easy",), "a <= b")


@check(
    points=2,
    category=COMPARISON,
    hint=[
        "a >= b is True if a has the higher category, and False if it has the lower one.",
        "Are int(a) and int(b) right? With total_ordering, delete the __ge__ stub.",
    ],
)
def test_greater_or_equal(student: Student) -> None:
    """>= orders hands of different categories."""
    expect(student, ("easy",), "a >= b")


@check(
    points=2,
    category=COMPARISON,
    needs="test_less_and_greater_examples",  # Python's own == would pass without any work.
    hint="Hands of different categories never tie, and != is always the opposite of ==.",
)
def test_unequal(student: Student) -> None:
    """== and != tell hands of different categories apart."""
    expect(student, ("easy",), "a == b", "a != b")


@check(
    points=3,
    category=COMPARISON,
    hint="Print int(a) and int(b). Are both right? Then the higher number should win.",
)
def test_all_categories(student: Student) -> None:
    """Each of the ten categories beats those below it."""
    expect(student, ("category",), "a < b")


@check(
    points=2,
    category=COMPARISON,
    hint=[
        "First see whether int(a) and int(b) are right. The higher number always wins.",
        "Every operator has to compare the categories before it looks at any rank.",
    ],
)
def test_category_edges(student: Student) -> None:
    """By every operator, a category's weakest hand beats the strongest of the one below."""
    expect(student, ACROSS[::-1], *OPERATORS)


# One category: 16 points here and 2 in the public checks.


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "The categories are equal, so the higher top card wins. Ranks run 23456789TJQKA.",
        "Compare ranks as numbers, not as characters. Are int(a) and int(b) right?",
    ],
)
def test_top_card(student: Student) -> None:
    """Between two high cards or two flushes, the higher top card wins."""
    expect(student, ("top card",), "a < b")


@check(
    points=2,
    category=COMPARISON,
    hint="Go down both hands from the highest card. The first difference decides, even the fifth.",
)
def test_lower_cards(student: Student) -> None:
    """When their top cards match, the next cards decide between high cards or flushes."""
    student.expect_all(COMMON["lower cards"])


@check(
    points=2,
    category=COMPARISON,
    hint=[
        "Both hands have the same category, so the higher rank of the matching cards wins.",
        "3-3-5-4-2 beats 2-2-A-K-Q. If int(a) or int(b) is wrong, fix that first.",
    ],
)
def test_higher_group(student: Student) -> None:
    """The higher pair, three of a kind or four of a kind wins."""
    expect(student, ("group",), "a < b")


@check(
    points=2,
    category=COMPARISON,
    hint="Compare the higher pairs, then the lower pairs. The fifth card comes last, however high.",
)
def test_two_pair(student: Student) -> None:
    """Two pair is decided by the higher pair, then by the lower."""
    expect(student, ("two pair",), "a < b")


@check(
    points=2,
    category=COMPARISON,
    hint="When the matching cards tie, compare every card that is left, from highest to lowest.",
)
def test_kickers(student: Student) -> None:
    """Kickers break ties."""
    student.expect_all(COMMON["kickers"])


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "In a full house, the higher three wins. If the threes are equal, the higher pair wins.",
        "3-3-3-2-2 beats 2-2-2-A-A, and 2-2-2-5-5 beats 2-2-2-4-4. Is int() 6 for both hands?",
    ],
)
def test_full_houses(student: Student) -> None:
    """A full house is decided by its three, then by its pair."""
    expect(student, ("full house",), "a < b")


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "Both hands are straights, or both are straight flushes. The higher top card wins.",
        "T-J-Q-K-A is the best straight. If int(a) or int(b) is wrong, fix that first.",
    ],
)
def test_straights(student: Student) -> None:
    """The higher straight or straight flush wins."""
    expect(student, ("straight",), "a < b")


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "A-2-3-4-5 is a straight, or in one suit a straight flush. Its top card is the five.",
        "It loses to every other hand of its category, and beats every hand of a lower category.",
    ],
)
def test_lowest_straight(student: Student) -> None:
    """A-2-3-4-5 is the lowest straight."""
    expect(student, ("low ace",), "a < b")


@check(
    points=1,
    category=COMPARISON,
    hint="== asks whether two hands tie. Ranks count; suits and the order of the cards do not.",
)
@ties_and_wins("a == b", "a != b")
def test_ties_are_equal(student: Student, rules: Names, expressions: Names) -> None:
    """Within a category, == and != tell ties from wins."""
    expect(student, rules, *expressions)


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "The ranks pick the winner. If they are all the same, < and > must both return False.",
        "Suits never break a tie. The opposite of < is >=, not >.",
    ],
)
@ties_and_wins("a < b", "a > b")
def test_ties_have_no_winner(student: Student, rules: Names, expressions: Names) -> None:
    """Within a category, < and > are true for a win and false for a tie."""
    expect(student, rules, *expressions)


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "If the hands tie, <= and >= are both True. If not, the ranks decide which one is True.",
        "Hands of one category tie when they have the same ranks, whatever their suits.",
    ],
)
@ties_and_wins("a <= b", "a >= b")
def test_ties_are_or_equal(student: Student, rules: Names, expressions: Names) -> None:
    """Within a category, <= and >= allow a tie and nothing more."""
    expect(student, rules, *expressions)


@check(
    points=1,
    category=COMPARISON,
    hint=[
        "Fix any failure above first: this check uses all the rules with all six operators.",
        "Work out one value for a hand's strength, and let all six operators compare that.",
    ],
)
@ties_and_wins(*OPERATORS, ties=TIES, wins=WITHIN)
def test_every_operator_everywhere(student: Student, rules: Names, expressions: Names) -> None:
    """All six operators are right on the closest hands of each category, and on ties."""
    expect(student, rules, *expressions)
