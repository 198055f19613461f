"""The checks that only grading runs. They may demand only what the handout states."""

import calendar

from grader import Cases, check

YEARS = range(1, 3001)
# `$year` stands for each input in turn. The report shows the first one that goes wrong.
ALL_YEARS = Cases(
    inputs={"year": YEARS},
    expect={
        "is_leap($year)": [calendar.isleap(year) for year in YEARS],
        "days_in($year)": [365 + calendar.isleap(year) for year in YEARS],
    },
)


@check(points=4, category="Leap years", hint="Read the handout's rule for 1900 and 2000 again.")
def test_is_leap(student):
    """is_leap follows the rule for any year."""
    student.expect_all(ALL_YEARS.only("is_leap($year)"))


@check(points=3, category="Counting days", hint="Let `is_leap` decide.")
def test_days_in(student):
    """days_in is right for any year."""
    student.expect_all(ALL_YEARS.only("days_in($year)"))
