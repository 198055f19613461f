"""Leap years in the Gregorian calendar."""


def is_leap(year):
    """Whether a year has a 29 February.

    >>> is_leap(2024)
    True
    >>> is_leap(2025)
    False
    """
    raise NotImplementedError


def days_in(year):
    """The number of days in a year.

    >>> days_in(2024)
    366
    """
    raise NotImplementedError
