"""Instructors' folders as they really are, and what adoption says when it cannot follow one."""

import ast
import contextlib
import json
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from adopting import adopted, encoded, failed  # noqa: F401

from grader.author.adopting import adopt
from grader.author.suites.own_runner import run_command
from grader.author.suites.starters import public_names
from grader.base.errors import GraderError, UserError
from grader.base.files import write_tree
from grader.course.stubs import stub_of
from grader.intake.submission import prepare

RIGHT = "def double(n):\n    return 2 * n\n"
BLANK = "def double(n):\n    # Your code here\n    return 0\n"
TESTS = "from hw import double\ndef test_double():\n    assert double(4) == 8\n"


@pytest.mark.parametrize(
    ("files", "starter"),
    [
        ({"hw.py": BLANK, "solution/hw.py": RIGHT}, BLANK),
        ({"starter/hw.py": BLANK, "hw_solution.py": RIGHT}, BLANK),
        ({"hw.py": BLANK, "solution.py": RIGHT}, BLANK),
        ({"src/hw.py": RIGHT, "hw_starter.py": BLANK}, BLANK),
        ({"solution.py": RIGHT}, "def double(n):\n    raise NotImplementedError\n"),
    ],
)
def test_the_solution_and_the_starter_are_told_apart(adopted, files, starter):
    grade = adopted(files | {"tests/test_it.py": TESTS}, mutants=False)
    exercise = grade.exercise
    assert (exercise.reference(), exercise.stubs) == ({"hw.py": RIGHT.encode()}, {"hw.py": starter})
    assert (grade().points, grade("2 *", "3 *").points) == (1, 0)


def test_a_gradescope_autograder_with_its_own_paths_and_a_helper_beside_the_tests(adopted):
    tests = """
        import sys, unittest
        from gradescope_utils.autograder_utils.decorators import weight
        from gradescope_utils.autograder_utils.files import check_submitted_files
        from numbers_to_try import NUMBERS
        sys.path.append("/autograder/submission")
        import hw
        class Tests(unittest.TestCase):
            @weight(val=1)
            def test_files(self):
                self.assertEqual(check_submitted_files(["hw.py"]), [])
                self.assertIn("def", open("/autograder/submission/hw.py").read())
            @weight(4)
            def test_double(self):
                expected = int(open("/autograder/source/8.txt").read())
                self.assertEqual(hw.double(NUMBERS[0]), expected)
    """
    files = {"hw.py": RIGHT, "8.txt": "8", "tests/test_hw.py": tests, "tests/__init__.py": ""}
    files |= {"tests/numbers_to_try.py": "NUMBERS = [4]", "old/test_last_year.py": TESTS}
    grade = adopted(
        files | {"run_tests.py": "import unittest\nunittest.TestLoader().discover('tests')"}
    )
    assert (grade().points, grade("2 *", "3 *").points) == (5, 1)
    assert [f.key for f in grade.adoption.comparison.findings] == ["not run: old/test_last_year.py"]


def test_github_classrooms_points_are_all_or_nothing(adopted):
    commands = [
        {"name": "Install", "run": "pip install -r requirements.txt", "points": None},
        {
            "name": "All",
            "setup": "sudo pip3 install pytest",
            "run": "pytest test_hw.py",
            "points": 20,
        },
        {"name": "Zero", "run": "python3 -m pytest -k zero", "points": 2},
        {"name": "Run", "run": "python3 hw.py", "input": "4", "output": "8", "points": 4},
        {"name": "Lint", "run": "flake8 .", "points": 3},
    ]
    grade = adopted(
        {
            "hw.py": f"{RIGHT}if __name__ == '__main__':\n    print(double(int(input())))\n",
            "test_hw.py": f"{TESTS}def test_zero():\n    assert double(0) == 0\n",
            ".github/classroom/autograding.json": json.dumps({"tests": commands}),
        }
    )
    assert (grade().points, grade().max_points) == (26, 26)
    assert failed(grade("2 *", "3 *")) == ["All", "Run"]
    [finding] = grade.adoption.comparison.findings
    assert finding.key == "left out: Lint" and "3 points" in finding.text


def test_output_that_an_earlier_run_left_is_no_answer(adopted):
    solution = "def save():\n    with open('out.txt', 'w') as file:\n        file.write('42')\n"
    tests = "import hw\ndef test_it():\n    hw.save()\n    assert open('out.txt').read() == '42'\n"
    grade = adopted({"hw.py": solution, "test_hw.py": tests, "out.txt": "42"}, mutants=False)
    assert (grade().points, grade("'42'", "''").points, grade.exercise.given) == (1, 0, {})


