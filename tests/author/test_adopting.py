"""`grader new exercise --from`, and the commands that follow it."""

import json
import subprocess
import sys
import zipfile

import pytest
from adopting import encoded

from grader.base.files import write_tree

SOLUTION = "def top(items):\n    return max(items)\n"
TESTS = "from ranks import top\ndef test_top():\n    assert top([1, 3, 2]) == 3\n"


@pytest.fixture
def run(cli, tmp_path):
    write_tree(tmp_path / "old", encoded({"ranks.py": SOLUTION, "test_ranks.py": TESTS}))

    def run(*arguments, code=0):
        done = cli(*arguments, "--course", "course", cwd=tmp_path)
        assert done.returncode == code, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    return run


ADOPT = ("new", "exercise", "ranks", "--from", "old")


@pytest.mark.slow
def test_everything_works_straight_after(run, tmp_path):
    assert "gets 1 of 1 points" in run(*ADOPT)
    assert "the starter gets 0" in run("verify")
    write_tree(
        tmp_path / "class", encoded({"a.py": SOLUTION, "b.py": SOLUTION.replace("max", "min")})
    )
    assert "mean 0.5" in run("batch", "ranks", "class", "--out", "out")
    run("release", "ranks", "--to", "gradescope.zip", "--gradescope")
    run("release", "ranks", "--to", "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert not any("test_ranks" in name for name in bundle.namelist())
        assert b"max" not in bundle.read("ranks.py")
        bundle.extractall(tmp_path / "student")
    check = [sys.executable, "-m", "grader", "check"]
    done = subprocess.run(check, cwd=tmp_path / "student", capture_output=True, encoding="utf-8")
    assert "no public checks" in done.stdout, done.stdout + done.stderr


def test_a_file_that_is_listed_as_public_runs_in_check(run, cli, tmp_path):
    run(*ADOPT)
    manifest = tmp_path / "course/solutions/ranks/exercise.toml"
    public = b'public_checks = ["checks/test_ranks.py"]'
    manifest.write_bytes(manifest.read_bytes().replace(b"public_checks = []", public))
    run("build")
    run("start", "ranks", "work")
    (tmp_path / "work/ranks.py").write_text(SOLUTION.replace("max", "min"), encoding="utf-8")
    assert "top([1, 3, 2]) expected 3 got 1" in run("check", "work", code=1)


def test_a_failing_solution_or_an_unclear_folder_makes_nothing(run, tmp_path):
    (tmp_path / "old/ranks.py").write_text(SOLUTION.replace("max", "min"), encoding="utf-8")
    assert "The solution fails test_top" in run(*ADOPT, code=1)
    (tmp_path / "old/test_ranks.py").unlink()
    (tmp_path / "old/ranks.py").unlink()
    tests = "import data, utils\ndef test_it():\n    assert utils.f() == data.N\n"
    files = {"data.py": "N = 1\n", "utils.py": "def f(): return 1\n", "tests.py": tests}
    write_tree(tmp_path / "old", encoded(files))
    assert "Name each with --submit" in run(*ADOPT, code=2)
    assert not (tmp_path / "course").exists()


def notebook(*cells):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    text = {"cell_type": "markdown", "metadata": {}, "source": "# Ranks"}
    listed = [text, *(code | {"source": cell} for cell in cells)]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": listed})


def test_a_notebook_is_graded_and_its_cell_is_named(run, tmp_path):
    run(*ADOPT)
    before = ["!pip install x\n%time 1", "oops(", "top([])", "%%bash\nls -l /"]
    for solution, said in [
        (SOLUTION, "Score: 1 / 1"),
        ("x = 1\n" + SOLUTION.replace("max", "min"), "One cause: Week 3.ipynb, cell 6, line 3"),
    ]:
        (tmp_path / "Week 3.ipynb").write_text(notebook(*before, solution), encoding="utf-8")
        report = run("grade", "ranks", "Week 3.ipynb")
        assert said in report and "Cell 3 was skipped" in report
        assert "Week 3.ipynb, cell 4, line 1" in report
    (tmp_path / "Week 3.ipynb").write_bytes(b"{")
    assert "cannot be read as a notebook" in run("grade", "ranks", "Week 3.ipynb", code=1)
