"""Exercises that aea046c adopted keep their points, and `verify` names each difference."""

import json
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def run(cli, tmp_path):
    course = shutil.copytree(HERE / "aea046c" / "course", tmp_path / "course")
    return lambda *arguments: cli(*arguments, "--course", course)


def grade(run, name, work):
    return json.loads(run("grade", name, HERE.parent / "cases" / work, "--json").stdout)


def test_points_stay_and_their_differences_are_told(run):
    result = grade(run, "gradescope_scores", "gradescope-scores/old")
    assert (result["points"], result["max_points"]) == (25, 25)
    told = run("verify", "gradescope_scores")
    assert told.returncode == 1 and "ok    starter/ is current" in told.stdout
    assert "test_no_weight is worth 0 points on Gradescope, and 1 point here" in told.stdout
    assert "gives 6 points under Gradescope's runner, and gives 4 points here" in told.stdout


def test_settings_that_were_passed_over_are_told(run):
    assert grade(run, "pytest_ini", "pytest-ini/old")["max_points"] == 2
    told = run("verify", "pytest_ini").stdout
    assert "check_half (1 point) is run by pytest, and is not graded here" in told
    assert "test_extra (1 point) is graded here, and is not run by pytest" in told
    assert run("verify", "pytest_ini", "--accept").returncode == 0
    assert grade(run, "pytest_ini", "pytest-ini/old")["points"] == 2


def test_the_instructors_copy_no_longer_reaches_the_student(run):
    result = grade(run, "compared_with_solution", "compared-with-solution/student")
    assert (result["points"], result["max_points"]) == (0, 10)
    assert run("verify", "compared_with_solution").returncode == 0


def test_an_edit_of_the_starter_is_kept(run, tmp_path):
    starter = tmp_path / "course/starter/pytest_ini/calc.py"
    starter.write_bytes(edited := b"# Read chapter 2 first.\n" + starter.read_bytes())
    assert run("build", "pytest_ini").returncode == 0 and starter.read_bytes() == edited
