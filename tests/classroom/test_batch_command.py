"""`grader batch` and `grader adjust` as an instructor runs them. All students are invented."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import toy
from mailserver import wait_until
from week import DUE, ROSTER, Week

from grader.classroom.terms import open_out
from grader.record.locks import sole_owner


@pytest.fixture
def week(cli, toy_course, tmp_path):
    week = Week(cli, toy_course, tmp_path)
    week.write("class/ann/shapes.py", toy.RIGHT)
    week.write("class/renee/shapes.py", toy.WRONG)
    return week


def test_a_second_run_does_only_what_is_needed(week):
    assert "Graded 2 now." in week.batch()
    assert week.scores() == {"ann": 10, "renee": 6}
    assert "counts only two sides" in (week.out / "index.html").read_text(encoding="utf-8")

    before = week.snapshot()
    again = week.batch(env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Graded 0 now, 2 unchanged." in again and "_pytest" not in again
    assert week.snapshot() == before

    (week.out / "students/ann/report.html").unlink()
    (week.out / "students/ann/code/shapes.py").write_bytes(b"edited")
    (week.out / "students/ann/result.json").write_text("{}", encoding="utf-8")
    week.write("class/renee/shapes.py", toy.RIGHT)
    output = week.batch()
    assert "Graded 1 now" in output and "1 score changed:\n  renee: 6 -> 10" in output
    for path in (week.out / "students/ann").rglob("*.*"):
        assert path.read_bytes() == before[path][1]
    assert {path.name for path in week.snapshot().keys() - before} == {"grader.backup-2.sqlite3"}


def test_a_changed_suite_regrades_and_a_broken_one_changes_nothing(week):
    week.batch()
    before = week.snapshot()
    toy.write_course(week.course, {"shapes.py": toy.RIGHT + "\nperimeter = max\n"})
    assert "reference solution" in week.batch(*DUE, code=1)
    assert week.snapshot() == before
    swapped = toy.MANIFEST.replace("Area = 6", "Area = 8")
    public = toy.PUBLIC.replace("points=6", "points=8")
    toy.write_course(week.course, {"exercise.toml": swapped, "checks/test_public.py": public})
    assert "ann: 10 -> 12\n  renee: 6 -> 8" in week.batch()


def test_an_extension_lifts_the_penalty_and_adjustments_outlast_regrades(week):
    week.write("lms/Shapes_ann_attempt_2026-10-02-23-59-59_shapes.py", toy.RIGHT)
    week.write("lms/Shapes_renee_attempt_2026-10-03-00-20-00_shapes.py", toy.RIGHT)
    output = week.batch("--roster", "roster.csv", *DUE, path="lms", env={"TZ": "UTC"})
    assert "Due Fri 2026-10-02 23:59:59 PDT (America/Los_Angeles)." in output
    assert week.scores() == {"001": 10, "002": 9, "003": None}
    assert "9 -> 7.5" in week.adjust(
        "renee", "--points", "-1.5", "--for-student", "--reason", "No name"
    )
    assert "counts once" in week.adjust(
        "2", "--points=-1,5", "--for-student", "--reason", "No name"
    )
    assert "7.5 -> 8.5" in week.adjust("Renée Bee", "--days", "1", "--reason", "Ill")

    # Neither the roster nor the due date is given again.
    week.write("lms/Shapes_renee_attempt_2026-10-04-08-00-00_shapes.py", toy.WRONG)
    week.batch(path="lms")
    assert week.scores()["002"] == 8.5  # it is late, and would score less
    assert "8.5 -> 3.9" in week.adjust("renee", "--pick", 2, "--reason", "Asked")
    report = (week.out / "students/002/report.txt").read_text(encoding="utf-8")
    assert "-10% of 6 = -0.6" in " ".join(report.split())
    assert "3.9 -> 3.3" in week.adjust("renee", "--undo", "2")
    assert week.adjust().startswith("#1  Renée Bee (002, renee): -1.5 points on any attempt (No")
    moved = week.batch("--due", "2026-10-09", path="lms")
    assert "Graded 0 now" in moved and "3.3 -> 4.5" in moved

    week.write("old/Shapes_renee_attempt_2026-10-03-00-20-00_shapes.py", toy.RIGHT)
    assert "Later work from elsewhere still counts for: Renée" in week.batch(path="old")

    for arguments, fix in [
        (["ann", "--points", "2"], "--reason"),
        (["ann", "--points", "nan", "--reason", "x"], "+2 or -1.5"),
        (["ann", "--due", "2026-10-01", "--reason", "x"], "must end after"),
        (["ann", "--undo", "1"], "no adjustment #1"),
        (["nobody"], "No student"),
    ]:
        assert fix in week.adjust(*arguments, code=2)
    assert week.scores() == {"001": 10, "002": 4.5, "003": None}


def test_a_roster_added_later_and_a_match(week):
    week.write("class/mystery/shapes.py", toy.RIGHT)
    week.batch()
    week.adjust("renee", "--points", "+1", "--reason", "Talk")
    assert "--match mystery=STUDENT" in week.batch("--roster", "roster.csv", code=1)
    assert week.scores() == {"001": 10, "002": 7, "003": None}
    week.batch("--match", "mystery=nobody", code=2)
    week.batch("--match", "mystery=cy")
    (week.folder / "roster.csv").unlink()
    assert "the class list stays as it was" in week.batch()
    assert week.scores() == {"001": 10, "002": 7, "003": 10}


def test_git_credit_style_and_a_download_of_late_work(week):
    (week.folder / "class/ann/.git").mkdir()
    week.write("class/renee/shapes.py", "import os, re, sys, math\n" + toy.RIGHT)
    week.write("course.toml", "[style]\nmin_percent = 15\n")
    assert "Settings: course.toml" in week.batch()
    assert week.scores() == {"ann": 10, "renee": 8.5}
    assert "Graded 0 now" in week.batch("--git")
    week.write("late/cy/shapes.py", toy.RIGHT)
    week.write("late/dee/essay.txt", "No code.")
    assert "dee: The submission has no shapes.py" in week.batch(path="late", code=1)
    assert week.scores() == {"ann": 10.5, "renee": 9, "cy": 10, "dee": None}
    week.adjust("dee", "--points", "0", "--reason", "An essay")
    shutil.rmtree(week.folder / "class/renee")
    assert "renee is no longer in the download" in week.batch()
    assert week.scores() == {"ann": 10.5, "cy": 10, "dee": 0}


def test_a_grader_error_is_held_back_and_tried_again(week):
    broken = week.folder / "broken"
    fault = (
        f"import os\n    if os.path.exists({str(broken)!r}) and student.perimeter(1, 1) == 2:\n"
        "        os._exit(1)\n    student.expect"
    )
    hidden = toy.HIDDEN.replace("student.expect", fault)
    toy.write_course(week.course, {"checks/test_hidden.py": hidden})
    broken.touch()
    assert "Needs your attention:\n  renee: " in week.batch(code=1)
    assert week.scores() == {"ann": 10, "renee": None}
    assert "in need of attention: renee" in week.run("export", "out", "--to", "grades.csv")
    broken.unlink()
    output = week.batch()
    assert "Graded 1 now, 1 unchanged." in output and "renee: grader error -> 6" in output
    assert week.scores() == {"ann": 10, "renee": 6}
    week.write("class/renee/old/shapes (1).py", toy.RIGHT)
    (week.folder / "class/renee/shapes.py").rename(week.folder / "class/renee/old/shapes (2).py")
    assert "renee: 6 -> not graded" in week.batch(code=1)


def test_what_is_lacking_is_said_once(week):
    for number, name in enumerate(["Ann Able", "Cy Cee"]):
        week.write(f"moodle/{name}_{number}_assignsubmission_file/shapes.py", toy.RIGHT)
    output = week.batch(*DUE, path="moodle", code=1)
    assert "Ann Able (0); Cy Cee (1): Lateness is not known" in output
    assert output.count("worksheet") == 1 and "No trustworthy time" not in output
    assert "Add --roster FILE" in output


def test_rosters_and_due_dates_are_not_lost_in_silence(week):
    week.write("lms/Shapes_ann_attempt_2026-10-03-00-20-00_shapes.py", toy.RIGHT)
    week.write("lms/Shapes_ann_attempt_2026-10-03-00-20-00.txt", "")
    output = week.batch("--roster", "roster.csv", path="lms")
    assert "with --due and --timezone" in output and "Left out (a receipt): 1 file." in output
    assert "would overwrite" in week.run("export", "out", "--to", "roster.csv", code=2)
    assert "Cannot write" in week.run("export", "out", "--to", "roster.csv/x.csv", code=2)
    assert "Did you mean Cy Cee (003, cy)?" in week.adjust("Cee", code=2)
    week.write("mail.csv", "Student ID,Username,Email\n001,ann,ann@example.edu\n")
    assert "No longer used as a roster: roster.csv" in week.batch("--roster=mail.csv", path="lms")


def test_two_batches_at_once_share_one_worker(week):
    week.write("late/cy.py", toy.RIGHT)
    with ThreadPoolExecutor() as threads:
        with sole_owner(week.out, "grading"):
            first = threads.submit(week.batch)
            wait_until(lambda: "Took in" in week.cli("history", week.out).stdout)
            second = threads.submit(week.batch, path="late")
            wait_until(lambda: "download late" in week.run("history", "out"))
            assert not (first.done() or second.done())
        assert "Graded 2 now" in first.result() and "Graded" in second.result()
    assert week.scores() == {"ann": 10, "renee": 6, "cy": 10}


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_batch_carries_on(week):
    slow = "import time\ntime.sleep(0.1)\n"
    for number in range(6):
        week.write(f"class/s{number}/shapes.py", slow + (toy.WRONG if number % 2 else toy.RIGHT))
    command = [sys.executable, "-m", "grader", *week.arguments()]
    with subprocess.Popen(command, cwd=week.folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (week.out / "students/s1/result.json").exists():
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert all(json.loads(path.read_bytes()) for path in week.out.glob("students/*/result.json"))
    with open_out(week.out) as record:
        done = sum(result.status == "graded" for _, result in record.results())
    assert 3 <= done < 8
    assert f"Graded {8 - done} now, {done} unchanged." in week.batch()
    assert week.scores() == {"ann": 10, "renee": 6} | {f"s{n}": 10 - n % 2 * 4 for n in range(6)}
    assert len(list(week.out.glob("students/*/*"))) == 5 * 8


def test_a_grade_by_hand_is_not_added_to_later_work_in_silence(week):
    by_hand = ("cy", "--points", "9", "--reason", "On paper")
    week.batch("--roster", "roster.csv")
    week.adjust(*by_hand)
    week.write("class/cy/shapes.py", toy.RIGHT)
    assert "now added to graded work" in week.batch(code=1)
    assert "need your attention: Cy Cee" in week.run("export", "out", "--to", "grades.csv")
    assert "still 19" in week.adjust(*by_hand)
    assert "attention" not in week.batch()


def test_a_resubmission_does_not_keep_the_time_of_an_old_worksheet(week):
    head = "Identifier,Full name,Last modified (submission),Last modified (grade)\n"
    row = 'Participant 7,Ann Able,"{} October 2026, 9:00 AM",-\n'
    work = "moodle/Ann Able_7_assignsubmission_file/shapes.py"
    week.write("old.csv", head + row.format("Friday, 2"))
    week.write(work, toy.WRONG)
    week.batch("--roster", "old.csv", *DUE, path="moodle")
    week.write(work, toy.RIGHT)
    for _ in range(2):
        assert "Download the worksheet again" in week.batch(path="moodle", code=1)
    week.write("recent.csv", head + row.format("Monday, 5"))
    week.batch("--roster", "old.csv", "--roster", "recent.csv", path="moodle")
    assert list(week.scores().values()) == [7]


@pytest.mark.parametrize(
    "older, newer",
    [
        ("ableann_5_900_shapes.py", "ableann_5_901_shapes.py"),
        (
            "HW_ann_attempt_2026-10-01-09-00-00_shapes.py",
            "HW_ann_attempt_2026-10-02-09-00-00_shapes.py",
        ),
    ],
)
def test_an_older_download_counts_only_when_it_is_to_replace_the_others(week, older, newer):
    week.write(f"older/{older}", toy.WRONG)
    week.write(f"newer/{newer}", toy.RIGHT)
    week.batch("--roster", "roster.csv", *DUE, path="newer")
    assert "Later work from elsewhere still counts" in week.batch(path="older")
    assert week.scores()["001"] == 10
    week.batch("--replace", path="older")
    assert week.scores()["001"] == 6


def test_work_from_an_earlier_download_follows_a_corrected_id(week):
    week.batch("--roster", "roster.csv")
    week.adjust("renee", "--points", "+1", "--reason", "Talk")
    week.write("late/cy/shapes.py", toy.RIGHT)
    week.write("roster.csv", ROSTER.replace("002", "020"))
    week.batch(path="late")
    assert week.scores() == {"001": 10, "020": 7, "003": 10}


def test_a_downloads_earlier_attempt_counts_if_the_late_one_scores_less(week):
    week.hand_in("ann", toy.RIGHT)
    week.hand_in("ann", toy.WRONG, "10-04")
    week.batch("--roster", "roster.csv", *DUE, path="lms")
    assert week.scores()["001"] == 10
    assert "Graded 0 now" in (again := week.batch(path="lms")) and "elsewhere" not in again
    assert "10 -> 6" in week.adjust("ann", "--days", 2, "--reason", "Ill")
