"""What a newcomer is told, at adoption and afterwards, and what their students read."""

import json
import zipfile

import pytest
from adopting import adopted, encoded  # noqa: F401
from click.testing import CliRunner

from grader.author.adopting import adopt
from grader.author.new import room_for
from grader.author.suites import recognising
from grader.author.suites.classroom import read_classroom
from grader.base.errors import GraderError, UserError
from grader.base.files import write_tree
from grader.cli import build, new, release, verify
from grader.course.course import Course
from grader.grading.single import grade_path
from grader.judge.session.options import Options

RIGHT = "def double(n):\n    return 2 * n\n"
TESTS = "from hw import double\ndef test_double():\n    assert double(4) == 8\n"
CASES = """
    import unittest, hw
    class T(unittest.TestCase):
        def test_it(self):
            self.assertEqual(hw.double(4), 8)
"""
JSON = ".github/classroom/autograding.json"
WORKFLOW = """
    jobs:
      grade:
        steps:
        - uses: actions/checkout@v4
        - uses: classroom-resources/autograding-io-grader@v1
          with: {test-name: Run, command: python3 hw.py, input: 4, expected-output: 8,
                 comparison-method: contains, max-score: 5}
"""
SHARING = """
        - uses: classroom-resources/autograding-python-grader@v1
          with: {max-score: 50}
"""


@pytest.mark.parametrize(
    ("files", "run"),
    [
        ({"test_a.py": CASES, "extra_tests.py": CASES}, ["test_a.py"]),
        ({"test_a.py": TESTS, "b_test.py": TESTS, "tests.py": TESTS}, ["test_a.py", "b_test.py"]),
        ({"test_a.py": TESTS, "test_b.py": "class TestB(Base): n = 2"}, ["test_a.py", "test_b.py"]),
        ({"tests/test_a.py": TESTS, "tests/old.py": TESTS}, ["tests/test_a.py"]),
        ({"extra_tests.py": CASES, "hw_tester.py": CASES}, ["extra_tests.py", "hw_tester.py"]),
    ],
)
def test_only_what_the_runner_finds_is_run_if_it_finds_anything(files, run):
    suite = recognising.suite_in(encoded(files), recognising.test_files(encoded(files)))
    assert suite.files == tuple(f"checks/{name}" for name in run)


def classroom(folder, files):
    write_tree(folder, encoded(files))
    return read_classroom(folder, {"hw.py": b""})


def command(**fields):
    return json.dumps({"tests": [{"name": "Run", "points": 5, **fields}]})


@pytest.mark.parametrize("typed", ["4", "4\n"])
@pytest.mark.parametrize("file", [JSON, "autograding.json"])
def test_classrooms_input_is_typed_as_it_stands(tmp_path, file, typed):
    found = classroom(tmp_path, {file: command(run="python3 hw.py", input=typed, output="8")})
    assert f"printed('python hw.py', {typed!r})" in found.written_tests


def test_classrooms_workflow_is_read_and_what_is_not_followed_is_named(tmp_path):
    files = {".github/workflows/classroom.yml": WORKFLOW + SHARING, JSON: command(run="pytest")}
    found = classroom(tmp_path, files)
    assert [(c.name, c.points) for c in found.commands] == [("Run", 5)]
    assert "'8' in printed('python hw.py', '4')" in found.written_tests
    assert "50 points" in found.left_out["pytest (2)"] and JSON in found.notes[0]
    alone = WORKFLOW.partition("        - uses")[0] + SHARING
    found = classroom(tmp_path / "alone", {".github/workflows/classroom.yml": alone})
    assert not found.commands and "shares 50 points evenly" in found.notes[0]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({JSON: command(command="pytest")}, r"`run`.*tests\[0\]"),
        ({JSON: command(run="pytest", comparison="contains")}, "comparison.*Use included"),
        ({".github/workflows/a.yml": WORKFLOW.replace("command:", "run:")}, "`command`"),
        ({".github/workflows/a.yml": WORKFLOW.replace(": 5", ": five")}, "`max-score`"),
        ({".github/workflows/a.yml": WORKFLOW + "{"}, "a.yml cannot be read"),
    ],
)
def test_a_broken_list_of_commands_names_the_key(tmp_path, files, words):
    with pytest.raises(UserError, match=words):
        classroom(tmp_path, files)


@pytest.mark.parametrize(
    ("work", "folder", "words"),
    [
        ("def double(n): pass", "", "put your solution in solution/hw.py"),
        (RIGHT, "tests", "Adopt that one: --from .*old$"),
    ],
)
def test_a_folder_without_the_solution_says_where_that_belongs(tmp_path, work, folder, words):
    write_tree(tmp_path / "old", encoded({"hw.py": work, "tests/test_hw.py": TESTS}))
    with pytest.raises(GraderError, match=words):
        adopt(tmp_path / "course", "hw", tmp_path / "old" / folder, ())


