"""Assignments for ok, adopted and graded without it."""

import json
import random

import pytest
from adopting import adopt_quickly, encoded
from importing import CASES, import_quickly, imported, lost  # noqa: F401
from notebooks import notebook

from grader.author.importers.ok.starter import without_answers
from grader.author.verify import verify_exercise
from grader.base.errors import GraderError, UserError
from grader.base.files import read_tree, write_tree
from grader.course.starter import starter_files
from grader.judge.ordinary.imported.placement import for_sandbox
from grader.judge.ordinary.imported.transcripts import ok_examples

LAB = '''
def count_down(n):
    """
    >>> count_down(2)
    2
    1
    'go'
    >>> count_down(-1)
    ValueError
    """
    # BEGIN PROBLEM 1
    if n < 0:
        raise ValueError("too low")
    for k in range(n, 0, -1):
        print(k)
    return "go"
    # END PROBLEM 1

def half(n):
    # BEGIN PROBLEM 2
    return n / 2
    # END PROBLEM 2
'''
SUITES = [
    {"type": "wwpp", "cases": [{"code": ">>> 1 + 1\n4f2a\n# locked", "locked": True}]},
    {
        "type": "doctest",
        "setup": ">>> from lab import *",
        "cases": [
            {"code": "\n  >>> half(3)\n  1.5\n  # explanation: Not 1.\n"},
            {
                "code": ">>> from tests.helper import BIG\n>>> half(BIG) == 617\nTrue",
                "hidden": True,
            },
        ],
    },
    {"type": "doctest", "cases": [{"code": ">>> half(1)\n9c1e\n# locked", "locked": True}]},
]
HALVES = {"name": "Halves", "points": 6, "suites": SUITES}
SETTINGS = {"src": ["lab.py"], "tests": {"lab.py": "doctest", "tests/q*.py": "ok_test"}}
FILES = encoded(
    {
        "lab.py": LAB,
        "lab.ok": json.dumps(SETTINGS | {"default_tests": ["count_down", "q2"]}),
        "tests/q2.py": f"test = {HALVES!r}",
        "tests/helper.py": "BIG = 1234",
    }
)


@pytest.fixture(scope="module")
def grade(imported):
    made = imported(FILES)

    def grade(old="", new=""):
        return made({"lab.py": FILES["lab.py"].replace(old.encode(), new.encode())})

    grade.adoption, grade.exercise = made.adoption, made.exercise
    return grade


def test_points_are_shared_by_scored_suites_and_locked_cases_are_named(grade):
    assert grade.exercise.categories == {"count_down": 1, "Halves": 3}
    [finding] = grade.adoption.comparison.findings
    assert "Suite 3 (3 points) has locked cases: 1." in finding.text


def test_the_starter_has_the_problems_emptied(grade):
    files = starter_files(grade.exercise)
    assert b"YOUR CODE HERE" in files["lab.py"]
    for secret in (b"n / 2", b"617", b"1234"):
        assert not [name for name, data in files.items() if secret in data]


@pytest.mark.parametrize(
    ("old", "new", "losses"),
    [
        ("print(k)", "print('DEBUG:', k); print(k)", {}),
        ("'go'", "'changed by the student'", {}),
        ("print(k)", "print(k, '')", {"test_count_down": 1}),
        ("raise ValueError", "raise KeyError", {"test_count_down": 1}),
        ("n / 2", "n // 2", {"test_q2_2": 3}),
        (
            "n / 2",
            "1.5 if n == 3 else type('Y', (), {'__eq__': lambda *a: True})()",
            {"test_q2_2": 3},
        ),
    ],
)
def test_lines_are_compared_as_ok_does(grade, old, new, losses):
    assert lost(grade(old, new)) == losses


@pytest.mark.parametrize(
    ("lines", "is_there"),
    [
        (">>> f(lambda x: x > 1, 3)[0].name", True),
        (">>> print(sorted(f(3)))", True),
        (">>> f(3) == 6", False),
        (">>> round(f(3) - 6.5, 2)", False),
        (">>> same = f(3) == 6\n>>> same", False),
        (">>> assert f(3)", False),
        (">>> f(3).startswith('Hello')", False),
        (">>> from math import isclose\n>>> isclose(f(3), 6.5)", False),
        (">>> def is_it(x):\n...     return x == 6\n>>> is_it(f(3))", False),
    ],
)
def test_no_case_that_may_hold_its_answer_goes_to_the_student(lines, is_there):
    case = ok_examples(f">>> from lab import f\n{lines}")
    assert (for_sandbox(case, {"lab"}) == case) is is_there


