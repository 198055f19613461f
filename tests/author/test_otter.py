"""otter's master notebooks and autograders, adopted and graded without it."""

import io
import random
import zipfile
from fractions import Fraction

import pytest
from importing import filled_in, import_quickly, imported, lost, saved  # noqa: F401
from notebooks import code, notebook, text

from grader.author.importers.otter.questions import Case, Question, case_points
from grader.base.errors import UserError
from grader.base.files import write_tree
from grader.course.starter import starter_files


def raw(source):
    return text(source) | {"cell_type": "raw"}


def case(source, shown=""):
    result = {"output_type": "execute_result", "data": {"text/plain": [shown]}, "metadata": {}}
    return code(source, *[result] * bool(shown))


def question(settings, solution, *tests):
    cells = [raw(f"# BEGIN QUESTION\n{settings}"), raw("# BEGIN SOLUTION"), solution]
    cells += [
        raw("# END SOLUTION"),
        *([raw("# BEGIN TESTS"), *tests, raw("# END TESTS")] * bool(tests)),
    ]
    return [*cells, text("```otter\n# END QUESTION\n```")]


WORTH_TWO = '""" # BEGIN TEST CONFIG\npoints: 2\nfailure_message: Twice.\n""" # END TEST CONFIG\n'
MASTER = [
    raw(
        "# ASSIGNMENT CONFIG\nfiles: [prices.txt]\nautograder_files: [secret.py]\n"
        "generate: {seed: 7}"
    ),
    code("import random\nprint('for staff') # IGNORE"),
    *question(
        "name: q1\npoints: 4",
        code("def double(n):\n    return n * 2 # SOLUTION"),
        case(WORTH_TWO + "double(2)", "4"),
        case("# HIDDEN\ndouble(617) == 1234", "True"),
        case("# HIDDEN\nimport secret\nassert double(secret.N) == 2 * secret.N"),
    ),
    *question(
        "name: q2\npoints: 3\nall_or_nothing: true",
        code("x = sum(map(int, open('prices.txt'))) # SOLUTION"),
        case("# HIDDEN\nx", "42"),
        case("x > 0", "np.True_"),
    ),
    text("Now draw a number."),
    *question(
        "name: q3",
        code("# BEGIN SOLUTION\nx = random.randrange(1000)\n# END SOLUTION"),
        case("# HIDDEN\nx", str(random.Random(7).randrange(1000))),
    ),
    *question("name: q4\nmanual: true\npoints: 2", text("A model answer.")),
]
FILES = {"hw.ipynb": notebook(*MASTER), "prices.txt": b"20\n22\n", "secret.py": b"N = 86753\n"}
FILES["notes.txt"] = b"For staff."
RIGHT = {"def double": "def double(n):\n    return n + n", "x = ...": "x = 20 + 22"}


@pytest.fixture(scope="module")
def grade(imported):
    return imported(FILES)


def graded(grade, changes=None):
    cells = filled_in(grade.exercise.own_starter["hw.ipynb"], RIGHT | (changes or {}))
    [last] = [cell for cell in cells if cell["source"] == ["..."]]
    last["source"] = ["x = random.choice(range(1000))"]
    return grade({"hw.ipynb": saved([*cells, "grader.check_all()\ngrader.export(pdf=False)"])})


def test_each_question_is_tested_at_its_place_and_with_the_seed(grade):
    assert grade.exercise.categories == {"q1": 4, "q2": 3, "q3": 1}
    assert grade.exercise.rubric == {"q4": 2}
    result = graded(grade)
    assert (result.points, result.notes) == (8, ())


def test_students_get_only_what_otter_would_give_them(grade):
    files = starter_files(grade.exercise)
    assert "prices.txt" in files and "notes.txt" not in files
    assert 'grader.check(\\"q1\\")' in files["hw.ipynb"].decode()
    for secret in (b"n * 2", b"1234", b"86753", b"model answer", b"for staff", b"seed(7)"):
        assert not [name for name, data in files.items() if secret in data]


def test_cases_score_separately_unless_it_is_all_or_nothing(grade):
    result = graded(grade, {"def double": "def double(n):\n    return n * n"})
    assert lost(result) == {"test_q1_2": 1, "test_q1_3": 1}
    assert "`double(617)` is 380689." in result.checks[1].message
    assert sum(lost(graded(grade, {"x = ...": "x = 41"})).values()) == 3


