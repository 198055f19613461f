"""Exceptions, values and ordinary tests in files of our own checks."""

import pytest
import toy

SOLUTION = (
    toy.RIGHT
    + """
import datetime, decimal, itertools
class Box:
    def __repr__(self): return "Box()"
def same(value): return value
def fail(kind): raise kind("negative")
def least(items): return sorted(items)[0]
def counting(): yield from itertools.count()
def negative(): fail(ValueError)
def anything(): fail(Exception)
"""
)
CHECKS = """
import datetime, itertools, math, pathlib
from decimal import Decimal
import pytest
from grader import Cases, check
free = check(points=0, category="Area")

@free
def test_match(student):
    "."
    with pytest.raises(ValueError, match="^negative$"):
        student.negative()
    with pytest.raises(Exception):
        student.anything()
@free
def test_values(student):
    "."
    moment = datetime.datetime(2026, 1, 2, tzinfo=datetime.timezone.utc)
    for value in (Decimal("1.10"), moment, moment.date(), [math.inf], pathlib.Path("a")):
        assert student.same(value) == value
    assert math.isnan(student.same(math.nan))
@free
def test_any_input_name(student):
    "."
    student.expect_all(Cases(inputs={"answer": [1], "rows": [2]}, expect={"$answer + $rows": [3]}))
@free
def test_repr(student):
    "."
    box = student.Box()
    assert repr(box) == "Box()" and student.run(f"type({box!r}).__name__") == "Box"
@free
def test_unchanged(student):
    "."
    items = [2, 1]
    assert student.least(items) == 1 and items == [2, 1]
@free
def test_lazy(student):
    "."
    assert list(itertools.islice(student.counting(), 2)) == [0, 1]
"""
ORDINARY = """
import os, sys, unittest
sys.path.insert(0, os.path.join(os.path.dirname(__file__), ".."))
from grader import check
from shapes import area

@check(points=0, category="Area")
def test_imported():
    "."
    assert area(2, 3) == 6

class Old(unittest.TestCase):
    def test_beside(self):
        self.assertEqual(area(2, 4), 8)
"""


@pytest.fixture(scope="module")
def failed(grader_for):
    files = {"checks/test_more.py": CHECKS, "checks/test_old.py": ORDINARY, "shapes.py": SOLUTION}
    grade = grader_for(files, locate=False)

    def failed(old, new):
        result = grade(SOLUTION.replace(old, new))
        assert len(result.checks) == 10, result.attention
        return [check.id for check in result.checks if check.status != "passed"]

    return failed


@pytest.mark.parametrize(
    ("old", "new", "checks"),
    [
        ("", "", []),
        ('"negative"', '"bad"', ["test_match"]),
        ("return sorted(items)[0]", "items.sort(); return items[0]", ["test_unchanged"]),
        ("width * height", "width + height", ["test_area", "test_imported", "test_beside"]),
    ],
)
def test_verdicts(failed, old, new, checks):
    assert failed(old, new) == checks


def test_numpy_values(grader_for):
    checks = """
        import numpy as np
        from grader import check
        @check(points=0, category="Area")
        def test_numpy(student):
            "."
            assert student.same(np.int64(2)) == 2 and student.same(np.True_) is np.True_
            student.expect("same(__import__('numpy').eye(2))", np.eye(2))
            assert student.same(np.eye(2)).trace() == 2
    """
    manifest = 'packages = ["numpy"]\n' + toy.MANIFEST
    grade = grader_for({"checks/test_more.py": checks, "exercise.toml": manifest}, locate=False)
    assert grade(SOLUTION).causes == ()
