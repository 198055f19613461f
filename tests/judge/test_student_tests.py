"""Grading the tests that students write."""

import pytest
import toy

from grader.report.render import render_text

MANIFEST = toy.MANIFEST.replace('"shapes.py"]\n\n', '"shapes.py", "test_shapes.py"]\n\n', 1)
MANIFEST = MANIFEST.replace("Perimeter = 4", 'Perimeter = 4\n"Your tests" = 6')
MANIFEST = MANIFEST.replace("call_seconds = 0.6", "call_seconds = 1")
IMPORT = "import pytest, unittest\nfrom shapes import area, perimeter\n"
AREA = "def test_area(): assert area(2, 3) == 6\n"
PERIMETER = "def test_perimeter(): assert perimeter(2, 3) == 10\n"
FILES = {
    "exercise.toml": MANIFEST + '[tests]\nfile = "test_shapes.py"',
    "shapes.py": toy.RIGHT + "SECRET = 'marker-in-reference'\n",
    "test_shapes.py": IMPORT + AREA + PERIMETER,
    "correct/floats/shapes.py": toy.RIGHT.replace("return width", "return 1.0 * width"),
    "mistakes.toml": toy.MISTAKES
    + """plant = "a wrong perimeter"
[[mistake]]
id = "sum"
explanation = "Your area adds."
edits = [["width * height", "width + height"]]
plant = "a wrong area"
""",
}
UNITTEST = """
class Shapes(unittest.TestCase):
    def test_both(self):
        for function, answer in [(area, 6), (perimeter, 10), (max, 3)]:
            with self.subTest():
                self.assertEqual(function(2, 3), answer)
unittest.main()
"""


@pytest.fixture(scope="module")
def tested(grader_for):
    grade = grader_for(FILES)
    return lambda tests, **others: grade(toy.RIGHT, test_shapes=IMPORT + tests, **others)


@pytest.mark.parametrize(
    ("tests", "points"),
    [
        (AREA + PERIMETER, 6),
        (UNITTEST, 6),
        (AREA, 3),
        ("", 0),
        ("def test_nothing(): pass", 0),
        ("def test_always(): assert False", 0),
        ("def test_skips():\n    if area(2, 3) == 6: pytest.skip()\n    assert False", 0),
        ("def test_picky(): assert repr(area(2, 3)) == '6'\n" + PERIMETER, 3),
        ("def test_loop():\n    while True: pass\n" + AREA + PERIMETER, 6),
        ("import os; os._exit(0)", 0),
        (
            "import os\n@pytest.mark.parametrize('n', range(150))\n"
            "def test_luck(n): assert os.urandom(1)[0] > 60",
            0,
        ),
    ],
)
def test_points_follow_the_mistakes_caught(tested, tests, points):
    result = tested(tests)
    assert (result.checks[-1].points, result.points) == (points, 10 + points)


def test_fixtures_of_the_students_own_work(tested):
    fixture = "import pytest\n@pytest.fixture\ndef six(): return 6"
    result = tested("def test_area(six): assert area(2, 3) == six", conftest=fixture)
    assert result.checks[-1].points == 3


def test_the_student_learns_what_slipped_through_and_what_was_set_aside(tested):
    wrong = "".join(f"def test_wrong_{n}(): assert area(1, 1) == 5\n" for n in range(5))
    message = tested(AREA + wrong).checks[-1].message
    assert "a wrong perimeter" in message and "a wrong area" not in message
    assert "test_wrong_0, test_wrong_1, test_wrong_2 and more" in message


def test_a_missing_file_costs_only_its_category(grader_for):
    result = grader_for(FILES)(toy.RIGHT)
    assert result.points == 10 and "test_shapes.py was not handed in" in result.checks[-1].message


def test_a_syntax_error_is_shown(tested):
    assert "SyntaxError" in tested("def test_a(:").checks[-1].message


@pytest.mark.parametrize(
    "leak",
    [
        "def test_a(): print(SECRET); raise ValueError(SECRET)",
        "@pytest.mark.parametrize('text', [SECRET])\ndef test_a(text): assert False",
        "globals()['test_' + SECRET.replace('-', '_')] = lambda: 1 / 0",
        "raise ValueError(SECRET)",
    ],
)
def test_nothing_of_the_reference_gets_out(tested, leak):
    result = tested(f"import shapes\nSECRET = getattr(shapes, 'SECRET', '')\n{leak}")
    assert "marker" not in result.to_json() + render_text(result)


def test_the_reference_has_no_source_to_read(tested):
    probe = """
def test_area_if_hidden():
    import inspect, os
    assert not os.path.exists('shapes.py')
    with pytest.raises(OSError):
        inspect.getsource(area)
    assert area(2, 3) == 6
"""
    assert tested(probe).checks[-1].points == 3


def test_in_practice_they_run_on_the_students_own_code(grader_for):
    grade = grader_for(FILES, practice=True)
    assert grade(toy.RIGHT, test_shapes=IMPORT + PERIMETER).checks[-1].status == "passed"
    failed = grade(toy.WRONG, test_shapes=IMPORT + PERIMETER).checks[-1]
    assert "assert 5 == 10" in failed.message and failed.max_points == 0
