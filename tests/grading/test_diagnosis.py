from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.grading.scoring import score
from grader.judge.explain.diagnosis import diagnose
from grader.judge.session.messages import Check, JobResult, Verdict
from grader.scores.result import Category, Person, Result, exact, rounded

KNOWN = {
    "wheel": {"straights": (4, 400), "all": (9, 900)},
    "kicker": {"pairs": (20, 77), "all": (30, 31)},
    "slight": {"text": (1, 5)},
    "narrow": {"repr": (50, 6)},
    "loops": {"pairs": None},
}
CATEGORIES = {"straights": "A", "pairs": "A", "all": "A", "text": "B", "repr": "B"}


@pytest.mark.parametrize(
    ("student", "found"),
    [
        (KNOWN["wheel"], ["wheel"]),
        (KNOWN["wheel"] | {"repr": (2, 2)}, ["wheel"]),
        ({"straights": (4, 400), "pairs": (20, 77), "all": (39, 931)}, ["wheel", "kicker"]),
        ({"straights": (4, 400), "all": (500, 1)}, []),
        ({"straights": (4, 400)}, []),
        ({"straights": (4, 401), "all": (9, 900)}, []),
        ({"pairs": None}, []),
        (KNOWN["slight"], ["slight"]),
        (KNOWN["narrow"], ["narrow"]),
        (KNOWN["narrow"] | {"text": (7, 7)}, []),
        (KNOWN["slight"] | {"repr": (2, 2)}, []),
    ],
)
def test_only_an_exact_match_is_claimed(student, found):
    assert diagnose(student, KNOWN, CATEGORIES) == found


def test_mistakes_that_look_alike_are_not_guessed_between():
    assert diagnose(KNOWN["wheel"], KNOWN | {"twin": KNOWN["wheel"]}, CATEGORIES) == []


def test_a_mistake_is_named_in_code_written_another_way(cli, toy_course, tmp_path):
    source = "area = lambda a, b: a * b\nperimeter = lambda *sides: sum(sides)\n"
    (tmp_path / "shapes.py").write_text(source, encoding="utf-8")
    report = cli("grade", "shapes", tmp_path, "--course", toy_course).stdout
    assert report.index("counts only two sides") < report.index(">>> perimeter(1, 7)")


STATUSES = ["passed", "failed", "error", "timeout", "not_implemented", "not_run", None]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.fractions(0, 9, max_denominator=13), st.sampled_from(STATUSES))))
def test_only_explicit_passes_earn_and_the_maximum_is_the_suites(rows):
    checks = [Check(f"test_{n}", "Title", "A", points) for n, (points, _) in enumerate(rows)]
    verdicts = {f"test_{n}": Verdict(status) for n, (_, status) in enumerate(rows) if status}
    figures = {"points": 0, "max_points": 0, "score": 0, "categories": (Category("A", 0, 0),)}
    blank = Result(exercise="e", title="E", student=Person("x"), status="missing", **figures)
    result = score(blank, checks, JobResult(verdicts), {}, "full")
    earned = sum(points for points, status in rows if status == "passed")
    assert abs(exact(result.points) - earned) <= Fraction(1, 200)
    assert result.max_points == rounded(sum(points for points, _ in rows))
    assert Result.from_json(result.to_json()) == result