def test_a_difference_that_nobody_foresaw_is_named(adopted):
    tests = f"""{TESTS}
def test_lines():
    import sys
    lines = []
    def count(frame, event, argument):
        lines.append(frame.f_code.co_name)
    sys.settrace(count)
    double(1)
    sys.settrace(None)
    assert lines == ["double"]
"""
    [finding] = adopted({"hw.py": RIGHT, "test_hw.py": tests}).adoption.comparison.findings
    assert finding.key == "left out: test_hw.py::test_lines" and "1 point" in finding.text


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            # The judge has no code of the student to look at, so this always passes there.
            {
                "test_hw.py": f"{TESTS}def test_code():\n    import gc, types\n"
                "    fs = [f for f in gc.get_objects() if type(f) is types.FunctionType]\n"
                "    assert all(f(1) == 2 for f in fs if f.__name__ == 'double')\n"
            },
            r"Nonsense would earn points.*\n.*test_code \(1 point\) fails under pytest, and passes",
        ),
        ({"test_hw.py": "import hw\ndef test_it():\n    assert hw\n"}, "whatever hw.py holds"),
        ({"test_hw.py": f"import nowhere\n{TESTS}"}, "(?s)cannot load test_hw.py.*nowhere.*pip"),
        ({"test_hw.py": TESTS, ".github/classroom/autograding.json": "{"}, "cannot be read"),
        ({"tests/q1.py": "test = {'points': 2}"}, "no tests.*q1.py holds tests for ok"),
    ],
)
def test_what_cannot_be_adopted_leaves_nothing(tmp_path, files, words):
    write_tree(tmp_path / "old", encoded({"hw.py": RIGHT} | files))
    with pytest.raises((GraderError, UserError), match=words):
        adopt(tmp_path / "course", "task", tmp_path / "old", ())
    assert not (tmp_path / "course").exists()


@pytest.fixture
def run(cli, tmp_path):
    write_tree(tmp_path / "old", encoded({"hw.py": RIGHT, "test_hw.py": TESTS}))

    def run(*arguments, code=0):
        done = cli(*arguments, "--course", "course", cwd=tmp_path)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    run("new", "exercise", "hw", "--from", "old")
    return run


def test_the_instructors_starter_is_shipped_and_never_overwritten(run, tmp_path):
    starter, own = tmp_path / "course/starter/hw", {"hw.py": BLANK, "notes/tips.txt": "Go slowly."}
    write_tree(starter, encoded(own))
    for _ in range(2):
        run("release", "hw", "--to", "hw.zip")
        with zipfile.ZipFile(tmp_path / "hw.zip") as bundle:
            assert {name: bundle.read(name).decode() for name in own} == own
        run("build")
        assert {name: (starter / name).read_text(encoding="utf-8") for name in own} == own
    (starter / "hw.py").write_text(RIGHT, encoding="utf-8")
    assert "holds your solution" in run("release", "hw", "--to", "hw.zip", code=2)
    (starter / "hw.py").unlink()
    run("build")
    assert "NotImplementedError" in (starter / "hw.py").read_text(encoding="utf-8")


def test_a_new_test_file_is_of_the_suites_kind(run, tmp_path):
    more = "import pytest\nfrom grader import check\nfrom hw import double\n"
    more += "@pytest.fixture\ndef students(): return 3\n"
    more += "@check(points=0, category='test_hw')\ndef test_more(students):\n"
    more += "    assert double(students) == 6\n"
    write_tree(tmp_path / "course/solutions/hw/checks", encoded({"test_more.py": more}))
    checks = json.loads(run("grade", "hw", "old/hw.py", "--json"))["checks"]
    assert [(c["id"], c["status"]) for c in checks] == [
        ("test_double", "passed"),
        ("test_more", "passed"),
    ]


def test_a_renamed_file_with_an_async_function_is_graded(adopted):
    tests = "import asyncio, hw\ndef test_it():\n    assert asyncio.run(hw.double(1)) == 2\n"
    exercise = adopted({"hw.py": f"async {RIGHT}", "test_hw.py": tests}, mutants=False).exercise
    submission = prepare(exercise, {"mine.py": f"async {RIGHT}".encode()})
    assert submission.notes == ("mine.py was graded as hw.py.",)


