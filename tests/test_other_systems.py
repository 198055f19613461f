"""Faults of Windows, macOS and older Linux that can be staged here. test_windows.py has more."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
import toy

from grader.base import files
from grader.course.course import Course
from grader.intake.submission import prepare
from grader.mail import server
from grader.practice.command import python_command


@pytest.mark.parametrize("name", ["aux.py", "nul", "data/COM1.txt", "con .py", "notes./a.txt"])
def test_a_name_that_windows_cannot_store_is_left_out(toy_course, name):
    exercise = Course.open(toy_course).exercise("shapes")
    upload = {"shapes.py": toy.RIGHT.encode(), name: b"x = 1", "auxiliary.py": b"x = 1"}
    assert set(prepare(exercise, upload).files) == {"shapes.py", "auxiliary.py"}


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    real, refusals = os.replace, [PermissionError(errno.EACCES, "in use")] * 2

    def held(source, target):
        if refusals:
            raise refusals.pop()
        real(source, target)

    draft, path = tmp_path / "draft", tmp_path / "report"
    draft.write_bytes(b"new")
    with monkeypatch.context() as windows:
        windows.setattr(os, "replace", held)
        windows.setattr(os, "name", "nt")
        files.replace_file(draft, path)
    assert path.read_bytes() == b"new"


def test_a_suggested_command_names_the_environments_python_not_the_base_one(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "orig_argv", ["/Library/Frameworks/Python.app/Python", "-m", "grader"])
    monkeypatch.setattr(sys, "executable", str(tmp_path / ".venv/bin/python"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    assert python_command(tmp_path).endswith(".venv/bin/python")


def test_a_mac_without_certificates_still_trusts_the_usual_authorities(tmp_path, monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "nothing"))
    assert server._trust(None).get_ca_certs() == []
    monkeypatch.setattr(sys, "platform", "darwin")
    assert len(server._trust(None).get_ca_certs()) > 50


def test_suits_reach_a_pipe_as_themselves_whatever_the_code_page():
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment.pop("PYTHONIOENCODING", None)
    work = Path(__file__).parents[1] / "examples/otto_offbyone"
    command = [sys.executable, "-m", "grader", "grade", "poker_hand", work, "--no-locate"]
    assert "A♠".encode() in subprocess.run(command, env=environment, capture_output=True).stdout


def test_a_rename_between_scratch_folders_works_with_the_first_landlock(cli, toy_course, tmp_path):
    oldest = "from grader.sandbox import paths\npaths.landlock_version = lambda: 1\n"
    moving = "import os, pathlib\nos.makedirs('a/b'); open('a/b/x', 'w').close()\n"
    moving += "os.rename('a/b', 'c'); pathlib.Path('c/x').replace('y'); open('y')\n"
    files.write_tree(
        tmp_path, {"sitecustomize.py": oldest.encode(), "shapes.py": (moving + toy.RIGHT).encode()}
    )
    arguments = ("grade", "shapes", tmp_path / "shapes.py", "--course", toy_course)
    assert "10 / 10" in cli(*arguments, env={"PYTHONPATH": str(tmp_path)}).stdout
