"""What decides a grade's place and its life: the order of arrival, and the grading code alone."""

import shutil
import time

import pytest
from mailserver import smtp, text_of  # noqa: F401
from toy import RIGHT, WRONG
from week import (
    WITH_ADDRESSES,
    week,  # noqa: F401
)

from grader.classroom.receipts import take_upload
from grader.classroom.rules.sources import exercise_of
from grader.classroom.terms import open_out
from grader.grading import grader
from grader.intake.upload import Entry
from grader.scores.counting import in_the_running


def test_the_later_arrival_counts_after_the_clock_was_set_back(week):
    week.run("open", "shapes", "--out", "out", "--course", week.course)
    with open_out(week.out) as record:
        ann = record.students()[0]
        for text, clock in ((WRONG, time.time() + 600), (RIGHT, time.time())):
            files = [Entry("shapes.py", len(text), text.encode)]
            code = take_upload(record, exercise_of(record), ann, files, clock)
        attempts = record.attempts.handed_in_by([ann])
        assert [one.place for one in in_the_running(attempts, lambda _: False, False, None)] == [
            code
        ]


@pytest.mark.parametrize(
    ("file", "line", "expires"),
    [
        ("web/app.py", "EDITED = 1", False),
        ("judge/process/pool.py", "# A remark.", False),
        ("judge/process/pool.py", "EDITED = 1", True),
    ],
)
def test_only_what_can_change_a_grade_asks_for_a_regrade(
    tmp_path, monkeypatch, file, line, expires
):
    before = grader._grading_digest()
    copy = shutil.copytree(grader.PACKAGE, tmp_path / "grader", ignore=lambda *_: ["__pycache__"])
    (copy / file).write_bytes((copy / file).read_bytes() + f"\n{line}\n".encode())
    monkeypatch.setattr(grader, "PACKAGE", copy)
    assert (grader._grading_digest.__wrapped__() != before) == expires


def test_work_that_came_after_the_close_is_graded_once_an_extension_covers_it(week, smtp):
    week.write("roster.csv", WITH_ADDRESSES)
    week.write("inbox/ann/shapes.py", RIGHT)
    robot = [
        "robot",
        "shapes",
        "--course",
        week.course,
        "--inbox",
        "inbox",
        "--out",
        "out",
        "--once",
    ]
    robot += ["--settle", 0, "--smtp", (server := smtp()).url, "--from", "prof@example.edu"]
    times = ["--due", "2020-01-01", "--closes", "2020-01-02", "--timezone", "UTC"]
    week.run(*robot, "--roster", "roster.csv", *times)
    assert week.scores()["001"] is None and "is closed" in text_of(server.messages[0])
    week.adjust("ann", "--due", "2099-01-01", "--reason", "Ill")
    week.run(*robot)
    assert week.scores()["001"] == 10 and len(server.messages) == 2


def test_a_terms_grades_go_out_by_its_files_and_a_deduction_is_not_escaped(week):
    settings = 'timezone = "UTC"\nrosters = ["roster.csv"]\ndue.shapes = "2026-10-02"\n'
    week.write("course.toml", settings)
    week.run("open", "shapes", "--out", "out", "--course", week.course, "--state", "closed")
    week.hand_in("ann", RIGHT), week.hand_in("ann", RIGHT + "# Again\n", "10-03")
    week.hand_in("cy", RIGHT, "10-03")
    week.batch(path="lms")
    assert "10 -> 5" in week.adjust("ann", "--points", -5, "--reason", "Copied")
    week.write("course.toml", settings + "late.percent_per_day = 50\n")
    assert "9 -> 5" in week.run("export", ".", "--to", "term.csv") and ",cy,5," in week.read(
        "term.csv"
    )


def test_an_edit_that_was_taken_back_is_named_and_can_be_used_again(week):
    week.hand_in("ann", RIGHT)
    week.batch("--roster", "roster.csv", path="lms")
    week.write("roster.csv", week.read("roster.csv") + "004,Fay Fee,fay\n")
    week.batch(path="lms")
    week.run("history", "out", "--undo", 2)
    assert "roster.csv was taken back" in week.batch(path="lms") and "004" not in week.scores()
    assert "Fay Fee (004, fay) joins" in week.batch("--roster", "roster.csv", path="lms")
