"""The API for writing checks, as docs/authors.md gives it."""

import json
import textwrap

import pytest
import toy

from grader.base.errors import GraderError
from grader.report.render import render_html, render_text

SOURCE = (
    toy.RIGHT
    + """
from collections import namedtuple
from fractions import Fraction

class Box:
    def __init__(self, side):
        if side < 0:
            raise ValueError("negative")
        self.side = side
    def half(self):
        return Fraction(self.side, 2)
    def __lt__(self, other):
        return self.side < other.side
    def __eq__(self, other):
        return True

class Point(namedtuple("Point", "x y")):
    def total(self):
        return self.x + self.y

calls = []
def counted(n):
    calls.append(n)
    return n
def stuck(n):
    while n == 3:
        pass
    return n
def forgetful(n):
    return n if counted(n) in calls[:1] else -1
"""
)
CHECKS = {
    "proxies": """
        box = student.Box(3)
        box.side = Fraction(5)
        assert box.half() == Fraction(5, 2) and box < student.Box(9)
        assert student.Point(1, 2).total() == 3
        assert not box == 5 and box != 5 and student.run("Point(1, 2)") == (1, 2)
    """,
    "errors": """
        student.expect_error("Box(-1)", "ValueError")
        with pytest.raises(ValueError, match="negative"):
            student.Box(-1)
    """,
    "plain_assert": "assert student.Box(3).half() == 2  # secret-comment",
    "assert_message": "assert student.area(2, 2) > 5, 'Too small.'",
    "no_error": "student.expect_error('Box(1)', ValueError)",
    "unforeseen": "assert len(student.area(1, 2)) == 2",
    "shared_one": "student.expect_all(TABLE.only('counted($n)', rows=range(5)))",
    "shared_two": "student.expect_all(TABLE.only('area($n, 1)')); student.expect('len(calls)', 50)",
    "state": "student.expect_all(Cases(inputs={'n': [8, 9]}, expect={'forgetful($n)': [8, 9]}))",
    "first": "student.run('counted(1)')",
    "leftover": "student.expect('forgetful(77)', 77)",
    "killed": "student.expect_all(FATAL.only('stuck($n)'))",
    "spared": "student.expect_all(FATAL.only('stuck($n)', rows=[1, 2]))",
    "tolerance": "student.expect('area(0.1, 3)', 0.3, same=lambda a, b: abs(a - b) < 1e-9)",
    "object": "student.expect_all(Cases(inputs={'n': [4, 5]}, expect={'Box($n)': [4, 5]}))",
}
HEAD = """
from fractions import Fraction
import pytest
from grader import Cases, check

TABLE = Cases(inputs={'n': range(50)}, expect={'counted($n)': range(50), 'area($n, 1)': range(50)})
FATAL = Cases(inputs={'n': range(5)}, expect={'stuck($n)': range(5)})
"""


def function(name, body, points=0, arguments="student", decorator="", more=""):
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    mark = f"@check(points={points}, category='Perimeter'{more})"
    return f"\n{decorator}\n{mark}\ndef test_{name}({arguments}):\n    '{name}'\n{body}\n"


@pytest.fixture(scope="module")
def checks(grader_for):
    suite = HEAD + "".join(function(name, body) for name, body in CHECKS.items())
    cases = "@pytest.mark.parametrize('n', [1, 2, 3])"
    suite += function("cases", "student.expect(f'area({n}, {n})', n)", 4, "student, n", cases)
    suite += function("waits", "student.run('1')", more=", needs='test_cases'")
    reference = toy.RIGHT.replace("return width * height", "return [1, 2]")
    result = grader_for({"checks/test_hidden.py": suite, "shapes.py": reference})(SOURCE)
    assert result.status == "graded", result.attention
    return {check.title: check for check in result.checks}


def test_what_passes(checks):
    passed = {title for title, check in checks.items() if check.status == "passed" and check.hidden}
    assert passed == {
        "proxies",
        "errors",
        "shared_one",
        "shared_two",
        "spared",
        "tolerance",
        "first",
    }


def test_a_plain_assert_gives_lines_and_values_but_no_source(checks):
    failure = checks["plain_assert"].failure
    assert failure.call == ("box1 = Box(3)", "box1.half()")
    assert (failure.expected, failure.actual, failure.reason) == ("2", "Fraction(3, 2)", "")
    failure = checks["assert_message"].failure
    assert (failure.expected, failure.actual, failure.reason) == ("more than 5", "4", "Too small.")


def test_other_failures_say_what_happened(checks):
    assert checks["no_error"].failure.expected == "ValueError to be raised"
    assert "could not use this answer" in checks["unforeseen"].message
    assert "only after other calls" in checks["state"].message
    assert "only after other calls" in checks["leftover"].message
    assert checks["killed"].failure.call == ("stuck(3)",)
    assert checks["object"].failure.actual == "<Box object>"
    assert checks["cases"].failure.call == ("from shapes import area", "area(2, 2)")
    assert (checks["waits"].status, checks["waits"].message) == ("not_run", "This waits for: cases")


