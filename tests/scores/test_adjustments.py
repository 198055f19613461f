from datetime import datetime, timedelta, timezone
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from grader.scores.adjustments import apply_policy
from grader.scores.lateness import NO_TIME, days_late
from grader.scores.result import Person, Result, StyleFinding, exact, rounded
from grader.scores.rules import Arrival, Change, LatePolicy, Rules, StylePolicy

RULES = Rules(due="2026-10-02 23:59:59", timezone="America/Los_Angeles")


def earned(points, status="graded"):
    fields = {"exercise": "e", "title": "E", "student": Person("s"), "max_points": 60}
    return Result(**fields, status=status, points=points, score=points)


def findings(count):
    return [StyleFinding("a.py", line, "F401", "Unused.") for line in range(count)]


def at(text, **more):
    return Arrival(datetime.fromisoformat(text), **more)


@pytest.mark.parametrize(
    ("submitted", "score"),
    [
        ("2026-10-03T06:59:59.500+00:00", 60),
        ("2026-10-03T07:00:00+00:00", 54),
        ("2026-10-03T23:59:59.999-07:00", 54),
        ("2026-10-04T00:00:00-07:00", 48),
        ("2026-12-01T00:00:00-08:00", 0),
    ],
)
def test_the_whole_last_second_is_on_time_and_each_started_day_costs(submitted, score):
    result = apply_policy(earned(60), rules=RULES, arrival=at(submitted))
    assert (result.score, result.late) == (score, score < 60)


@pytest.mark.parametrize(
    ("due", "submitted", "days"),
    [
        ("2026-10-31", "2026-11-01T23:30:00-08:00", 1),  # a day of 25 hours
        ("2026-10-31", "2026-11-02T00:00:00-08:00", 2),
        ("2026-03-07", "2026-03-08T23:59:59-07:00", 1),  # a day of 23 hours
        ("2026-03-07", "2026-03-09T00:00:00-07:00", 2),
        ("2026-11-01T01:30:00-07:00", "2026-11-01T01:10:00-08:00", 1),  # the repeated hour
        ("2026-10-02 17:00", "2026-10-03T16:00:00-07:00", 1),
    ],
)
def test_days_follow_the_clock_through_daylight_saving(due, submitted, days):
    assert days_late(at(submitted).time, replace(RULES, due=due).deadline) == days


def test_percentages_add_and_show_their_arithmetic():
    arrival = at("2026-10-04T09:00:00-07:00", via_git=True)
    result = apply_policy(earned(54), findings(4), RULES, arrival, [Change("points", "Talk", 2)])
    assert [(a.kind, a.points) for a in result.adjustments] == [
        ("style", -5.4),
        ("git", 2.7),
        ("late", -10.8),
        ("manual", 2),
    ]
    assert result.score == 42.5
    assert result.adjustments[2].reason == (
        "Submitted Sun 2026-10-04 09:00:00 PDT, due Fri 2026-10-02 23:59:59 PDT "
        "(America/Los_Angeles). That is 2 started days late. Each day costs 10%. "
        "-20% of 54 = -10.8"
    )


@pytest.mark.parametrize(("count", "score"), [(0, 60), (3, 60), (4, 54), (9, 51), (99, 48)])
def test_style_is_free_then_runs_from_ten_to_twenty_percent(count, score):
    result = apply_policy(earned(60), findings(count))
    assert (result.score, len(result.style)) == (score, count)


def test_figures_can_be_changed():
    rules = replace(RULES, late=LatePolicy(2.5, 5, 15), style=StylePolicy(ignore=("F4",)))
    times = ["2026-10-03T00:14:59-07:00", "2026-10-03T00:15:00-07:00", "2026-10-20T00:00:00-07:00"]
    scores = [apply_policy(earned(60), findings(9), rules, at(time)).score for time in times]
    assert scores == [60, 58.5, 57]


def test_git_credit_may_exceed_the_maximum():
    assert apply_policy(earned(60), arrival=Arrival(via_git=True)).score == 63


def test_canvas_marker_counts_one_day_until_an_extension_lifts_it():
    marked = Arrival(marked_late=True)
    result = apply_policy(earned(60), arrival=marked)
    assert result.score == 54 and "counts as 1 day" in result.adjustments[0].reason
    lifted = apply_policy(earned(60), arrival=marked, changes=[Change("extension", "Ill", days=1)])
    assert (lifted.score, lifted.late) == (60, False)
    assert apply_policy(earned(60), (), RULES, Arrival(marked_late=False)).notes == ()


def test_an_extension_moves_the_deadline_and_never_shortens_it():
    arrival, day = at("2026-10-04T09:00:00-07:00"), Change("extension", "Ill", days=1)
    assert apply_policy(earned(60), (), RULES, arrival, [day]).score == 54
    early = Change("extension", "Ill", time=at("2026-10-03T12:00:00-07:00").time)
    assert (
        apply_policy(earned(60), (), replace(RULES, due="2026-10-09"), arrival, [early]).score == 60
    )


def test_an_unknown_time_costs_nothing_and_is_said():
    result = apply_policy(earned(60), (), RULES, Arrival(doubt="No worksheet."))
    assert (result.score, result.notes, result.attention) == (60, (NO_TIME,), "No worksheet.")


def test_manual_points_grade_missing_work_but_not_a_grader_error():
    change = [Change("points", "On paper", 40)]
    by_hand = apply_policy(earned(0, "missing"), changes=change)
    assert (by_hand.status, by_hand.score) == ("graded", 40)
    assert apply_policy(earned(0, "grader_error"), changes=change) == earned(0, "grader_error")


def test_added_points_are_not_eaten_by_deductions():
    arrival, change = at("2026-12-01T00:00:00-08:00"), [Change("points", "Talk", 5)]
    assert apply_policy(earned(60), findings(20), RULES, arrival, change).score == 5


def hundredths(low, high):
    return st.integers(low * 100, high * 100).map(lambda n: rounded(Fraction(n, 100)))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    hundredths(0, 60),
    st.integers(0, 30),
    st.booleans(),
    st.integers(-(10**5), 10**6),
    st.lists(hundredths(-70, 70), max_size=3),
)
def test_the_figures_shown_add_up_and_later_is_never_better(points, style, git, seconds, manual):
    def score(seconds):
        time = RULES.deadline.astimezone(timezone.utc) + timedelta(seconds=seconds)
        changes = [Change("points", "Why", amount) for amount in manual]
        return apply_policy(
            earned(points), findings(style), RULES, Arrival(time, None, git), changes
        )

    result = score(seconds)
    assert exact(result.score) == exact(points) + sum(exact(a.points) for a in result.adjustments)
    assert result.score >= 0 and (exact(result.score) * 100).denominator == 1
    assert result.late == (seconds > 0)
    assert score(seconds + 40_000).score <= result.score
