"""A student who works in a notebook is told of that notebook, its cells and their lines."""

import os
import re
import subprocess
import sys
import zipfile

import pytest
from notebooks import RIGHT, STUB, notebook, work

from grader.base.installation import PACKAGE
from grader.intake import inbox
from grader.practice.checker import checking
from grader.practice.folder import StudentFolder
from grader.practice.hints import Help
from grader.practice.screen import print_practice_result
from grader.practice.start import start_exercise
from grader.practice.submit import submit


@pytest.fixture(scope="module")
def folder(built_notebook_course, tmp_path_factory):
    return start_exercise("task", tmp_path_factory.mktemp("mine"), built_notebook_course).folder


@pytest.fixture(scope="module")
def check(folder):
    with checking(StudentFolder.find(folder / "hw.ipynb")) as checker:

        def run(data, locate=False):
            (folder / "hw.ipynb").write_bytes(data)
            return checker.check(locate)

        yield run


@pytest.mark.parametrize(
    ("solution", "said"),
    [
        (STUB, "to_f() in hw.ipynb, cell 3, line 2, is not implemented"),
        (RIGHT.replace("c * FACTOR", "c * FACTR"), "2 | scaled = c * FACTR"),
        (RIGHT.replace("c * FACTOR", "c / 0"), "In hw.ipynb, cell 3:"),
        (RIGHT.replace("+", "-"), "in cell 3: line 1 to_f(c=0) starts"),
        (RIGHT.replace("to_f", "tof"), "hw.ipynb does not define to_f"),
        (RIGHT.replace("return ", ""), "line 3 of cell 3"),
        (RIGHT.replace("):", ")"), "cannot read its line 1. SyntaxError: expected ':'"),
    ],
    ids=["stub", "error", "heading", "walk", "misnamed", "no return", "syntax"],
)
def test_check_names_the_cell(check, capsys, solution, said):
    practice = check(work(solution), locate="of cell" in said)
    print_practice_result(practice, Help())
    screen = " ".join(capsys.readouterr().out.split())
    assert said in screen and "last saved" in screen
    assert not re.search(r"\bhw\.py|(from|import) hw", screen + practice.to_json().decode())


def test_checking_from_a_cell_leaves_no_note(check):
    practice = check(work(RIGHT, "Done.", "!python -m grader check"))
    assert practice.passed and len(practice.result.notes) == 1


def test_an_older_copy_in_the_folder_does_not_stop_the_check(check, folder):
    (copy := folder / "hw (1).ipynb").write_bytes(work(RIGHT.replace("+", "-")))
    practice = check(work())
    copy.unlink()
    assert practice.passed and practice.result.notes[0].startswith("Only hw.ipynb in this folder")


GUARD = 'if __name__ == "__main__":\n    '
BY_TABLE = "TABLE = []\ndef to_f(c):\n    return c * 9 / 5 + sum(TABLE)\n"


@pytest.mark.parametrize(
    "cells",
    [
        [RIGHT, GUARD + "FACTOR, FREEZING_POINT = 1.8, 32"],
        [BY_TABLE, "def setup():\n    TABLE.append(32)", GUARD + "setup()"],
        [BY_TABLE, "TABLE.append(32)", GUARD + "TABLE.append(float(input()))"],
        [BY_TABLE, "TABLE.append(32)", GUARD + "TABLE.clear()"],
    ],
    ids=["sets names", "sets up", "asks", "spoils"],
)
def test_a_main_block_is_run_if_the_work_needs_it(check, cells):
    practice = check(notebook(*cells))
    assert practice.passed and len(practice.result.notes) == 1


def test_wrong_work_is_explained_as_it_runs_in_jupyter(check):
    practice = check(notebook(RIGHT, GUARD + "FACTOR, FREEZING_POINT = 1.8, 23"))
    assert practice.result.points == 0 and practice.next.failure.actual == "23.0"


def test_submit_hands_in_the_notebook(folder, tmp_path):
    (folder / "hw.ipynb").write_bytes(work())
    (tmp_path / "ann").mkdir()
    inbox.write_label(tmp_path, "task")
    receipt = submit(folder, tmp_path, "ann")
    with zipfile.ZipFile(receipt.zip) as archive:
        assert archive.read("hw.ipynb") == work() and "hw.py" not in archive.namelist()
    assert not receipt.missing


@pytest.mark.slow
def test_plain_pytest_runs_the_checks(folder):
    (folder / "hw.ipynb").write_bytes(work(RIGHT.replace("c * FACTOR", "c and c * FACTR")))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(PACKAGE.parent)},
        capture_output=True,
        encoding="utf-8",
        timeout=200,
    )
    assert "1 failed, 1 passed" in done.stdout and "hw.ipynb, cell 3, line 2" in done.stdout
