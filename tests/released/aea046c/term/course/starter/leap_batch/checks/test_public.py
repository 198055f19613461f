"""The checks that students can run. A check's docstring is its title in the report."""

from grader import check


@check(
    points=2,
    category="Leap years",
    hint=["When is one number divisible by another?", "`year % 4` is 0 every fourth year."],
)
def test_is_leap_examples(student):
    """is_leap agrees with the examples in its docstring."""
    student.doctest("is_leap")


@check(points=1, category="Counting days", hint="A leap year has one day more than 365.")
def test_days_in_examples(student):
    """days_in counts a leap year and a common year."""
    student.expect("days_in(2024)", 366)
    student.expect("days_in(2025)", 365)
