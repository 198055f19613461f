"""Credit for a small slip, when the same work is graded again by another search."""

import json

import pytest
import toy
from msgspec.structs import replace

from grader.base.files import write_tree
from grader.classroom.grading import store_grade
from grader.classroom.terms import open_out
from grader.record.queue import Queued, Task

SLIP = toy.RIGHT.replace("return width * height", "return width + height")


@pytest.fixture
def batch(cli, toy_course, tmp_path):
    """Gives Ann's score. Her slip costs 6 points, of which 4 come back."""
    write_tree(tmp_path / "class", {"ann.py": SLIP.encode()})

    def run(*flags, settings="slips.max_percent = 20\n"):
        (toy_course / "course.toml").write_text(settings, encoding="utf-8")
        flags += ("--out", "out", "--course", toy_course, "--jobs", 1)
        done = cli("batch", "shapes", "class", *flags, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "out/students/ann/result.json").read_bytes())["score"]

    return run


def unproved(result):
    [cause] = result.causes
    cause = replace(cause, kind="unexplained", line=None, proved=False, small_slip=False)
    return replace(result, causes=(cause,), edits=())


def as_graded_before(out, change):
    """As if an earlier release had stored `change(result)`."""
    with open_out(out) as record:
        attempt = record.attempts.counting(record.students()[0])
        grade = record.attempts.grade(attempt)
        record.attempts.save_grade(attempt, grade._replace(key="old", result=change(grade.result)))


def test_given_credit_stands_with_its_line_unless_other_checks_fail(batch, tmp_path):
    assert batch() == 8
    with open_out(tmp_path / "out") as record:
        attempt = record.attempts.counting(ann := record.students()[0])
        grade = record.attempts.grade(attempt)

        def regraded(result):
            queued = Queued(attempt.id, record.id, None, Task.REGRADE, 0, 0)
            store_grade(record, queued, attempt, grade._replace(result=result))
            return record.result(ann)

        lost = unproved(grade.result)
        fault = replace(record.blank, status="grader_error")
        for before in ([], [fault], [fault, fault]):
            assert all(regraded(result).status == "grader_error" for result in before)
            now = regraded(lost)
            assert (now.score, now.causes[0].line, now.edits) == (8, 10, grade.result.edits)
            assert record.result(ann, summary=True).score == 8
        reworded = replace(grade.result.causes[0], explanation="Better words.")
        assert regraded(replace(grade.result, causes=(reworded,))).causes == (reworded,)
        both = tuple(replace(check, status="failed", points=0) for check in lost.checks)
        assert regraded(replace(lost, checks=both, points=0)).score == 0


def test_a_better_search_gives_the_line_but_no_new_credit(batch, tmp_path):
    batch()
    as_graded_before(tmp_path / "out", unproved)
    assert batch() == 4
    assert "line 10" in (tmp_path / "out/students/ann/report.txt").read_text(encoding="utf-8")
    assert [batch("--no-locate"), batch(), batch("--no-locate")] == [4, 8, 4]


def test_while_credit_is_off_the_latest_search_counts(batch, tmp_path):
    batch(settings="")
    as_graded_before(tmp_path / "out", unproved)
    assert [batch(settings=""), batch()] == [4, 8]
