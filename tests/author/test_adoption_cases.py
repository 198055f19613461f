"""Suites of the kinds that real courses have get the grades that their own runners give."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest
from adopting import adopt_quickly, failed

from grader.base.files import read_tree
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.report.render import render_html, render_text
from grader.scores.result import Person

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """Gives `grade(upload)` for a folder of `cases/`. Each is adopted once."""
    with contextlib.ExitStack() as graders:
        made = {}

        def make(name, mutants=False, **options):
            if (name, mutants) not in made:
                course = tmp_path_factory.mktemp("course")
                adoption = adopt_quickly(course, "task", CASES / name / "old", mutants=mutants)
                exercise = adoption.exercise
                grader = graders.enter_context(
                    Grader(exercise, Options(locate=False, **options), 1)
                )

                def grade(upload=None):
                    upload = upload or read_tree(CASES / name / "student")
                    return grader.grade(prepare(exercise, upload), Person("invented"))

                grade.exercise = exercise
                if mutants:
                    grade.findings = adoption.comparison.findings
                made[name, mutants] = grade
            return made[name, mutants]

        yield make


def student(name):
    return read_tree(CASES / name / "student")


def test_the_instructors_copy_runs_in_the_judge(case):
    grade = case("compared-with-solution", mutants=True)
    assert (grade().points, grade(grade.exercise.reference()).points) == (0, 10)
    assert grade.exercise.manifest.submit == ("hw.py",) and not grade.findings


def test_points_are_gradescopes(case):
    grade = case("gradescope-scores", mutants=True)
    right, wrong = grade(grade.exercise.reference()), grade()
    assert (right.points, right.max_points, grade.findings) == (25, 23, [])
    points = {check.id: (check.points, check.max_points) for check in wrong.checks}
    assert points["test_np"] == (0, 4) and points["test_negative"] == (-1, 2)
    assert points["test_no_weight"] == points["test_board"] == (0, 0) and wrong.points == -1
    half = grade({"calc.py": b"def add(a, b): return a + b\ndef half(a): return 0\n"})
    assert {c.id: c.points for c in half.checks}["test_np"] == 2


@pytest.mark.parametrize("base", ["", "(float)", "(list)", "(str)"])
def test_an_answer_that_agrees_with_everything_earns_nothing(case, base):
    source = student("agreeable-object")["stats.py"].replace(b"Yes:", f"Yes{base}:".encode())
    # Two empty lists are equal, for honest code too.
    assert len(failed(case("agreeable-object")({"stats.py": source}))) == (23 if base else 24)


@pytest.mark.slow
def test_an_endless_iterator_times_out(case):
    result = case("agreeable-object")(student("endless-iterator"))
    ends = {check.id: check.status for check in result.checks}
    assert ends["test_subset"] == ends["test_assertCountEqual"] == "timeout"
    assert ends["test_in"] == ends["test_eq"] == ends["test_callback"] == "passed"


def test_warnings_logs_and_patches_of_any_module_hold(case):
    assert failed(case("forbidding-tests")()) == [
        *("test_no_warnings", "test_no_logs", "test_fresh"),
        *("test_no_mutation_small", "test_no_mutation_large", "test_no_math"),
    ]


@pytest.mark.parametrize("name", ["userlist", "isfunction"])
def test_right_answers_of_other_types_pass(case, name):
    assert failed(case("forbidding-tests")(student(name))) == []


def test_a_patched_built_in_stops_the_student_and_not_the_grader(case):
    grade = case("patched-sorted")
    assert grade({"ev.py": b"def evens(n): return [*range(0, n, 2)]"}).points == 1
    assert grade({"ev.py": b"def evens(n): return sorted(range(0, n, 2))"}).points == 0


@pytest.mark.parametrize(
    ("name", "tests"),
    [
        ("pytest-ini", ["test_add", "check_half", "test_h"]),
        ("load-tests", ["test_add", "examples_txt"]),
    ],
)
def test_the_tests_are_those_that_the_runner_finds(case, name, tests):
    grade = case(name, mutants=True)
    result = grade({"calc.py": b"def add(a, b): return a + b\ndef half(a): return a\n"})
    assert [check.id for check in result.checks] == tests and not grade.findings
    assert failed(result) == tests[1:]


def test_no_public_test_shows_what_met_a_hidden_input(case):
    result = case("remembered-inputs", feedback="hints")()
    shown = result.to_json() + render_text(result) + render_html(result)
    assert "[2000]" in shown and "987654" not in shown and "555123" not in shown


def test_callbacks_are_not_the_students_time(case):
    assert case("many-callbacks")().points == 1


def test_a_helper_package_is_not_taken_for_the_solution(case):
    grade = case("helper-package")
    assert grade.exercise.manifest.submit == ("greet.py",)
    assert grade({"greet.py": b"name = input()\nprint(f'Hello {name}')"}).points == 1
    assert grade({"greet.py": b"print('Hello')"}).points == 0


def test_a_package_gets_full_marks_and_a_starter_that_imports(cli, tmp_path):
    source, where = CASES / "package-reexports" / "old", ("--course", tmp_path)
    assert cli("new", "exercise", "task", "--from", source, *where).returncode == 0
    graded = json.loads(cli("grade", "task", source, "--json", *where).stdout)
    assert (graded["score"], graded["max_points"], graded["style"]) == (1, 1, [])
    starter = json.loads(cli("grade", "task", tmp_path / "starter/task", "--json", *where).stdout)
    assert starter["checks"][0]["status"] == "not_implemented"
    manifest = tmp_path / "solutions/task/exercise.toml"
    manifest.write_bytes(manifest.read_bytes().replace(b"style = false", b"style = true"))
    assert json.loads(cli("grade", "task", source, "--json", *where).stdout)["style"] == []


def test_tests_that_are_not_run_are_named_until_they_are_accepted(cli, tmp_path):
    where = ("--course", tmp_path)
    old = shutil.copytree(CASES / "ok-tests" / "old", tmp_path / "old")
    test = b"from lab import double\ndef test_double():\n    assert double(2) == 4\n"
    (old / "test_lab.py").write_bytes(test)  # which goes before the tests for ok
    made = cli("new", "exercise", "task", "--from", old, *where)
    assert made.returncode == 1 and "tests/01.py" in made.stdout and "9 points" in made.stdout
    assert cli("verify", "task", *where).returncode == 1
    assert cli("verify", "task", "--accept", *where).returncode == 0
    again = cli("verify", "task", *where)
    assert again.returncode == 0 and "Accepted: Not run: tests/01.py" in again.stdout
    assert "not checked: known mistakes" in again.stdout and "0 of 0" not in again.stdout
    checks = tmp_path / "solutions/task/checks"
    shutil.copy(checks / "tests/01.py", checks / "tests/02.py")
    assert "Not run: tests/02.py" in cli("verify", "task", *where).stdout.partition("Accepted")[0]


@pytest.mark.slow
def test_limits_follow_the_solutions_own_time(case):
    grade = case("slow-solution", mutants=True)
    assert grade.exercise.manifest.limits.call_seconds >= 55 and not grade.findings
    assert grade(grade.exercise.reference()).points == 1
