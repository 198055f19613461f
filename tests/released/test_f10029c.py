"""What users stored with version 1 of every format opens whole. These tests stay for good."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from guides import ROOT
from mailserver import USER, smtp, text_of  # noqa: F401

FROZEN = Path(__file__).with_name("f10029c")
BATCH = ("batch", "leap_years", "download", "--out", "out", "--course", "course")
ROBOT = ("robot", "leap_years", "--inbox", "inbox", "--out", "out", "--course", "course")


def read(path):
    return path.read_text(encoding="utf-8")


def grade_of(text):
    """All of a result.json that is a grade, and none of its wording."""
    result = json.loads(text)
    return (
        [result[key] for key in ("status", "points", "score", "late", "categories", "student")],
        [(check["id"], check["status"], check["points"]) for check in result["checks"]],
        [(adjustment["kind"], adjustment["points"]) for adjustment in result["adjustments"]],
        [diagnosis["id"] for diagnosis in result["diagnoses"]],
    )


def grades(folder):
    found = {p.parent.name: grade_of(read(p)) for p in folder.glob("out/students/*/result.json")}
    assert len(found) == 7
    return found


@pytest.fixture
def here(tmp_path):
    here = shutil.copytree(FROZEN, tmp_path.resolve() / "here")
    with closing(sqlite3.connect(here / "out/grader.sqlite3")) as record, record:
        for table, column in (("facts", "value"), ("attempts", "attempt")):
            update = f"UPDATE {table} SET {column} = replace({column}, '@HERE@', ?)"
            record.execute(update, [here.as_posix()])
    os.utime(here / "inbox/eve/leap_years.py", (0, 0))  # or the copy would be a new attempt
    return here


@pytest.fixture
def run(cli, here):
    def run(*arguments, code=0):
        done = cli(*arguments, cwd=here)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def server(smtp):  # noqa: F811
    server = smtp()
    server.flags = ("--smtp", server.url, "--from", USER)
    return server


def test_out_has_the_same_grades_and_adjustments_and_mails_nothing(here, run, server):
    assert run("adjust", "out") == read(here / "expected/adjust.txt")
    run("export", "out", "--to", "export.csv")
    assert read(here / "export.csv") == read(here / "expected/export.csv")
    assert "6 reports" in run("mail", "out", "--send", *server.flags)
    assert server.recipients == []


def test_a_regrade_moves_no_score_and_mails_only_what_then_changes(here, run, server):
    shutil.rmtree(here / "out/students")
    assert "Graded 5 now" in run(*BATCH)
    assert grades(here) == grades(FROZEN)
    assert read(here / "out/grades.csv") == read(FROZEN / "out/grades.csv")
    run("mail", "out", "--send", *server.flags)
    assert server.recipients == []
    assert "2.7 -> 2.4" in run("adjust", "out", "bob", "--undo", 1)
    run("mail", "out", "--send", *server.flags)
    assert server.recipients == ["bob@example.edu"]


def test_the_robot_answers_nothing_twice_and_goes_on_counting(here, run, server):
    once = (*ROBOT, "--once", "--settle", 0, *server.flags)
    run(*once)
    run("mail", "out", "--send", *server.flags)
    assert server.recipients == [] and grades(here) == grades(FROZEN)
    shutil.copy(here / "student/leap_years.py", here / "inbox/eve")
    run(*once)
    [message] = server.to("eve@example.edu")
    assert "Attempt 3" in text_of(message)


def test_the_course_still_verifies_and_can_be_released(here, run):
    assert "the reference gets 10 of 10" in run("verify", "--course", "course")
    run("release", "leap_years", "--to", "bundle.zip", "--course", "course")
    assert (here / "bundle.zip").is_file()


def test_a_copied_exercise_grades_alike_and_reads_a_dataset_file(here, run):
    grade = ("grade", "poker_hand", ROOT / "examples/class/wanda_wheelless.py", "--json")
    expected = grade_of(read(here / "expected/copied.json"))
    assert grade_of(run(*grade, "--course", "copied")) == expected
    (here / "own.txt").write_text("A♠ 2♣ 3♠ 4♦ 5♣ 4\n", encoding="utf-16")
    own = json.loads(run(*grade, "--course", "copied", "--dataset", "own.txt"))
    assert any("A♠ 2♣ 3♠ 4♦ 5♣" in check["message"] for check in own["checks"])


def test_a_students_folder_keeps_its_checks_hints_and_pytest(here, run):
    checked = run("check", "student", "--json", code=1)
    assert grade_of(checked) == grade_of(read(here / "expected/check.json"))
    assert "(2 of " in run("hint", "student")
    tested = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=here / "student", capture_output=True, text=True
    )
    assert tested.returncode == 1
    assert "is_leap(2024)" in tested.stdout and "remain unchecked" in tested.stdout
