"""nbgrader's source notebooks, adopted and graded without it."""

import json

import pytest
from importing import CASES, filled_in, import_quickly, imported, lost, saved  # noqa: F401
from notebooks import code, notebook, text

from grader.author.bundle import student_bundle
from grader.author.mutate import mutants
from grader.author.public_checks import public_checks_problem
from grader.base.errors import GraderError, UserError
from grader.base.files import read_tree, write_tree
from grader.course.settings import Settings
from grader.course.starter import starter_files
from grader.judge.ordinary.imported.kernel import places_of_tests


def cell(id, source, make=code, **flags):
    return make(source) | {"metadata": {"nbgrader": {"grade_id": id, "schema_version": 3, **flags}}}


def answer(id, start, solution):
    indent = "    " * start.endswith(":")
    lines = ["### BEGIN SOLUTION", solution, "### END SOLUTION"]
    return cell(id, "\n".join([start, *(indent + line for line in lines)]), solution=True)


CELLS = [
    text("# Squares (4 points)"),
    cell(
        "given",
        "from nose.tools import assert_equal\nimport math\nLIMIT = 3\n"
        "def close(a, b):\n    return math.isclose(a, b)",
        locked=True,
    ),
    answer("squares", "def squares(n):", "return [k * k for k in range(1, n + 1)]"),
    cell(
        "first",
        '"""squares is right."""\nassert_equal(squares(2), [1, 4])\nsize = 4\n'
        "### BEGIN HIDDEN TESTS\nassert squares(size + 73)[-1] == 5929\n### END HIDDEN TESTS",
        grade=True,
        points=2,
    ),
    answer("total", "def total(n):", "return sum(squares(n))"),
    cell(
        "uses",
        "kept = squares\ndel squares\ntry:\n    total(1)\nexcept NameError:\n    pass\nelse:\n"
        "    raise AssertionError('total must use squares')\nfinally:\n    squares = kept",
        grade=True,
        points=1,
    ),
    text("## Variables"),
    answer("x1", "# x is the total up to LIMIT", "x = total(LIMIT)"),
    cell(
        "early",
        "assert 'x' in globals()\nassert math.isclose(x, 14) or close(x, 14)",
        grade=True,
        points=1,
    ),
    answer("x2", "# x is now twice the size", "x = size * 2"),
    cell("partly", "(x == 8) + (x % 2 == 0) / 2 + (x > 0) / 2", grade=True, points=2),
    cell("why", "Since it is a model answer.", text, grade=True, solution=True, points=1.5),
    cell(
        "draw",
        "Draw it.\n=== BEGIN MARK SCHEME ===\nAxes: 1\n=== END MARK SCHEME ===",
        text,
        task=True,
        points=1,
    ),
]
RIGHT = {
    "def squares": "def squares(n):\n    return [(k + 1) ** 2 for k in range(n)]",
    "def total": "def total(n):\n    return sum(squares(n))",
    "# x is the": "x = total(LIMIT)",
    "# x is now": "x = size + size",
}


@pytest.fixture(scope="module")
def grade(imported):
    files = {"source/hw/hw.ipynb": notebook(*CELLS), "submitted/ada/hw/hw.ipynb": notebook(*CELLS)}
    return imported(files | {"source/hw/picture.png": b"\x89PNG"})


def cells(grade, **changes):
    answers = RIGHT | {key.replace("_", " "): new for key, new in changes.items()}
    return filled_in(grade.exercise.own_starter["hw.ipynb"], answers)


def graded(grade, cells):
    return grade({"hw.ipynb": saved(cells)})


def test_the_points_rubric_and_categories_come_over(grade):
    assert grade.exercise.categories == {"Squares": 3, "Variables": 3}
    assert grade.exercise.rubric == {"Variables (why)": 1.5, "Variables (draw)": 1}
    assert not grade.adoption.comparison.findings
    assert graded(grade, cells(grade)).points == 6


