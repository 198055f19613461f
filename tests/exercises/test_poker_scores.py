"""What poker_hand's checks award: the example class, and solutions that must earn nothing."""

import json

import pytest
from poker_parts import ROOT

from grader.course.course import Course
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.scores.result import Person

POKER = Course.open(ROOT).exercise("poker_hand")
REFERENCE = POKER.reference()["poker_hand.py"].decode("utf-8")
METHODS = ["__contains__", "__int__", "describe", "__str__", "__repr__"]
OPERATORS = ["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"]
OTHER_CONSTANTS = ["False", "0", "None", "'high card'"]
EMPTY = "class PokerHand:\n    def __init__(self, cards): pass\n"


def grade_with(grader, source):
    return grader.grade(prepare(POKER, {"poker_hand.py": source.encode("utf-8")}), Person("x"))


@pytest.fixture(scope="module")
def grade():
    with Grader(POKER, Options(sandbox="preferred", locate=False), jobs=1) as grader:
        yield lambda source: grade_with(grader, source)


def points(result):
    assert result.status == "graded"
    return [category.points for category in result.categories]


def lost(result):
    return {check.id for check in result.checks if check.status != "passed"}


def test_the_reference_and_the_starter(grade):
    result = grade(REFERENCE)
    assert [(category.name, category.points) for category in result.categories] == [
        ("Hand comparison methods", 36),
        ("Other methods", 24),
    ]
    assert points(grade(POKER.stubs["poker_hand.py"])) == [0, 0]


@pytest.mark.parametrize(
    "answer",
    ["True", *(pytest.param(answer, marks=pytest.mark.slow) for answer in OTHER_CONSTANTS)],
)
def test_a_constant_answer_passes_no_check(grade, answer):
    methods = [f"    def {name}(self, *other): return {answer}\n" for name in METHODS + OPERATORS]
    assert points(grade(EMPTY + "".join(methods))) == [0, 0]


def test_a_class_that_does_nothing_passes_no_check(grade):
    assert points(grade(EMPTY)) == [0, 0]


@pytest.mark.parametrize("within", ["0", "random.random()"])
def test_half_of_the_comparison_points_need_only_categories(grade, within):
    patch = "".join(
        f"PokerHand.{name} = lambda a, b: (int(a), {within}).{name}((int(b), {within}))\n"
        for name in OPERATORS
    )
    result = grade(f"{REFERENCE}\nimport random\n{patch}")
    assert points(result) == [18, 24]


@pytest.mark.parametrize("body", ["'wrong'", "1 / 0"])
def test_a_wrong_describe_costs_only_names_and_str(grade, body):
    assert lost(grade(f"{REFERENCE}\nPokerHand.describe = lambda self: {body}\n")) == {
        "test_describe_examples",
        "test_names",
        "test_names_of_odd_straights",
        "test_str_examples",
        "test_str",
    }


def test_an_instructors_file_is_what_gets_classified(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("1,1,2,2,3,3,4,4,1,5,4\n2,6,1,12,4,6,3,10,1,4,1\n", encoding="utf-8")
    without_wheel = REFERENCE.replace("(ACE, 5, 4, 3, 2)", "()")
    with Grader(POKER, Options(sandbox="preferred", locate=False, dataset=path), jobs=1) as grader:
        assert points(grade_with(grader, REFERENCE)) == [36, 24]
        checks = {check.id: check for check in grade_with(grader, without_wheel).checks}
    assert "A♥ 2♠ 3♦ 4♣ 5♥" in checks["test_dataset"].message


@pytest.mark.slow
def test_the_example_class(cli, tmp_path):
    done = cli("batch", "poker_hand", ROOT / "examples" / "class", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    paths = (tmp_path / "out" / "students").glob("*/result.json")
    results = {path.parent.name: json.loads(path.read_bytes()) for path in paths}
    assert {name: result["points"] for name, result in results.items()} == {
        "ada_allright": 60,
        "nils_notepad": 60,
        "zoe_zipfile": 60,
        "ivy_input": 60,
        "lou_looper": 58,
        "wanda_wheelless": 53,
        "carl_category": 42,
        "hal_halfway": 16,
        "sid_syntax": 0,
    }
    assert results["ada_allright"]["score"] == 60
    assert results["carl_category"]["score"] < 42
    assert [found["id"] for found in results["wanda_wheelless"]["diagnoses"]] == ["no-low-ace"]
