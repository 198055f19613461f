"""`grader solutions`. All students are invented."""

import re
import shutil
import zipfile
from pathlib import Path

import pytest
from toy import RIGHT, WRONG

from grader.author.learning import as_authored
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.classroom.solutions import adding
from grader.classroom.solutions.unnamed import Names, stripped
from grader.course.course import Course
from grader.lms.roster.member import ClassMember


def perimeter(body):
    return RIGHT.replace("return 2 * (width + height)", body)


SUMMED = perimeter("sides = [width, height] * 2  # Ann's idea\n    return sum(sides)")
WORK = {
    "ann": f'__author__ = "Ann"\n{SUMMED}',
    "ben": SUMMED.replace("sides", "edges"),
    "cyd": perimeter("return width + height + width + height"),
    "dee": perimeter("cyd_total = width * 2\n    return cyd_total + height * 2"),
    "eve": perimeter("return (width + height) * (2 if perimeter.__doc__ else 0)"),
    "fay": WRONG,
    "gus": RIGHT,
}


@pytest.fixture(scope="module")
def graded(cli, built_toy_course, tmp_path_factory):
    here = tmp_path_factory.mktemp("week")
    write_tree(here / "class", {f"{id}.py": text.encode() for id, text in WORK.items()})
    flags = ("--out", "out", "--course", built_toy_course, "--no-locate", "--jobs", 1)
    assert cli("batch", "shapes", "class", *flags, cwd=here).returncode == 0
    return here / "out"


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "out")


def test_right_work_is_added_once_unnamed_and_stays_from_students(cli, out, toy_course, tmp_path):
    correct = toy_course / "solutions/shapes/correct"
    write_tree(correct, {"class-based/shapes.py": RIGHT.encode(), "z/shapes.py": RIGHT.encode()})
    digest = Course.open(toy_course).exercise("shapes").digest
    said = cli("solutions", out, "--course", toy_course).stdout
    assert "Added 2 of 6" in said and "address: dee." in said and "docstrings: eve." in said
    assert re.search(r"that is there: (ann|ben), gus\.", said)
    exercise, files = Course.open(toy_course).exercise("shapes"), read_tree(correct)
    assert exercise.digest == digest
    assert [*exercise.authors_solutions()] == ["class-based", "z"]
    assert [*exercise.correct_solutions()] == ["class-based", "z", *exercise.class_solutions()]
    code = b"".join(one["shapes.py"] for one in exercise.class_solutions().values()).decode()
    assert "sum(" in code and not any(part in code for part in ("Ann", "#", '"""', "__author__"))
    assert "Added 0 of 6" in cli("solutions", out, "--course", toy_course).stdout
    assert read_tree(correct) == files
    to = tmp_path / "bundle.zip"
    assert cli("release", "shapes", "--course", toy_course, "--to", to).returncode == 0
    with zipfile.ZipFile(to) as bundle:
        own = [name for name in bundle.namelist() if name.endswith("shapes.py")]
        assert len(own) == 1 and b"sum(" not in bundle.read(own[0])


def test_the_most_different_comes_first_up_to_the_limit(out, toy_course, monkeypatch):
    monkeypatch.setattr(adding, "MOST", 1)
    assert [adding.add_solutions(out, toy_course).new for _ in range(2)] == [1, 0]
    [code] = read_tree(toy_course / "solutions/shapes/correct").values()
    assert b"sum(" in code


def test_an_error_leaves_nothing_half_made(out, toy_course, monkeypatch):
    before, rename = read_tree(toy_course), Path.replace

    def once(path, to):
        if any(to.parent.iterdir()):
            raise OSError("full")
        return rename(path, to)

    monkeypatch.setattr(Path, "replace", once)
    with pytest.raises(OSError, match="full"):
        adding.add_solutions(out, toy_course)
    assert read_tree(toy_course) == before and not list(toy_course.glob("solutions/*/.*"))


def test_a_wrong_folder_or_course_changes_nothing(cli, out, toy_course, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    before = read_tree(toy_course)
    for folder, course in ((empty, toy_course), (toy_course, toy_course), (out, empty)):
        done = cli("solutions", folder, "--course", course)
        assert done.returncode == 2 and "Traceback" not in done.stderr
    assert read_tree(toy_course) == before and not any(empty.iterdir())


def test_a_bundled_exercise_is_refused():
    with pytest.raises(UserError, match="grader copy bet"):
        as_authored(Course.open().exercise("bet"))


def test_prose_and_signatures_are_stripped():
    source = (
        '"Mine"\n__email__: str = "a"\nAUTHOR = "b"\n__all__ = []\nif 1:\n  "c"  # d\nelse: "e"'
    )
    assert stripped(source) == "__all__ = []\nif 1:\n    pass\nelse:\n    pass\n"


@pytest.mark.parametrize(
    ("code", "is_named"),
    [
        *((code, True) for code in ("reneeTotal = 1", "'By:\\nRenée'", "n = 500101", "rk7 = 0")),
        *((code, True) for code in ("'r@x.io'", "'Max King'", "'作者张三'", "maxking = 1")),
        *((code, False) for code in ("max(king, 12)", "serene = 5001")),
    ],
)
def test_names_ids_and_addresses_are_found(code, is_named):
    people = [ClassMember("00500101", "Renée Roy", "r@x.io", "rk7"), ClassMember("12", "Max King")]
    assert Names([*people, ClassMember("z", "张三")], "KING = 13").occur_in(code) == is_named
