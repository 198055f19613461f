"""Leap years, by cy."""

import numpy


def is_leap(year):
    return bool(numpy.mod(year, 4) == 0)


def days_in(year):
    return 366 if is_leap(year) else 365