def test_the_lines_of_a_failure_reproduce_it(grade, tmp_path, monkeypatch):
    failure = grade(toy.WRONG).checks[1].failure
    (tmp_path / "shapes.py").write_text(toy.WRONG, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    exec("\n".join(failure.call[:-1]), names)
    assert repr(eval(failure.call[-1], names)) == failure.actual == "8"


def test_an_untouched_function_is_not_implemented_yet(grade):
    result = grade(grade.grader.exercise.stubs["shapes.py"])
    assert [check.status for check in result.checks] == ["not_implemented"] * 2
    assert "area() in shapes.py, line 10, is not implemented yet" in render_text(result)


def test_scripts_data_files_and_allowed_packages(grader_for):
    extra = 'submit = ["shapes.py", "ask.py"]\nscripts = ["ask.py"]\ngiven = ["data"]\n'
    manifest = toy.MANIFEST.replace('submit = ["shapes.py"]', extra + 'packages = ["jinja2"]')
    body = "assert student.script('ask.py', stdin='Zoë\\n', args=['!']) == 'Name? Hi Zoë!\\n'"
    script = (
        "import sys, jinja2\nwith open('data/greeting.txt', encoding='utf-8') as file:\n"
        "    print(jinja2.Template(file.read()).render(name=input('Name? ')) + sys.argv[1])\n"
    )
    files = {"exercise.toml": manifest, "ask.py": script, "data/greeting.txt": "Hi {{ name }}"}
    grade = grader_for(files | {"checks/test_hidden.py": HEAD + function("ask", body, 4)})
    assert grade(toy.RIGHT, ask=script).points == 10
    other = grade(toy.RIGHT, ask="import click").checks[1]
    assert "No module named 'click'" in other.message
    assert (other.failure.call, other.failure.typed) == (('python ask.py "!"',), ("Zoë",))


def test_points_are_exact_and_rounded_once(grader_for):
    suite = HEAD + "".join(function(n, "student.run('1')", "Fraction(4, 7)") for n in range(7))
    result = grader_for({"checks/test_hidden.py": suite})(toy.RIGHT)
    assert '"points": 10,' in result.to_json() and result.checks[1].points == 0.57


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_a_failed_subtest_fails_the_check(grader_for):
    body = "for n in (1, 4):\n    with subtests.test():\n        assert student.area(2, 2) == n"
    suite = HEAD + function("subtests", body, 4, "student, subtests")
    assert grader_for({"checks/test_hidden.py": suite})(toy.RIGHT).points == 6


@pytest.mark.parametrize(
    ("suite", "words"),
    [
        ("import not_installed", "not_installed"),
        (HEAD + function("a", "import not_installed", 4), "not_installed"),
        (HEAD + function("a", "pytest.skip('later')", 4), "Skipped"),
        (HEAD + function("a", "student.run('1 +')", 4), "not Python"),
        (HEAD + function("a", "student.area(1, 1).typo", 4), "even on the reference"),
        (HEAD + function("a", "student.run('1')", 3), "add up to 3"),
        ("def test_a(student): pass", "has no points"),
    ],
)
def test_a_fault_of_the_exercise_is_never_a_zero(grader_for, suite, words):
    grade = grader_for({"checks/test_hidden.py": suite})
    result = grade(toy.RIGHT)
    assert result.status == "grader_error" and words in result.attention
    assert words not in render_text(result)
    with pytest.raises(GraderError):
        grade.grader.check_reference()


@pytest.mark.parametrize(("feedback", "shown"), [("hints", set()), ("full", {"marker-argument"})])
def test_hidden_checks_keep_their_secrets(grader_for, feedback, shown):
    cases = "@pytest.mark.parametrize('text', ['marker-argument'], ids=['marker-id'])"
    body = "assert student.perimeter(text, 1) == 1  # marker-source"
    suite = HEAD + function("a", body, 4, "student, text", cases, ", hint='Think.'")
    grade = grader_for({"checks/test_hidden.py": suite}, feedback=feedback)
    result = grade(toy.RIGHT + "def perimeter(a, b):\n    print(a)\n    raise ValueError(a)")
    everything = result.to_json() + render_text(result) + render_html(result)
    assert {
        m for m in ("marker-argument", "marker-id", "marker-source") if m in everything
    } == shown
    assert "Think." in render_text(result)


def test_the_same_files_give_the_same_result(grade, grader_for):
    source = toy.RIGHT + "import random\nperimeter = lambda *a: [random.random(), *{'a', 'b', 'c'}]"
    assert json.loads(grade(source).to_json()) == json.loads(grader_for()(source).to_json())