def test_a_taken_or_unknown_name(tmp_path):
    write_tree(tmp_path, {"solutions/hw/a": b"", "starter/hw/a": b""})
    with pytest.raises(UserError, match="solutions.hw exists already.*starter.hw"):
        room_for(tmp_path, "hw").__enter__()
    with pytest.raises(UserError, match="--course DIR"):
        Course.open().exercise("hw")


def test_from_adoption_to_release(tmp_path):
    course, bundle = tmp_path / "course", tmp_path / "hw.zip"
    files = {
        "hw.py": "def double(n):\n    return 0\n",
        "solution/hw.py": RIGHT,
        "instructions.md": "Double it.",
        "conftest.py": "import pytest\n@pytest.fixture\ndef four():\n    return 4\n",
        "test_hw.py": "import hw\ndef test_it(four):\n    assert hw.double(four) == 8\n",
        "extra_tests.py": TESTS,
    }
    write_tree(tmp_path / "old", encoded(files))

    def run(module, *words, code=0):
        done = CliRunner().invoke(module.command, [*map(str, words), "--course", str(course)])
        assert done.exit_code == code, (done.output, done.exception)
        return done.output + str(done.exception)

    def edit(old, new, file=course / "solutions/hw/exercise.toml"):
        assert old in (text := file.read_text(encoding="utf-8"))
        file.write_text(text.replace(old, new), encoding="utf-8")

    said = run(new, "exercise", "hw", "--from", tmp_path / "old", code=1)
    assert "Not run: extra_tests.py" in said and "Students get no checks to run" in said
    assert "a copy of your instructions.md" in said
    said = run(build)
    assert "your own starter" in said and "stubs" not in said and "diagnoses" not in said
    assert "1 thing that you have not accepted" in run(release, "hw", "--to", bundle)
    with zipfile.ZipFile(bundle) as archive:
        handout = archive.read("README.md").decode()
    assert "Double it." in handout and "no public checks" in handout and "hint" not in handout

    edit("public_checks = [", 'public_checks = ["checks/test_hw.py"')
    for said in (run(build, code=1), run(release, "hw", "--to", bundle, code=1)):
        assert "Probably: checks/conftest.py" in said and "no fault of your code" in said
    said = run(verify, code=1)
    assert "Probably: checks/conftest.py" in said and "with pytest: 1 thing to look at" in said
    edit("public_checks = [", 'public_checks = ["checks/conftest.py", ')
    run(build)

    edit("return 0", "return (", course / "starter/hw/hw.py")
    assert "hw.py does not compile" in run(release, "hw", "--to", bundle, code=1)
    edit("[categories]", "[categories]\nGone = 1")
    result = grade_path("hw", course, tmp_path / "old/hw.py", Options(), print, lambda: 0, print)
    assert "exercise's own files" in result.problem.reason and "'Gone'" in result.attention


def test_what_a_student_reads(adopted):
    solution = """
        import sys
        class Point:
            def __repr__(self): return "Point()"
            def __eq__(self, other): return isinstance(other, Point)
        def ask(): return input()
        def size(path): return len(path.read_text())
        def stop(): sys.exit(2)
        if __name__ == "__main__":
            print(1)
    """
    tests = """
        import subprocess, sys, pytest, hw
        from unittest import mock
        def test_run():
            done = subprocess.run([sys.executable, "hw.py"], capture_output=True)
            assert done.returncode == 0
        def test_checked():
            subprocess.run([sys.executable, "hw.py"], check=True)
        def test_stop():
            with pytest.raises(SystemExit) as stop:
                hw.stop()
            assert stop.value.code == 2
        def test_equal():
            assert [hw.Point()] == [hw.Point()]
        def test_mock():
            with mock.patch("builtins.input", side_effect=["a"]):
                assert hw.ask() == "a"
        def test_list(monkeypatch):
            typed = ["a"]
            monkeypatch.setattr("builtins.input", lambda: typed.pop())
            assert hw.ask() == "a"
        def test_size(tmp_path):
            (tmp_path / "p.txt").write_text("abc")
            assert hw.size(tmp_path / "p.txt") == 3
    """
    grade = adopted({"hw.py": solution, "test_hw.py": tests}, mutants=False)
    work = grade.exercise.reference()["hw.py"].decode()
    edits = {"__eq__": "same", "input()": "input() + input()", "len(": "1 + len(", "(2)": "(3)"}
    for old, text in (edits | {"print(1)": "1 / 0"}).items():
        work = work.replace(old, text)
    said = {check.id: check.failure for check in grade.upload({"hw.py": work.encode()}).checks}
    for test in ("test_run", "test_checked"):
        assert (said[test].expected, said[test].actual) == ("exit code 0", "exit code 1")
        assert "ZeroDivisionError" in said[test].reason
    assert (said["test_stop"].expected, said["test_stop"].actual) == ("exit code 2", "exit code 3")
    assert "`__eq__`" in said["test_equal"].reason
    assert all("more input than the test" in said[t].reason for t in ("test_mock", "test_list"))
    assert said["test_size"].call[-1] == "size(Path('p.txt'))"
    assert "from pathlib import Path" in said["test_size"].call
