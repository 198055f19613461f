"""`grader new`."""

import pytest

from grader.author import new
from grader.base.errors import UserError
from grader.base.files import read_tree


def test_what_it_makes_is_sound_at_once(cli, tmp_path):
    course = tmp_path / "Cours d'été"
    assert cli("new", course).returncode == 0
    # `statistics.py` would be hidden by the standard library's.
    assert cli("new", "exercise", "statistics", cwd=course).returncode == 0
    verified = cli("verify", "--course", course, "--jobs", 1)
    assert verified.returncode == 0, verified.stdout
    assert verified.stdout.count("the reference gets 10 of 10") == 2
    assert verified.stdout.count("1 of 1 mistakes in other solutions are diagnosed") == 2
    assert (course / "starter" / "statistics" / "my_statistics.py").is_file()


def test_an_exercise_brings_its_course_along(cli, tmp_path):
    assert cli("new", "01-Word-count", "--course", tmp_path / "cs1").returncode == 0
    assert cli("list", "--course", tmp_path / "cs1").stdout.split()[:2] == ["01-Word-count", "10"]


def test_an_exercise_never_lands_in_the_bundled_course(cli, tmp_path):
    done = cli("new", "exercise", "stray", cwd=tmp_path)
    assert done.returncode == 2 and "--course DIR" in done.stderr
    assert "stray" not in cli("list").stdout


@pytest.mark.parametrize("name", ["shapes", "Shapes", "../up", "two words", "", "é", "a/b"])
def test_a_taken_or_unfit_name_changes_nothing(toy_course, name):
    before = read_tree(toy_course.parent)
    with pytest.raises(UserError, match="exists already|cannot name an exercise"):
        new.new_exercise(toy_course, name)
    assert read_tree(toy_course.parent) == before
