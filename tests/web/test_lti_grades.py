"""Grades go back to the LMS by themselves: which ones, and whatever the LMS does meanwhile."""

import threading
import time
from datetime import datetime

import pytest
from flask import request
from launching import LMS_PAGE, UNMARKED, connected, enter, start, tied  # noqa: F401
from mailserver import wait_until
from serving import SETTINGS, STAFF
from toy import RIGHT, WRONG

from grader.base.files import write_tree

GRADES = f"{LMS_PAGE}/grades/out"
PAST = UNMARKED.replace("2099-10-02", "2020-10-02")


def settle(site):
    """Wait until the outbox has looked at every score."""

    def is_done():
        with site.record() as term:
            return not (term.records()[0].deliveries.unsent() or term.queue.count(None))

    wait_until(is_done)


def sent(site):
    settle(site)
    return [score.get("scoreGiven") for score in site.lms.posts]


def test_each_change_is_sent_once_and_in_order(tied):
    lms, ann = tied.lms, enter(tied, "ann")
    ann.hand_in(WRONG)
    assert sent(tied) == [6]
    ann.hand_in(RIGHT)
    wait_until(lambda: lms.grade("ann") == 10)
    ann.hand_in(f"{RIGHT}# The same score.\n")
    assert sent(tied) == [6, 10]
    assert (
        abs(
            datetime.fromisoformat(lms.posts[0]["submission"]["submittedAt"]).timestamp()
            - time.time()
        )
        < 600
    )
    assert "Ann Able Sent" in (page := tied.prof.read(GRADES)) and "1 sent, 0 waiting" in page

    lms.caps = True
    tied.adjust("ann", "--points", "+2", "--reason", "Found a typo")
    assert sent(tied) == [6, 10, 12] and "has capped it at 10" in tied.prof.read(GRADES)
    tied.adjust("ann", "--excuse", "--reason", "Ill")
    assert sent(tied) == [6, 10, 12, None] and lms.grade("ann") is None
    assert lms.calls.count("/columns/1/lineitem/scores") == 4  # none came within a second


def test_a_kill_between_grading_and_sending_and_a_second_run(tied):
    lms, is_back = tied.lms, threading.Event()
    lms.trouble = lambda: (is_back.wait(60), ("", 503))[1] if "scores" in request.path else None
    enter(tied, "ann").hand_in(RIGHT)
    wait_until(lambda: "/columns/1/lineitem/scores" in lms.calls)
    enter(tied, "cy").hand_in(WRONG)  # while the LMS hangs
    assert "0 sent, 2 waiting" in tied.prof.read(GRADES)
    tied.kill()
    is_back.set()
    lms.trouble = lambda: None
    assert sorted(sent(start(tied))) == [6, 10]
    tied.stop()
    assert len(sent(start(tied))) == 2


@pytest.mark.slow
def test_after_a_restore_the_grades_that_changed_since_go_again(tied):
    """The others do not, since the LMS may have a typed grade in their place."""
    copy = tied.folder.with_name("copy")
    enter(tied, "ann").hand_in(WRONG)
    enter(tied, "cy").hand_in(RIGHT)
    settle(tied)
    tied.run("backup", ".", "--to", copy)
    tied.adjust("ann", "--points", "+2", "--reason", "By mistake")
    assert sent(tied) == [6, 10, 8]
    tied.stop()
    assert "each changed grade again" in tied.run("restore", ".", "--from", copy, "--yes")
    assert sent(start(tied)) == [6, 10, 8, 6]
    tied.stop()
    (tied.folder / "term.ledger").unlink()
    assert "every grade again" in tied.run("restore", ".", "--from", copy, "--yes")
    assert sorted(sent(start(tied))[4:]) == [6, 10]


@pytest.mark.slow
def test_an_lms_that_is_down_limits_us_or_refuses_loses_no_grade(tied):
    lms, ann, times = tied.lms, enter(tied, "ann"), []
    answers = [("", 502), ("", 429, {"Retry-After": "3"}), ("", 401), ("", 409)]
    answers.append(("Provided timestamp is before the last updated timestamp", 400))

    def trouble():
        if "scores" in request.path and answers:
            times.append(time.monotonic())
            return answers.pop(0)

    lms.trouble = trouble
    ann.hand_in(WRONG)
    wait_until(lambda: "Grades wait to go to the LMS" in tied.prof.read("/staff/"))
    wait_until(lambda: "before the last updated timestamp" in tied.prof.read(GRADES))
    assert times[2] - times[1] >= 3  # it was asked to wait
    assert "1 grade that the LMS has not taken" in tied.prof.read("/staff/")
    tied.prof.submit(GRADES)
    assert sent(tied) == [6] and "LMS" not in tied.prof.read("/staff/")

    cy = lms.people["cy"]["user_id"]
    lms.trouble = lambda: (
        ("", 500) if cy == (request.get_json(silent=True) or {}).get("userId") else None
    )
    enter(tied, "cy").hand_in(RIGHT)
    ann.hand_in(RIGHT)
    wait_until(lambda: lms.grade("ann") == 10)
    wait_until(lambda: "1 sent, 0 waiting, 1 failed" in tied.prof.read(GRADES))


