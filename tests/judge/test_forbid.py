"""`forbid` costs the checks that reach a ruled-out name, however it is spelt."""

import pytest
import toy

FORBID = 'forbid = ["sorted", "sort", "heapq", "set", "Counter", "math.prod"]\n'


@pytest.fixture(scope="module")
def points(grader_for):
    grade = grader_for({"exercise.toml": FORBID + toy.MANIFEST}, locate=False)

    def points(line, head=""):
        return grade(
            head + toy.RIGHT.replace("    return width *", f"    {line}\n    return width *")
        )

    points.grade = grade
    return points


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "sorted([1])"),
        ("order = sorted\n", "list(map(order, [[1]]))"),
        ("from builtins import sorted as s\n", "s([])"),
        ("", "eval('sor' + 'ted([])')"),
        ("", "[].sort()"),
        ("", "getattr(list, 'so' + 'rt')([])"),
        ("import operator\n", "operator.methodcaller('sort')([])"),
        ("import heapq as h\n", "h.nlargest(1, [1])"),
        ("from collections import Counter as C\n", "C()"),
        ("from math import *\n", "prod([])"),
        ("", "set()"),
        ("", "try: sorted([])\n    except: pass"),
    ],
)
def test_a_use_costs_only_the_checks_that_reach_it(points, head, line):
    result = points(line, head)
    assert result.points == 4 and "which the exercise rules out" in result.checks[0].message


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "sorted = 1  # sorted([])"),
        ("def sorted(x): return x\n", "sorted([])"),
        ("class Pile:\n    def sort(self): pass\n", "Pile().sort()"),
        ("import heapq, statistics\n", "statistics.median([2, 1])"),
        ("", "assert isinstance({1}, set)"),
    ],
)
def test_the_students_own_names_and_libraries_are_free(points, head, line):
    assert points(line, head).points == 10


@pytest.mark.parametrize("line", ["sorted([])", "try: sorted([])\n    except: pass"])
def test_in_a_table(points, line):
    result = points.grade(toy.RIGHT.replace("    return 2 *", f"    {line}\n    return 2 *"))
    assert result.points == 6 and "rules out" in result.checks[1].message


def test_check_warns_first(cli, tmp_path):
    course = toy.write_course(tmp_path / "course", {"exercise.toml": FORBID + toy.MANIFEST})
    cli("build", "--starter-only", "--course", course)
    cli("start", "shapes", tmp_path / "work", "--course", course)
    source = toy.RIGHT.replace("2 * (width + height)", "2 * sum(sorted([width, height]))")
    (tmp_path / "work/shapes.py").write_text(source, encoding="utf-8")
    assert "line 15, uses `sorted`" in " ".join(cli("check", tmp_path / "work").stdout.split())
