"""An exercise whose starter is a notebook is built, checked and released as one."""

import io
import shutil
import zipfile

import nbformat
import pytest
from adopting import adopt_quickly, encoded
from notebooks import RIGHT, STARTER, TESTS, code, notebook, printed, text, work

from grader.author.build import stale_files, write_starter
from grader.author.bundle import student_bundle
from grader.author.gradescope import autograder_zip
from grader.author.verify import verify_exercise
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.base.ipynb import read_cells
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.course.settings import load_settings
from grader.practice.start import start_exercise


@pytest.fixture
def course(built_notebook_course, tmp_path):
    return shutil.copytree(built_notebook_course, tmp_path / "course")


def task(course):
    return Course.open(course).exercise("task")


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_students_get_the_notebook_and_no_python_file(course, tmp_path):
    exercise = task(course)
    assert start_exercise("task", tmp_path / "mine", course).to_write == ("hw.ipynb",)
    bundle = unzipped(student_bundle(exercise, load_settings(course)))
    for files in (read_tree(exercise.starter_folder), read_tree(tmp_path / "mine"), bundle):
        assert files["hw.ipynb"] == STARTER and "hw.py" not in files
    assert b"Write your code in `hw.ipynb`" in bundle["README.md"]
    write_tree(tmp_path, unzipped(autograder_zip(exercise, load_settings(course), "later", False)))
    for copy in (Exercise.from_student_folder(tmp_path / "mine"), task(tmp_path / "course")):
        assert (copy.stubs, copy.notebooks) == (exercise.stubs, exercise.notebooks)
    assert "# %% Cell 3 of hw.ipynb\ndef to_f(c):\n    raise" in exercise.stubs["hw.py"]
    assert "starter/task/hw.ipynb" in exercise.course_files()


@pytest.mark.slow
def test_it_is_verified(course):
    claims = {claim.text: claim.problems for claim in verify_exercise(task(course), False, 1)}
    assert "the starter gets 0" in claims and not any(claims.values())


def test_the_instructors_python_file_beside_it_is_neither_shipped_nor_lost(course):
    (own := course / "starter/task/hw.py").write_text(RIGHT, encoding="utf-8")
    assert "hw.py" not in write_starter(task(course)) and own.exists()
    assert not stale_files(task(course))


PRINTED = {
    "output_type": "stream",
    "name": "stdout",
    "text": RIGHT + "    return 1 + 2 + 3 + 4 + 5",
}


@pytest.mark.parametrize(
    ("file", "data", "said"),
    [
        ("hw.ipynb", work(RIGHT), "holds your solution"),
        ("hw.ipynb", STARTER[:50], "cannot be read as a notebook"),
        ("old.ipynb", work(RIGHT + "    return 1 + 2 + 3 + 4 + 5"), "old.ipynb would give"),
        ("hw.ipynb", work("", "", code("", PRINTED)), "hw.ipynb would give"),
    ],
    ids=["solved", "damaged", "a copy", "in an output"],
)
def test_no_answer_is_released(course, file, data, said):
    (course / "starter/task" / file).write_bytes(data)
    if "would give" in said:  # one or two lines in common count as chance
        with open(course / "solutions/task/hw.py", "a", encoding="utf-8") as reference:
            reference.write("    return 1 + 2 + 3 + 4 + 5\n")
    with pytest.raises(UserError, match=said):
        student_bundle(task(course), load_settings(course))


HELPER = "def scale(c):\n    return c * 9 / 5 + 0 * c"
SOLVED = notebook(
    text("# Temperatures\n\nWrite `to_f`. It starts like `return scale(c) + FREEZING`."),
    code("import math\nFREEZING = 32", printed("left over")),
    HELPER,
    'def to_f(c):\n    """In Fahrenheit."""\n    # add the offset\n    return scale(c) + FREEZING',
    code("to_f(37)", printed("98.6")),
    text("Why 32?\n\n**Answer:** Brine freezes at 0.\n\nSo water is above that."),
)
OWN = notebook(text("My words"), "def to_f(c):\n    ...")


def adopted_from(tmp_path, files):
    write_tree(tmp_path / "source", files)
    return adopt_quickly(tmp_path / "course", "task", tmp_path / "source", mutants=False).exercise


@pytest.mark.parametrize(
    "tests",
    [
        encoded({"test_hw.py": TESTS}),
        pytest.param({"examples.txt": b"to_f(0)\nto_f(100)\n"}, marks=pytest.mark.slow),
    ],
    ids=["tests", "examples"],
)
def test_a_solutions_notebook_becomes_a_starter_without_its_answers(tmp_path, tests):
    exercise = adopted_from(tmp_path, {"hw.ipynb": SOLVED, **tests})
    shipped = unzipped(student_bundle(exercise, load_settings(exercise.course)))
    nbformat.validate(nbformat.reads(shipped["hw.ipynb"].decode(), 4))
    cells = read_cells("hw.ipynb", shipped["hw.ipynb"])
    assert [cell.source for cell in cells] == [
        "# Temperatures\n\nWrite `to_f`. It starts like `...`.",
        *("", "", 'def to_f(c):\n    """In Fahrenheit."""\n    raise NotImplementedError', ""),
        "Why 32?\n\n**Answer:**\n\n*Your answer here.*",
    ]
    assert not any(cell.outputs for cell in cells) and b"Fill in `hw.ipynb`" in shipped["README.md"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solution", "starter"),
    [
        ("hw.ipynb", "starter/hw.ipynb"),
        ("hw.ipynb", "hw_starter.ipynb"),
        ("hw_solution.ipynb", "hw.ipynb"),
    ],
)
def test_the_instructors_starter_notebook_is_taken_as_it_is(tmp_path, solution, starter):
    files = {solution: SOLVED, starter: OWN, **encoded({"test_hw.py": TESTS})}
    assert adopted_from(tmp_path, files).own_starter == {"hw.ipynb": OWN}