def test_a_question_whose_check_cell_is_gone_is_tested_at_its_place(grade):
    assert graded(grade, {'check("q2")': "# grader.check('q2')"}).points == 8


def test_an_unanswered_question_says_so(grade):
    result = graded(grade, {"x = ...": "x = ..."})
    assert [cause.explanation for cause in result.causes] == ["`x` is still `...`."]


FUNCTIONS = b"""from otter.test_files import test_case
OK_FORMAT = False
name = "q1"
SECRET = 617

@test_case(points=1)
def test_open(double, math):
    assert math.isclose(double(0.1), 0.2)

@test_case(points=3, hidden=True)
def test_closed(env, lacking):
    assert lacking is None and env["double"](SECRET) == 1234
"""


def test_an_autograders_zip_with_test_functions_is_rescaled(imported):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("otter_config.json", '{"points_possible": 10, "score_threshold": 0.5}')
        archive.writestr("tests/q1.py", FUNCTIONS)
    solved = notebook("import math, otter", "def double(n):\n    return 2 * n")
    grade = imported({"hw.ipynb": solved, "hw-autograder.zip": packed.getvalue()})
    assert [one.key for one in grade.adoption.comparison.findings] == ["left out: score_threshold"]
    for secret in (b"617", b"2 * n"):
        assert not [name for name, data in starter_files(grade.exercise).items() if secret in data]
    assert lost(grade({"hw.ipynb": notebook("double = lambda n: 0.2")})) == {"test_q1_2": 7.5}


@pytest.mark.parametrize(
    ("total", "own", "points"),
    [
        (None, [None, None], [0.5, 0.5]),
        (None, [0, None], [0, 1]),
        (None, [2, None], [2, 0]),
        (5, [2, None, None], [2, 1.5, 1.5]),
        ([1, 3], [7, None], [1, 3]),
    ],
)
def test_otters_rules_for_points(total, own, points):
    assert case_points(Question("q", [Case("", points=one) for one in own], total)) == points


def test_a_questions_points_are_shared_without_loss():
    chance = random.Random(1)
    for _ in range(300):
        own = [chance.choice([None, 0, 0.1, 0.25, 1]) for _ in range(chance.randrange(5))] + [None]
        total = chance.choice([4, 4.5, 10])
        points = case_points(Question("q", [Case("", points=one) for one in own], total))
        assert sum(points) == Fraction(str(total)) and min(points) >= 0


def without(number):
    return notebook(*MASTER[:number], *MASTER[number + 1 :])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"hw.ipynb": without(5)}, "cell 6: BEGIN TESTS is out of place"),
        ({"hw.ipynb": without(len(MASTER) - 1)}, "The last BEGIN QUESTION has no END"),
        (
            {"hw.ipynb": FILES["hw.ipynb"].replace(b"name: q1", b"name: [q1")},
            "cell 3 cannot be read as settings",
        ),
        (
            {"hw.ipynb": FILES["hw.ipynb"].replace(b"points: 4", b"points: 1")},
            "more points than its 1",
        ),
        (
            {"hw.ipynb": notebook(raw("# ASSIGNMENT CONFIG\nconfig_file: ../no.yml"), *MASTER)},
            "no such file",
        ),
        (
            {"hw.ipynb": notebook("x = 1"), "tests/q1.py": FUNCTIONS, "otter_config.json": b"{,}"},
            "not valid JSON",
        ),
        ({"tests/q1.py": FUNCTIONS}, "but no notebook"),
        ({"a.ipynb": FILES["hw.ipynb"], "b.ipynb": FILES["hw.ipynb"]}, "several master notebooks"),
    ],
    ids=["no end", "cut off", "yaml", "points", "config", "json", "no notebook", "two"],
)
def test_a_damaged_assignment_makes_nothing(tmp_path, files, message):
    write_tree(tmp_path / "old", files)
    with pytest.raises(UserError, match=message):
        import_quickly(tmp_path / "course", tmp_path / "old")
    assert not (tmp_path / "course").exists()
