import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import toy
from msgspec.structs import replace
from week import SETTINGS, week  # noqa: F401

from grader.base.errors import UserError
from grader.classroom.terms import open_out
from grader.intake.submission import Submission
from grader.lms.roster.member import ClassMember
from grader.record.attempts import Attempt, Grade, packed
from grader.record.locks import sole_owner
from grader.record.opening import opened
from grader.record.queue import Task
from grader.scores.result import Person, Result
from grader.scores.rules import Change

BLANK = Result(
    exercise="e", title="E", student=Person(""), status="missing", points=0, max_points=10, score=0
)
ANN = ClassMember("ann", key=1)


@pytest.fixture
def record(tmp_path):
    with opened(tmp_path / "grader.sqlite3") as term:
        record = term.add_record("out")
        record.facts.set("_blank", BLANK)
        term.save_person(ClassMember("ann"))
        yield record


def hand_in(record, text):
    submission = Submission({"a.py": text})
    attempt = record.attempts.add(Attempt(submission.digest), packed(submission))
    record.attempts.share(attempt, ANN)
    return record.recount(ANN)


def test_every_attempt_keeps_its_files(record):
    for text in (b"one", b"two", b"one"):
        last = hand_in(record, text)
    kept = [record.attempts.submission(one.digest).files for one in record.attempts.of(ANN)]
    assert kept == [{"a.py": b"one"}, {"a.py": b"two"}, {"a.py": b"one"}]
    assert record.attempts.counting(ANN).id == last.id == 3


def test_work_is_held_back_until_the_current_suite_has_graded_it(record):
    attempt, log = hand_in(record, b""), record.attempts
    graded = replace(BLANK, status="graded", points=7, score=7)
    assert record.result(ANN).status == "grader_error"
    log.save_grade(attempt, Grade("old", (), replace(graded, status="grader_error")))
    assert [one.id for one in record.outdated("old")] == [attempt.id]
    log.save_grade(attempt, Grade("old", (), graded))
    assert (record.outdated("old"), record.result(ANN).score) == ([], 7)
    record.term.queue.add(attempt.id, Task.REGRADE)
    assert record.result(ANN).status == "grader_error"
    assert record.result(ANN, for_student=True).score == 7


def test_the_latest_word_on_a_rule_counts_and_the_file_shows_it(week):
    week.hand_in("ann", toy.RIGHT)

    def due(*flags):
        said = week.batch(*flags, path="lms").partition("(Blackboard). ")[2]
        return said[:18], week.read("course.toml").partition("due.shapes = ")[2][1:11]

    assert due() == ("Due Fri 2026-10-02", "2026-10-02")
    assert due("--due", "2026-10-05") == due() == ("Due Mon 2026-10-05", "2026-10-05")
    due("--due", "2026-10-06")
    week.write("course.toml", SETTINGS.replace("10-02", "10-05"))  # back to what it said last
    assert due() == ("Due Mon 2026-10-05", "2026-10-05")
    assert due("--due", "none")[0].startswith("No due date.") and "due" not in week.read(
        "course.toml"
    )


def test_a_failed_transaction_leaves_nothing(record):
    with pytest.raises(UserError), record.term.transaction():
        record.term.save_person(ClassMember("bob"))
        raise UserError
    assert record.students() == [ANN]


def test_writers_on_several_connections_lose_nothing(record):
    def add(number):
        with open_out(record.out) as own, own.term.transaction():
            reason = f"{len(own.adjustments.in_force(ANN))}"
            own.adjustments.add(ANN, Change("points", reason, points=number))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(8)))
    reasons = [change.reason for change in record.adjustments.in_force(ANN).values()]
    assert (reasons, record.result(ANN).score) == (list("01234567"), 28)


def test_other_exercises_formats_and_folders_are_refused(week):
    week.write("class/ann.py", toy.RIGHT)
    week.write("mine/grades.csv", "a term's work")
    assert "holds no grades" in week.run("adjust", "mine", code=2)
    assert "grades.csv would be replaced" in week.batch("--out", "mine", code=2)
    week.write("mine/grader.sqlite3", "damaged" * 100)
    assert "is damaged" in week.run("adjust", "mine", code=2)
    assert "--from DIR" in week.run("restore", "mine", code=2)
    week.batch()
    assert "holds the grades for shapes" in week.run(
        "batch", "bet", "class", "--out", "out", code=2
    )
    with closing(sqlite3.connect(week.out / "grader.sqlite3")) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "later release" in week.adjust(code=2)


def test_one_owner_at_a_time(tmp_path):
    with sole_owner(tmp_path, "grading"), sole_owner(tmp_path, "mailing"):
        with pytest.raises(UserError, match="is grading"), sole_owner(tmp_path, "grading"):
            pass
        assert len(list(tmp_path.iterdir())) == 2