def test_every_test_file_is_about_something_that_is_handed_in(adopted):
    files = {"hw.py": RIGHT, "test_hw.py": TESTS, "netid.txt": "ab12\n"}
    files["test_id.py"] = "def test_id():\n    assert open('netid.txt').read().strip().isalnum()\n"
    grade = adopted(files, mutants=False)
    assert grade.exercise.manifest.submit == ("hw.py", "netid.txt")
    assert failed(grade("ab12", "your id")) == ["test_id"]


def test_a_students_copy_of_a_module_that_no_test_imports_counts(adopted):
    solution = "from tools import TWO\ndef double(n):\n    return TWO * n\n"
    grade = adopted(
        {"hw.py": solution, "tools.py": "TWO = 2\n", "test_hw.py": TESTS}, mutants=False
    )
    assert grade.exercise.manifest.replaceable == ("tools.py",)
    assert grade().points == 1
    own = {"hw.py": solution.replace("TWO", "FACTOR"), "tools.py": "FACTOR = 2\n"}
    assert grade.upload(encoded(own)).points == 1


BOX = "class Box:\n    def __init__(self, size):\n        self.size = size\n"
WITH_BOX = {"box.py": BOX, "hw.py": "from box import Box\ndef make():\n    return Box(1)\n"}
BOTH = "import hw\nfrom box import Box\ndef test_a():\n    assert hw.make().size == Box(1).size\n"


@pytest.mark.parametrize(
    ("files", "submit", "findings"),
    [
        ({"test_hw.py": f"{BOTH}def test_b():\n    assert Box(2).size == 2\n"}, 2, []),
        ({"test_hw.py": BOTH}, 1, ["not handed in: box.py"]),
        ({"test_hw.py": BOTH, "box.py": f"# Do not edit this file.\n{BOX}"}, 1, []),
    ],
)
def test_a_module_is_not_taken_for_given_in_silence(adopted, files, submit, findings):
    adoption = adopted(WITH_BOX | files).adoption
    assert len(adoption.exercise.manifest.submit) == submit
    assert [finding.key for finding in adoption.comparison.findings] == findings


def test_programs_that_one_helper_runs_and_tests_that_are_inherited(adopted):
    base = """
        import subprocess, sys
        class Base:
            def test_it(self):
                assert int(subprocess.check_output([sys.executable, self.file])) == 1
    """
    tests = "from base import Base\nclass TestIt(Base):\n    file = '{}.py'\n"
    grade = adopted(
        {"one.py": "print(1)", "other.py": "print(2 - 1)", "tests/base.py": base}
        | {"tests/test_one.py": tests.format("one"), "tests/test_2.py": tests.format("other")}
        | {"autograding.json": json.dumps({"tests": [{"run": "pytest", "points": 2}]})}
    )
    assert grade.exercise.manifest.submit == ("one.py", "other.py")
    assert not grade.adoption.comparison.findings


def test_tests_that_convert_the_notebook_themselves(adopted):
    tests = """
        import json
        with open("hw.ipynb") as notebook, open("hw.py", "w") as code:
            code.writelines(line for c in json.load(notebook)["cells"] for line in c["source"])
        from hw import double
        def test_double():
            assert double(4) == 8
    """
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": RIGHT}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    grade = adopted({"hw.ipynb": notebook, "test_hw.py": tests})
    wrong = grade.upload({"hw.ipynb": notebook.replace("2 *", "3 *").encode()})
    assert (grade.upload({"hw.ipynb": notebook.encode()}).points, wrong.points) == (1, 0)
    assert not grade.adoption.comparison.findings


def test_a_starter_keeps_the_fields_that_its_signatures_need():
    source = "class Link:\n    empty = ()\n    size: int\n    answer = 42\n"
    source += "    def __init__(self, rest=empty):\n        self.rest = rest\n"
    public = public_names({"hw.py": ast.parse(source)}, "from hw import Link")["hw.py"]
    names = {}
    exec(stub := stub_of(Path("hw.py"), source, public), names)
    assert names["Link"].empty == () and "size: int" in stub and "42" not in stub


def test_a_program_that_the_own_runner_leaves_behind_is_stopped(tmp_path):
    start = "import subprocess, sys\n"
    start += "print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']).pid)"
    pid = int(run_command([sys.executable, "-c", start], b"", tmp_path, tmp_path, 60))
    with contextlib.suppress(psutil.NoSuchProcess):
        left = psutil.Process(pid)
        for _ in range(300):
            if left.status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.1)
        assert left.status() == psutil.STATUS_ZOMBIE
