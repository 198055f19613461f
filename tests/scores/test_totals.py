"""A term's total, and slip days, on random terms."""

from datetime import timedelta
from fractions import Fraction
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.scores.lateness import lateness
from grader.scores.result import rounded
from grader.scores.rules import Allowance, Arrival, Change, Rules
from grader.scores.totals import Part, total

PARTS = st.lists(st.tuples(st.integers(0, 70), st.integers(1, 60), st.integers(1, 9)), max_size=6)
DAYS = st.integers(0, 9)


@settings(derandomize=True, deadline=None)
@given(PARTS, st.integers(0, 7))
def test_no_other_drop_gives_a_higher_total(numbers, drop):
    parts = [Part(str(n), score, most, Fraction(w)) for n, (score, most, w) in enumerate(numbers)]
    means = [
        sum(p.weight * p.score / p.max_points for p in kept) / sum(p.weight for p in kept)
        for kept in combinations(parts, max(len(parts) - drop, 1))
    ]
    assert total(parts, drop).percent == (rounded(100 * max(means)) if parts else None)


@settings(derandomize=True, deadline=None)
@given(DAYS, DAYS, DAYS, DAYS)
def test_each_late_day_is_granted_or_spent_or_charged_once(late, extension, extra, slip_days):
    rules = Rules(due="2026-10-30 23:59", timezone="America/Los_Angeles")  # the clocks go back
    arrival, changes = (
        Arrival(rules.deadline + timedelta(late)),
        [Change("extension", "", 0, extension)],
    )
    found = lateness(rules, arrival, changes, Allowance(extra, slip_days))
    assert found.days + found.slip_days == max(late - extension - extra, 0)
    assert found.slip_days <= slip_days and (found.days == 0 or found.slip_days == slip_days)