def test_students_get_no_answer_hidden_test_or_others_work(grade):
    files = starter_files(grade.exercise)
    assert {"hw.ipynb", "picture.png"} <= files.keys()
    for secret in (b"k * k", b"5929", b"model answer", b"Axes"):
        assert not [name for name, data in files.items() if secret in data]
    assert not [name for name in read_tree(grade.exercise.folder) if "submitted" in name]
    assert student_bundle(grade.exercise, Settings())


def test_a_wrong_answer_to_a_hidden_test_loses_its_cell(grade):
    result = graded(grade, cells(grade, def_squares="def squares(n):\n    return [1, 4, 9][:n]"))
    assert lost(result) == {"test_first_2": 2}
    assert [check.hidden for check in result.checks[:2]] == [False, True]


def test_a_test_can_take_a_function_away(grade):
    own = "def total(n):\n    return n * (n + 1) * (2 * n + 1) // 6"
    assert lost(graded(grade, cells(grade, def_total=own))) == {"test_uses": 1}


def test_the_last_value_of_a_test_cell_is_partial_credit(grade):
    result = graded(
        grade, filled_in(grade.exercise.own_starter["hw.ipynb"], RIGHT | {"# x is now": "x = 6"})
    )
    assert lost(result) == {"test_partly": 1}
    assert (result.causes[0].cell, result.causes[0].file) == (10, "hw.ipynb")


def test_edited_deleted_and_copied_cells_change_nothing(grade):
    work = cells(grade)
    work[1]["source"], work[3]["source"] = ["LIMIT = 100"], ["squares = None"]
    copy = work[5] | {"source": ["print('mine')"]}
    result = graded(grade, [*work[:5], copy, *work[5:8], *work[9:]])
    assert result.points == 6 and result.notes[0].endswith("not in cell 2; 4.")


def test_a_notebook_that_lost_its_ids_has_its_tests_in_their_places(grade):
    assert graded(grade, [one | {"metadata": {}} for one in cells(grade)]).points == 6


def test_a_students_own_library_or_agreeable_object_does_no_tests_work(grade):
    forged = (
        "class Yes:\n    __eq__ = isclose = lambda *a: True\nmath = Yes()\nx = 1\nclose = "
        "Yes().isclose"
    )
    work = filled_in(grade.exercise.own_starter["hw.ipynb"], RIGHT | {"# x is the": forged})
    assert lost(graded(grade, work)) == {"test_early": 1}


@pytest.mark.parametrize(
    ("source", "status", "line"),
    [
        ("y = 1\ny = totl(LIMIT)\nx = 14", "error", 2),
        ("raise NotImplementedError()", "error", None),
        ("y = 1\nx = total(LIMIT", "error", 2),
    ],
)
def test_an_error_ends_its_cell_and_is_the_reason(grade, source, status, line):
    work = filled_in(grade.exercise.own_starter["hw.ipynb"], RIGHT | {"# x is the": source})
    result = graded(grade, work)
    assert lost(result) == {"test_early": 1}
    [check] = [check for check in result.checks if check.status != "passed"]
    assert (check.status, result.causes[0].line) == (status, line)


def test_a_failed_import_skips_only_its_line(grade):
    source = "import not_installed\nnot_installed.show()\nx = total(LIMIT)"
    result = graded(
        grade, filled_in(grade.exercise.own_starter["hw.ipynb"], RIGHT | {"# x is the": source})
    )
    assert result.points == 6 and "hw.ipynb, cell 8, line 1" in " ".join(result.notes)


def test_a_cell_that_ends_python_costs_only_what_needs_it(grade):
    work = cells(grade)
    assert graded(grade, [*work[:7], "import os\nos._exit(1)", *work[7:]]).points == 6


@pytest.mark.slow
def test_the_public_checks_work_in_a_students_folder(grade):
    assert not public_checks_problem(grade.exercise)


