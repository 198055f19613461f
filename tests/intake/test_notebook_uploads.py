"""The right notebook is found, however it was named and saved."""

import json

import pytest
from notebooks import RIGHT, STARTER, STUB, code, notebook, printed, work

from grader.base.cells import code_lines
from grader.base.errors import Refused
from grader.base.ipynb import read_cells
from grader.course.course import Course
from grader.intake.submission import prepare, require_attempt, unused_files

MINE, OLDER = work(), work(RIGHT.replace("+", "-"))
SCRIPT = b"def to_f(c):\n    return 1.8 * c + 32\n"


@pytest.fixture(scope="module")
def exercise(built_notebook_course):
    return Course.open(built_notebook_course).exercise("task")


@pytest.mark.parametrize(
    ("name", "others", "note"),
    [
        ("hw.ipynb", {}, ""),
        ("work.zip/week 3/hw.ipynb", {}, ""),
        ("hw (1).ipynb", {"hw.ipynb": STARTER}, "hw (1).ipynb was graded as hw.ipynb."),
        ("hw-Copy1.ipynb", {"hw.ipynb": STARTER}, "hw-Copy1.ipynb was graded as hw.ipynb."),
        ("Copy_of_hw.ipynb", {"notes.ipynb": OLDER}, "Copy_of_hw.ipynb was graded as hw.ipynb."),
        ("Untitled3.ipynb", {}, "Untitled3.ipynb was graded as hw.ipynb."),
        ("hw.ipynb.json", {}, "hw.ipynb.json was graded as hw.ipynb."),
        ("hw.py", {}, "hw.py was graded as hw.ipynb."),
        ("hw.ipynb", {"hw (2).ipynb": MINE.replace(b"\n", b"\r\n")}, ""),
        ("hw.ipynb", {"hw-checkpoint.ipynb": OLDER}, ""),
        ("hw-checkpoint.ipynb", {}, "Jupyter's own backup"),
        ("hw.ipynb", {"hw.py": SCRIPT}, "The notebook was graded, and hw.py was not."),
    ],
    ids=lambda value: str(value)[:24],
)
def test_the_work_is_found_and_kept_as_it_came(exercise, name, others, note):
    submission = prepare(exercise, {name: MINE, **others})
    require_attempt(exercise, submission)
    assert RIGHT.encode() in submission.files["hw.py"]
    assert next(iter(submission.handed_in.items())) == (name.rpartition("/")[2], MINE)
    assert len(submission.notes) == bool(note) and note in "".join(submission.notes)


@pytest.mark.parametrize("beside", [{}, {"hw.ipynb": STARTER}], ids=["alone", "with the starter"])
def test_an_exported_file_is_graded(exercise, beside):
    submission = prepare(exercise, {"hw.py": SCRIPT, **beside})
    assert submission.handed_in == submission.files == {"hw.py": SCRIPT}


@pytest.mark.parametrize(
    ("upload", "said"),
    [
        ({"hw.pdf": b"%PDF-"}, "has no hw.ipynb. It holds hw.pdf. Hand in hw.ipynb"),
        ({"hw (1).ipynb": STARTER}, "hw (1).ipynb is the starter"),
        ({"hw.ipynb": notebook()}, "hw.ipynb has no code"),
        ({"hw.ipynb": MINE[:99]}, "hw.ipynb cannot be read"),
        ({"hw.ipynb": b'{"cells": [1]}'}, "hw.ipynb cannot be read"),
        ({"hw.ipynb": MINE, "hw (1).ipynb": OLDER}, "could be the work: hw (1).ipynb, hw.ipynb."),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_refusal_names_the_notebook(exercise, upload, said):
    with pytest.raises(Refused) as refusal:
        require_attempt(exercise, prepare(exercise, upload))
    assert said in str(refusal.value) and "hw.py" not in str(refusal.value)


def test_a_written_answer_is_work(exercise):
    one, other = (prepare(exercise, {"hw.ipynb": work(STUB, text)}) for text in ("Yes.", "No."))
    require_attempt(exercise, one)
    assert one.digest != other.digest and one.hashes() != other.hashes()


def test_written_answers_beside_an_exported_file_are_kept(exercise):
    upload = {"hw.py": SCRIPT, "hw.ipynb": work(STUB, "Yes.")}
    assert prepare(exercise, upload).handed_in == upload


def test_megabytes_of_output_cost_nothing(exercise):
    upload = {"hw.ipynb": work(RIGHT, "", code("a", printed("x" * 2_000_000)))}
    submission = prepare(exercise, upload)
    assert submission.handed_in == upload and not unused_files(exercise, upload, submission)
    huge = work(RIGHT, "", code("a", printed("x" * 9_000_000)), code("b", printed("small")))
    submission = prepare(exercise, {"hw.ipynb": huge})
    kept = read_cells("hw.ipynb", submission.handed_in["hw.ipynb"])
    assert [len(cell.outputs) for cell in kept[4:]] == [0, 1] and kept[2].source == RIGHT
    assert "of these cells: 5." in submission.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_colabs_form_and_windows_encodings_give_the_same_code(exercise, encoding):
    document = json.loads(MINE)
    for cell in document["cells"]:
        cell |= {"source": "".join(cell["source"]).replace("\n", "\r\n"), "metadata": {"id": "x"}}
    saved = json.dumps({"nbformat": 4, "nbformat_minor": 0, **document}).encode(encoding)
    assert (
        prepare(exercise, {"hw.ipynb": saved}).files == prepare(exercise, {"hw.ipynb": MINE}).files
    )


def test_code_under_a_misspelt_kind_is_still_graded(exercise):
    saved = MINE.replace(b'"code"', b'"Code "')
    assert RIGHT.encode() in prepare(exercise, {"hw.ipynb": saved}).files["hw.py"]


def test_a_notebook_in_the_old_format_is_read(exercise):
    cell = {"cell_type": "code", "input": RIGHT, "language": "python", "outputs": []}
    old = {"metadata": {}, "nbformat": 3, "nbformat_minor": 0, "worksheets": [{"cells": [cell]}]}
    source = prepare(exercise, {"hw.ipynb": json.dumps(old).encode()}).files["hw.py"].decode()
    assert code_lines(source) == code_lines(RIGHT)
