"""Changing an exercise, a score or the term between runs. All students are invented."""

import json
import shutil

import pytest
import toy
from mailserver import USER, smtp, text_of  # noqa: F401
from week import SETTINGS, WITH_ADDRESSES, week  # noqa: F401


def test_course_toml_frees_a_check_and_reweights_and_out_remembers_both(week):
    changes = '[exercises.shapes]\nfree = ["test_perimeter"]\ncategories.Area = 16\n'
    week.write("course.toml", SETTINGS + changes)
    week.hand_in("ann", toy.WRONG)
    week.hand_in("renee", "def broken(:")
    week.batch(path="lms")
    assert week.scores() == {"001": 20, "002": 4, "003": None}
    report = " ".join(week.read("out/students/001/report.txt").split())
    assert "freed 1 check" in report and "test_perimeter" not in report
    assert "PASS Free for everyone: The perimeter goes all the way round." in report
    assert week.result("001")["causes"] == [] and week.result("003")["max_points"] == 20

    elsewhere = ("batch", "shapes", week.folder / "lms", "--out", week.out)
    for _ in range(2):
        done = week.cli(*elsewhere, cwd=week.out)
        assert "Graded 0 now" in done.stdout and "as in the last run" in done.stdout, done.stderr
        (week.folder / "course.toml").unlink(missing_ok=True)
    shutil.move(week.course, week.folder / "moved")
    assert "no longer there" in week.run(*elsewhere, code=2)
    week.run(*elsewhere, "--course", "moved")
    assert week.scores() == {"001": 20, "002": 4, "003": None}


def test_a_freed_check_holds_up_no_other_and_a_limit_can_be_changed(week):
    hidden = week.course / "solutions/shapes/checks/test_hidden.py"
    hidden.write_text(toy.HIDDEN.replace("points=4,", 'points=4, needs=["test_area"],'), "utf-8")
    slow = "import time\ntime.sleep(1.3)\n" + toy.RIGHT.replace("width * height", "0")
    week.write("shapes.py", slow)
    changes = '[exercises.shapes]\nfree = ["test_area"]\nlimits.import_seconds = 9\n'
    week.write("course.toml", changes)
    done = week.cli(
        "grade", "shapes", "shapes.py", "--json", "--course", week.course, cwd=week.folder
    )
    assert json.loads(done.stdout)["points"] == 10
    assert "changed since it was last built" in done.stderr


@pytest.mark.parametrize(
    "setting, words",
    [
        ('[exercises.shapes]\nfree = ["test_aera"]', "Did you mean test_area?"),
        ("[exercises.shapes]\ncategories.Volume = 3", "Area; Perimeter"),
        ("[exercises.shapes]\nlimits.call_second = 3", "Did you mean `call_seconds`?"),
        ("[exercises.shape]\nweight = 3", "Did you mean shapes?"),
        ('[sections.B]\nshapes = "soon"', "sections.B.shapes"),
    ],
)
def test_a_bad_setting_names_its_fix(week, setting, words):
    week.write("course.toml", SETTINGS + setting)
    week.hand_in("ann", toy.RIGHT)
    assert words in week.batch(path="lms", code=2)


def test_a_set_score_and_an_excuse_hold_through_regrades_and_history_stays(week):
    week.hand_in("ann", toy.WRONG)
    week.hand_in("renee", toy.RIGHT, "10-05")
    week.batch(path="lms")
    week.adjust("ann", "--set", 0, "--reason", "Copied")
    week.adjust("cy", "--excuse", "--reason", "Away")
    week.adjust("renee", "--days", 3, "--reason", "Ill")
    listing = week.adjust("renee", "--days", 1, "--reason", "Shorter")
    assert "extension of 3 days (Ill), replaced by #4" in listing
    week.hand_in("ann", toy.RIGHT)
    week.hand_in("cy", toy.RIGHT)
    week.batch(path="lms")
    assert week.scores() == {"001": 0, "002": 8, "003": None}
    assert "excused: Cy" in week.run("export", "out", "--to", "x.csv")
    assert "0 -> 10" in week.adjust("ann", "--undo", 1)
    assert "Copied" not in week.adjust() and "taken back" in week.adjust("--history")


def test_a_download_that_replaces_work_says_so(week):
    week.hand_in("ann", toy.RIGHT)
    assert "Warning" not in week.batch(path="lms")
    week.hand_in("ann", toy.WRONG, "10-02", "other")
    assert "Warning: This download replaces the earlier work of 1" in week.batch(path="other")


def test_last_terms_folder_is_noticed(week, tmp_path_factory):
    week.hand_in("ann", toy.RIGHT)
    week.hand_in("renee", toy.RIGHT)
    week.batch(path="lms")
    week.folder = shutil.copytree(week.folder, tmp_path_factory.mktemp("next") / "term")
    assert "No longer used" not in week.batch(path="lms")

    week.write("roster.csv", WITH_ADDRESSES.replace("002,Renée Bee,renee,renee", "9,New One,n,n"))
    week.write("course.toml", SETTINGS.replace("2026-10", "2027-03"))
    week.write("spring/n.py", toy.RIGHT)
    for _ in range(2):
        output = week.batch(path="spring", code=1)
        assert "earlier term: Ann Able (001, ann)." in output and "new term folder" in output
    week.batch("--same-term", path="spring")
    week.batch(path="spring")


def test_a_copy_brings_its_dataset_and_the_code_that_it_borrows(week):
    week.run("copy", "poker_hand", "--course", "mine")
    work = "mine/solutions/poker_hand/poker_hand.py"
    assert "Score: 60 / 60" in week.run("grade", "poker_hand", work, "--course", "mine")
    assert "exists already" in week.run("copy", "poker_hand", "--course", "mine", code=2)
    assert "craps_player, since" in week.run("copy", "craps_strategies", "--course", "mine")
    assert (week.folder / "mine/starter/craps_strategies/craps_player.py").is_file()