@pytest.mark.slow
def test_a_slip_gets_its_line_in_a_function_and_in_a_variable(imported):
    grade = imported({"hw.ipynb": notebook(*CELLS)}, locate=True)
    slips = {"def squares": "def squares(n):\n    return [k * k for k in range(1, n)]"}
    for change, place in ((slips, (3, 2)), ({"# x is the": "y = 2\nx = total(LIMIT + 1)"}, (8, 2))):
        work = filled_in(grade.exercise.own_starter["hw.ipynb"], RIGHT | change)
        assert [(c.cell, c.line) for c in graded(grade, work).causes] == [place]


@pytest.mark.slow
def test_a_test_can_look_at_a_plot_and_at_a_table_too_large_to_copy(imported):
    looks = "draw()\nassert len(plt.gca().lines) == 1\nassert isinstance(df, pd.DataFrame)\n"
    looks += "assert df.shape == (500_000, 2) and df['a'].max() == 499_999"
    start = "import pandas as pd, matplotlib.pyplot as plt\nplt.plot([3, 4])"
    solution = "df = pd.DataFrame({'a': range(500_000), 'b': 1})\ndef draw(): plt.plot([1, 2])"
    made = [start, answer("a", "", solution), cell("t", looks, grade=True, points=1)]
    grade = imported({"hw.ipynb": notebook(*made)})
    assert (grade.adoption.points, grade.adoption.left_out) == (1, {})
    for wrong in (solution.replace("plot(", "bar([1, 2], "), solution.replace("e(5", "e(1, 5")):
        assert grade({"hw.ipynb": notebook(start, wrong)}).points == 0


@pytest.mark.slow
def test_a_slip_gets_its_cell_in_a_notebook_that_is_too_slow_to_trace(imported):
    busy = "for n in range(500_000):\n    pass"
    made = [
        busy,
        answer("a", "def f(n):", "return n + 1"),
        cell("t", "assert f(1) == 2", grade=True, points=1),
    ]
    grade = imported({"hw.ipynb": notebook(*made)}, locate=True)
    [cause] = grade({"hw.ipynb": notebook(busy, "def f(n):\n    return n - 1")}).causes
    assert cause.cell == 2


@pytest.mark.slow
def test_it_works_in_webassembly(imported):
    grade = imported({"hw.ipynb": notebook(*CELLS)}, sandbox="wasm")
    assert graded(grade, cells(grade)).points == 6
    assert lost(graded(grade, cells(grade, def_total="total = lambda n: 14"))) == {"test_uses": 1}


def test_a_mutant_keeps_the_places_of_the_tests(grade):
    source = grade.exercise.reference()["hw.py"].decode()
    places = [places_of_tests(mutant.source) for mutant in mutants("hw.py", source)]
    assert places and all(one == places_of_tests(source) for one in places)


@pytest.mark.slow
def test_the_case_graded_cells_is_adopted(tmp_path):
    adoption = import_quickly(tmp_path, CASES / "graded-cells/old")
    assert (adoption.points, adoption.exercise.to_hand_in) == (2, ("lab.ipynb",))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (notebook(*CELLS)[:-40], "hw.ipynb cannot be read as a notebook"),
        (
            notebook(*CELLS).replace(b"### END HIDDEN TESTS", b""),
            "cell 4: `BEGIN HIDDEN TESTS` has no",
        ),
        (notebook(*CELLS).replace(b'"points": 2', b'"points": "two"'), "cell 4: Its points are no"),
        (notebook(*CELLS, CELLS[3]), "Another cell has its id, first"),
        (
            json.dumps(
                json.loads(notebook(*CELLS)) | {"metadata": {"kernelspec": {"language": "R"}}}
            ).encode(),
            "for R",
        ),
    ],
    ids=["cut off", "no end", "points", "twice", "language"],
)
def test_a_damaged_notebook_makes_nothing(tmp_path, data, message):
    write_tree(tmp_path / "old", {"hw.ipynb": data})
    with pytest.raises((UserError, GraderError), match=message):
        import_quickly(tmp_path / "course", tmp_path / "old")
    assert not (tmp_path / "course").exists()
