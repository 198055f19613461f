"""What decides a grade's place and its life: the order of arrival, and the grading code alone."""

import shutil
import time

import pytest
from toy import RIGHT, WRONG
from week import week  # noqa: F401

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
