"""Another correct solution. `grader verify` proves that the checks give it full marks too."""

import calendar


def is_leap(year):
    return calendar.isleap(year)


def days_in(year):
    return 365 + is_leap(year)