@pytest.mark.slow
def test_a_second_column_a_deleted_one_and_sending_all_again(tied):
    lms = tied.lms
    enter(tied, "ann").hand_in(WRONG)
    settle(tied)
    enter(tied, "prof", lms.add_link("shapes", 100))
    assert sent(tied) == [6, 6] and lms.grade("ann", 2) == 60
    del lms.columns[1]
    assert "Tick the box" in tied.prof.submit(GRADES, all="").text
    tied.prof.submit(GRADES, all="", sure="yes")
    assert sent(tied) == [6, 6, 6] and "1 column" in tied.prof.read(LMS_PAGE)


@pytest.mark.slow
def test_released_marks_reach_each_member_of_a_group_even_one_who_never_clicked(cli, toy_course):
    (toy_course / "groups.csv").write_text("Group,Username\nRed,ann\nRed,cy\n", encoding="utf-8")
    settings = SETTINGS.replace("\n[site]", 'exercises.shapes.groups = "groups.csv"\n\n[site]')
    with connected(cli, toy_course, settings) as site:
        prof = enter(site, "prof", 0)  # so the column is found in the LMS's list
        enter(site, "ann", 0).hand_in(RIGHT)
        prof.marking("001")(Names=3, Layout=1)
        assert sent(site) == [] and "The marks are not released" in prof.read(GRADES)
        prof.go_on(prof.submit(f"{STAFF}/release", released="yes"))
        wait_until(lambda: len(site.lms.posts) == 2)
        assert {
            (one["userId"], one["scoreGiven"], one["scoreMaximum"]) for one in site.lms.posts
        } == {(site.lms.people[who]["user_id"], 14, 15) for who in ("ann", "cy")}
        prof.go_on(prof.submit(f"{STAFF}/release"))
        wait_until(lambda: site.lms.grade("ann") is site.lms.grade("cy") is None)


@pytest.mark.slow
def test_nothing_goes_while_a_check_or_the_exercise_is_hidden(cli, tmp_path):
    tests = """
import unittest
from gradescope_utils.autograder_utils.decorators import visibility, weight
from shapes import area, perimeter
class T(unittest.TestCase):
    @weight(6)
    @visibility("visible")
    def test_area(self): self.assertEqual(area(2, 3), 6)
    @weight(4)
    @visibility("after_due_date")
    def test_perimeter(self): self.assertEqual(perimeter(2, 3), 10)
"""
    write_tree(tmp_path / "own", {"shapes.py": RIGHT.encode(), "test_it.py": tests.encode()})
    cli("new", "exercise", "shapes", "--course", tmp_path / "course", "--from", tmp_path / "own")
    with connected(cli, tmp_path / "course") as site:
        prof = enter(site, "prof")
        enter(site, "ann").hand_in(WRONG)
        assert sent(site) == [] and "not shown to students yet" in prof.read(GRADES)
        site.open("--state", "hidden")
        assert sent(site) == [] and "The exercise is hidden" in prof.read(GRADES)
        site.open("--state", "closed")
        wait_until(lambda: site.lms.grade("ann") == 6)


@pytest.mark.slow
def test_a_regrade_is_sent(tied):
    enter(tied, "ann").hand_in(WRONG)
    assert sent(tied) == [6]
    hidden = "solutions/shapes/checks/test_hidden.py"
    tied.write(
        hidden, tied.read(hidden).replace("student.expect_all(OUTLINES)", 'student.doctest("area")')
    )
    tied.run("regrade", "out", "--course", tied.course, "--jobs", 1)
    assert sent(tied) == [6, 10]


@pytest.mark.parametrize("percent, score, year", [(10, 5, "2020"), (0, 10, time.strftime("%Y"))])
@pytest.mark.slow
def test_lateness_is_deducted_by_one_side_only(cli, toy_course, percent, score, year):
    late = f"\n[late]\npercent_per_day = {percent}\nmax_percent = 50\n"
    with connected(cli, toy_course, PAST + late) as site:
        enter(site, "prof")
        enter(site, "ann").hand_in(RIGHT)
        assert sent(site) == [score]
        site.adjust("ann", "--due", "2099-01-01", "--reason", "Ill")
        assert sent(site) == [score, 10]
        assert [one["submission"]["submittedAt"][:4] for one in site.lms.posts] == [year, "2020"]


@pytest.mark.slow
def test_a_grade_for_an_unknown_account_is_shown_as_stuck(tied):
    tied.lms.people["cy"]["email"] = "other@example.edu"
    tied.person("cy").hand_in(RIGHT)
    assert sent(tied) == [] and "1 grade that the LMS has not taken" in tied.prof.read("/staff/")
    assert "Fetch the class list" in tied.prof.read(GRADES)
    tied.prof.agree(tied.prof.submit(f"{LMS_PAGE}/class-list"))
    assert sent(tied) == [10] and "has not taken" not in tied.prof.read("/staff/")


def test_staff_are_never_graded(tied):
    """One who handed in as a student, and has since become an assistant."""
    lms = tied.lms
    enter(tied, "ann").hand_in(WRONG)
    settle(tied)
    lms.people["ann"]["roles"] = ["TeachingAssistant"]
    enter(tied, "ann")
    tied.adjust("ann", "--points", "+1", "--reason", "A test")
    assert sent(tied) == [6] and "Staff are never graded" in tied.prof.read(GRADES)
