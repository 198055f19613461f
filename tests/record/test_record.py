import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.classroom.classroom import adopt_rules
from grader.intake.submission import Submission
from grader.lms.roster.member import ClassMember
from grader.record.locks import is_grading, sole_owner
from grader.record.record import Attempt, Record
from grader.scores.result import Person, Result
from grader.scores.rules import Change, Rules

BLANK = Result(
    exercise="e", title="E", student=Person(""), status="missing", points=0, max_points=10, score=0
)
ANN = ClassMember("ann")


@pytest.fixture
def record(tmp_path):
    with Record.create(tmp_path, BLANK) as record:
        record.enrol(ANN)
        yield record


def test_every_distinct_attempt_keeps_its_files(record):
    for text in (b"one", b"two", b"one"):
        record.add_attempt("ann", Attempt(), Submission({"a.py": text}))
    kept = [record.submission(attempt.digest).files for attempt in record.attempts("ann")]
    assert kept == [{"a.py": b"one"}, {"a.py": b"two"}]
    assert record.attempt("ann") == record.attempts("ann")[0]


def test_work_is_held_back_until_the_current_suite_has_graded_it(record):
    submission = Submission({"a.py": b""})
    graded = replace(BLANK, student=ANN.person, status="graded", points=7, score=7)
    record.add_attempt("ann", Attempt(), submission)
    assert record.result(ANN).status == "grader_error"
    record.save_grade(submission.digest, "old", replace(graded, status="grader_error"), ())
    assert record.pending("old") == [(ANN, submission.digest)]
    record.save_grade(submission.digest, "old", graded, ())
    assert (record.pending("old"), record.result(ANN).score) == ([], 7)
    record.expire_grades("new")
    assert record.result(ANN).status == "grader_error"


def test_the_latest_word_on_a_rule_counts(record):
    file = Rules(due="2026-10-02", timezone="UTC")
    steps = [(file, None), (file, "2026-10-05"), (file, None), (None, None)]
    steps += [(replace(file, due="2026-10-09"), None), (None, "")]
    dues = [adopt_rules(record, rules, {"due": flag}).due for rules, flag in steps]
    assert dues == ["2026-10-02", *["2026-10-05"] * 3, "2026-10-09", ""]


def test_a_failed_transaction_leaves_nothing(record):
    with pytest.raises(UserError, match="named time zone"), record.transaction():
        record.enrol(ClassMember("bob"))
        adopt_rules(record, None, {"due": "2026-10-02"})
    assert (record.students(), record.rules) == ([ANN], Rules())


def test_writers_on_several_connections_lose_nothing(record):
    def add(number):
        with Record.open(record.out) as own, own.transaction():
            own.add_change("ann", Change("points", f"{len(own.changes('ann'))}", points=number))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(8)))
    assert [change.reason for change in record.changes("ann").values()] == list("01234567")
    assert record.result(ANN).score == 28


def test_other_exercises_formats_and_folders_are_refused(record, tmp_path):
    with pytest.raises(UserError, match="holds the grades for e"):
        Record.create(tmp_path, replace(BLANK, exercise="other"))
    with closing(sqlite3.connect(record.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="later release"):
        Record.open(tmp_path)
    (mine := tmp_path / "mine").mkdir()
    (mine / "grades.csv").write_bytes(b"a term's work")
    with pytest.raises(UserError, match="holds no grades"):
        Record.open(mine)
    with pytest.raises(UserError, match="grades.csv would be replaced"):
        Record.create(mine, BLANK)
    (mine / "grader.sqlite3").write_bytes(b"damaged" * 100)
    with pytest.raises(UserError, match="restore a copy"):
        Record.open(mine)


def test_one_owner_at_a_time(tmp_path):
    with sole_owner(tmp_path), pytest.raises(UserError, match="is grading"), sole_owner(tmp_path):
        pass
    with sole_owner(tmp_path), sole_owner(tmp_path, "mailing"):
        assert len(list(tmp_path.iterdir())) == 2


def test_a_format_2_record_learns_which_adjustments_were_replaced(record):
    for days in (3, 1):
        record.add_change("ann", Change("extension", "Ill", days=days))
    record.undo_change(1)
    record.run_script(
        """DROP TABLE marking; DROP TABLE allowances; DROP TABLE regrades;
        DROP INDEX students_by_team;
        ALTER TABLE students DROP COLUMN team; ALTER TABLE adjustments DROP COLUMN author;
        ALTER TABLE adjustments DROP COLUMN replaced_by; PRAGMA user_version = 2;
        UPDATE adjustments SET recorded = (SELECT max(undone) FROM adjustments)"""
    )
    with Record.open(record.out) as upgraded:
        assert [past.replaced_by for past in upgraded.change_history("ann")] == [2, None]
        assert [past.change.days for past in upgraded.change_history("ann")] == [3, 1]


def test_asking_whether_a_command_grades_is_not_taken_for_grading(tmp_path):
    assert not is_grading(tmp_path)
    with sole_owner(tmp_path):
        assert is_grading(tmp_path)
    with ThreadPoolExecutor(4) as threads:
        assert not any(threads.map(is_grading, [tmp_path] * 2000))
