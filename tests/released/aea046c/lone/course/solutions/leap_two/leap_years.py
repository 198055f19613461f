"""Leap years in the Gregorian calendar."""


def is_leap(year):
    """Whether a year has a 29 February.

    >>> is_leap(2024)
    True
    >>> is_leap(2025)
    False
    """
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def days_in(year):
    """The number of days in a year.

    >>> days_in(2024)
    366
    """
    return 366 if is_leap(year) else 365