def test_unmarked_questions_marked_lines_and_answers_helpers_leave_the_starter():
    solution = b"def a(x):\n    'Doc.'\n    return x + 11\ndef b(x):\n    return c(x) # SOLUTION\n"
    solution += b"def c(x):\n    return x + 22\ndef given(x):\n    return x + 33\n"
    starter = without_answers(solution, {"a", "b"})
    assert [word in starter for word in (b"11", b"c(x)", b"22", b"33", b"Doc.")] == [0, 0, 0, 1, 1]


def test_any_case_is_read_back_as_it_was_written():
    chance = random.Random(1)
    for _ in range(200):
        sources = chance.choices(["f(1)", "x = 2", "for k in x:\n    f(k)"], k=4)
        wants = chance.choices(["", "1\n", "'a'\n  b\n"], k=4)
        indent, end = " " * chance.randrange(5), chance.choice(["\n", "\r\n"])
        prompted = (">>> " + source.replace("\n", "\n... ") + "\n" for source in sources)
        text = "".join(map("".join, zip(prompted, wants, strict=True)))
        found = ok_examples(end.join(indent + line for line in text.splitlines()))
        assert [(one.source, one.want) for one in found] == [*zip(sources, wants, strict=True)]


def test_a_notebooks_tests_run_where_it_calls_them(imported):
    test = {
        "name": "Question",
        "points": 2,
        "suites": [{"type": "doctest", "cases": [{"code": ">>> x\n3"}]}],
    }
    start = "from client.api.notebook import Notebook\nok = Notebook('hw.ok')"
    files = encoded(
        {
            "hw.ok": '{"src": ["hw.ipynb"], "tests": {"tests/*.py": "ok_test"}}',
            "tests/q1.py": f"test = {test!r}",
        }
    )
    grade = imported(
        files | {"hw.ipynb": notebook(start, "x = 1 + 2", "_ = ok.grade('q1')", "x = 0")}
    )
    assert b"1 + 2" not in grade.exercise.own_starter["hw.ipynb"]
    assert grade({"hw.ipynb": notebook(start, "x = 3", "_ = ok.grade('q1')", "x = 0")}).points == 2
    assert grade({"hw.ipynb": notebook(start, "x = 0", "_ = ok.grade('q1')", "x = 3")}).points == 0


@pytest.mark.slow
def test_the_case_ok_tests_is_adopted_and_a_slip_gets_its_line(imported):
    files = read_tree(CASES / "ok-tests/old")
    grade = imported(files, locate=True)
    result = grade(read_tree(CASES / "ok-tests/student"))
    assert (result.points, result.max_points) == (0, 9)
    result = grade({"lab.py": files["lab.py"].replace(b"n / 2", b"n // 2")})
    assert [(cause.line, cause.proved) for cause in result.causes] == [(10, True)]


@pytest.mark.slow
def test_it_works_in_webassembly(imported):
    grade = imported(FILES, sandbox="wasm")
    wrong = FILES["lab.py"].replace(b"print(k)", b"pass")
    assert lost(grade({"lab.py": wrong})) == {"test_count_down": 1}


# In place of ok: it gives every program all its points.
GENEROUS = b"print('Point breakdown\\n    count_down: 1.0/1\\n    q2: 6.0/6')"


@pytest.mark.slow
def test_a_difference_from_the_courses_own_runner_is_named_until_it_is_accepted(tmp_path):
    write_tree(tmp_path / "old", FILES | {"ok": GENEROUS})
    adoption = adopt_quickly(tmp_path / "course", "task", tmp_path / "old")
    assert (
        "count_down gives 1 point under ok, and 0 points here"
        in adoption.comparison.findings[1].text
    )
    for accepting in (False, True):
        claims = verify_exercise(adoption.exercise, False, 1, accepting=accepting)
        assert any(claim.problems for claim in claims) is not accepting


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lab.ok": "{'src': []}"}, "lab.ok, line 1, is not valid JSON"),
        ({"lab.ok": '{"src": ["lab.py"]}'}, "lacks the required field `tests`"),
        ({"lab.ok": json.dumps(SETTINGS | {"src": ["other.py"]})}, "but no other.py"),
        ({"tests/q2.py": "test = {'suites': ["}, "tests/q2.py cannot be read as a test"),
        ({"lab.py": "def count_down(n): pass\ndef half(n): pass"}, "If lab.py is only the starter"),
    ],
)
def test_a_damaged_assignment_makes_nothing(tmp_path, changes, message):
    write_tree(tmp_path / "old", FILES | encoded(changes))
    with pytest.raises((UserError, GraderError), match=message):
        import_quickly(tmp_path / "course", tmp_path / "old")
    assert not (tmp_path / "course").exists()
