"""Points as people type them, and as spreadsheets save them."""

import pytest

from grader.scores.result import read_points


@pytest.mark.parametrize(
    ("text", "points"),
    [("2,5", 2.5), ("2.5E+00", 2.5), ("2,500E+00", 2.5), ("1.00E+01", 10), ("-2.5e-1", -0.25)]
    + [("0.00E+00", 0), ("1.234", None), ("1.234E+00", None), ("1E+06", None), ("1e999", None)],
)
def test_points_are_read(text, points):
    assert read_points(text) == points
