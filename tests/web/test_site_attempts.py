"""Which attempt counts, what adjustments belong to, and the calendar. All students are invented."""

import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from mailserver import wait_until
from serving import EXERCISE, STAFF, fields, words
from toy import RIGHT, WRONG

CASES = Path(__file__).parents[1] / "cases"
ANN = f"{STAFF}/students/001"


def ago(**delta):
    return f"{datetime.now(timezone.utc) - timedelta(**delta):%Y-%m-%d %H:%M:%S}"


def settings(due="2099-10-02", more=""):
    staff = 'site.instructors = ["prof@example.edu"]'
    return f'timezone = "UTC"\nrosters = ["roster.csv"]\ndue.shapes = "{due}"\n{staff}\n{more}\n'


def scores(site):
    site.run("term", ".")
    return site.scores()


def pass_the_due_date(site):
    """Whatever has been handed in so far is on time."""
    site.open("--due", ago(seconds=0))
    time.sleep(1.1)


def test_what_is_no_attempt_is_refused_and_uses_none(site):
    ann = site.prepare("--attempts-per-day", 2, settings=settings()).start().person("ann")
    ann.hand_in(RIGHT)
    starter = (site.course / "starter/shapes/shapes.py").read_text(encoding="utf-8")
    for text, why in (
        (next((CASES / "docx-as-py").rglob("*.py")).read_bytes(), "a Word document"),
        (rb"{\rtf1 def area}", "rich text"),
        (b"", "has no code"),
        (b"# To do\r\n\r\n", "has no code"),
        (b"\xef\xbb\xbf# Ann\r\n" + starter.replace("\n", "\r\n").encode(), "is the starter"),
    ):
        refused = ann.upload(text)
        assert refused.status_code == 400 and why in words(refused), why
    assert "1 attempt left today" in ann.read(EXERCISE) and scores(site)["001"] == 10
    assert "0 / 10" in words(ann.hand_in("def area(:\n"))


def test_late_work_lowers_nobodys_score_and_the_cost_is_shown_first(site):
    site.write("pairs.csv", "Group,Student\nRed,ann\nRed,renee\n")
    site.prepare("--groups", "pairs.csv", settings=settings()).start()
    ann, cy = site.person("ann"), site.person("cy")
    ann.hand_in(RIGHT), cy.hand_in(WRONG)
    pass_the_due_date(site)
    assert "1 day late, which costs 10% of its points" in cy.read(EXERCISE)
    assert "9 / 10" in words(cy.hand_in(RIGHT))
    assert "An earlier attempt still counts" in words(cy.hand_in(WRONG + "# Again\n"))
    assert "5.4 of 10 (-3.6) Late Does not count" in cy.read(EXERCISE)
    page = cy.read(f"{EXERCISE}/attempts/2")
    assert "Since attempt 1 1 more check passed" in page and "+ return 2 * (width" in page

    site.adjust("ann", "--days", 2, "--reason", "Ill")
    assert "For Renée Bee it would be 1 day late" in ann.read(EXERCISE)
    ann.hand_in(WRONG)
    assert scores(site) == {"001": 6, "002": 10, "003": 9}
    assert not site.result("002")["attention"]
    site.adjust("ann", "--undo", 1)
    assert scores(site)["001"] == 10


def test_the_best_can_count_and_staff_can_pick(site):
    ann, prof = site.prepare(settings=settings()).start().person("ann"), site.person("prof")
    ann.hand_in(RIGHT), ann.hand_in(WRONG)
    assert scores(site)["001"] == 6
    site.open("--counts", "best")
    assert scores(site)["001"] == 10 and 'counts = "best"' in site.read("course.toml")
    assert "10 -> 6" in words(prof.submit(ANN, pick=2, because="The first was copied"))
    assert "Staff have chosen another attempt" in ann.read(f"{EXERCISE}/attempts/1")
    assert "no attempt 7" in site.adjust("ann", "--pick", 7, "--reason", "x", code=2)
    assert "6 -> 10" in site.adjust("ann", "--undo", 1)


def test_points_and_times_belong_to_their_attempt(site):
    ann = site.prepare(settings=settings(ago(days=8, hours=1))).start().person("ann")
    ann.hand_in(WRONG)
    site.adjust("ann", "--submitted", ago(days=9), "--points", "+1", "--reason", "Mailed it")
    assert scores(site)["001"] == 7
    assert "9 started days late" in words(ann.hand_in(RIGHT)) and scores(site)["001"] == 7
    assert "+1 points on attempt 1" in site.adjust("ann", "--days", 9, "--reason", "Ill")
    assert scores(site)["001"] == 10
    site.adjust("ann", "--points", "-2", "--for-student", "--reason", "Rude")
    ann.hand_in(RIGHT + "# Again\n")
    assert scores(site)["001"] == 8


def test_a_score_above_the_maximum_is_a_question(site):
    site.prepare(settings=settings()).start().person("ann").hand_in(WRONG)
    shown = (prof := site.person("prof")).submit(ANN, score=100, why="Typo")
    assert "above the maximum of 10" in words(shown) and scores(site)["001"] == 6
    prof.agree(shown)
    assert scores(site)["001"] == 100


def test_an_extension_opens_a_closed_exercise_for_one_and_more_days_add_up(site):
    site.prepare("--state", "closed", settings=settings(ago(hours=50))).start()
    ann, prof = site.person("ann"), site.person("prof")
    site.adjust("ann", "--days", 2, "--reason", "Ill")
    assert "is closed" in words(ann.upload(RIGHT))
    form = fields(prof.get(ANN)) | {"days": 1, "reason": "Still ill"}
    assert "extension of 3 days" in words(prof.post(ANN, data=form))
    assert "meanwhile" in words(prof.post(ANN, data=form))
    assert "Closed" not in ann.read(EXERCISE) and "10 / 10" in words(ann.hand_in(RIGHT))
    assert "is closed" in words(site.person("cy").upload(RIGHT))


def test_an_exercise_runs_by_the_calendar(site):
    site.prepare("--opens", "2099-01-01", settings=settings()).start()
    ann, cy, prof = map(site.person, ("ann", "cy", "prof"))
    assert ann.get(EXERCISE).status_code == 404 and "opens Thu 1 Jan 2099, 00:00" in prof.read("/")
    times = {"state": "open", "opens": ago(days=5), "due": ago(days=2), "closes": ago(days=3)}
    assert "before it is due" in words(prof.submit(f"{STAFF}/settings", **times))
    prof.submit(f"{STAFF}/settings", **times | {"closes": ago(hours=1)})
    site.run("accommodate", ".", "ann", "--days", 1)
    assert "is closed" in words(cy.upload(RIGHT)) and "9 / 10" not in cy.read(EXERCISE)
    assert "closes" in ann.read(EXERCISE) and ann.upload(RIGHT).status_code == 200
    assert "still open for Ann Able" in prof.read(f"{STAFF}/settings")
    site.run("accommodate", ".", "ann", "--end")
    site.open("--closes", ago(seconds=-8))
    wait_until(lambda: "This exercise is closed" in ann.read(EXERCISE))


def test_the_notice_knows_of_grace(site):
    site.prepare(settings=settings(ago(minutes=5), "late.grace_minutes = 60")).start()
    page = site.person("ann").read(EXERCISE)
    assert "on time for 60 minutes after it" in page and "late," not in page


@pytest.fixture
def two(site):
    """One slip day, which is spent on the later exercise."""
    exercise = site.course / "solutions/shapes"
    for file in (path for path in exercise.rglob("*.*") if path.suffix != ".pyc"):
        text = file.read_text(encoding="utf-8").replace('title = "Shapes"', 'title = "More"')
        site.write(f"solutions/more/{file.relative_to(exercise)}", text)
    more = f'due.more = "{ago(hours=1)}"\nlate.slip_days = 1'
    site.prepare(settings=settings(ago(hours=2), more))
    site.run("open", "more", "--out", "more", "--course", site.course)
    ann = site.start().person("ann")
    ann.follow(ann.submit("/exercises/more", files={"files": ("shapes.py", RIGHT)}))
    return ann


def test_slip_days_have_one_balance_and_their_cost_is_told(two):
    assert "You have 0 slip days left" in two.read("/")
    assert "0 left for the term" in (page := two.read(EXERCISE)) and "1 left" not in page
    assert "More would then lack a slip day" in page and "would fall from 10 to 9" in page
    from_older_tab = two.submit(EXERCISE, files={"files": ("shapes.py", RIGHT)}, cost="")
    assert from_older_tab.status_code == 400 and "lower another score" in words(from_older_tab)
    assert "left after it" not in words(two.hand_in(RIGHT))


def test_a_group_shares_its_requests_and_an_answer_is_news_once(site):
    site.write("pairs.csv", "Group,Student\nRed,ann\nRed,renee\n")
    site.prepare("--groups", "pairs.csv", "--attempts-per-day", 1, settings=settings()).start()
    ann, renee = site.person("ann"), site.person("renee")
    about = ann.hand_in(WRONG).text.partition('name="about" value="')[2][:12]
    ann.submit(f"{EXERCISE}/report", about=about, reason="Two sides will do")
    assert "Two sides will do" in renee.read(f"{EXERCISE}/report")
    site.run("answer", "out", 1, "They will not")
    assert "has an answer" in renee.read("/") and "will not" in renee.read(f"{EXERCISE}/report")
    assert "has an answer" not in renee.read("/") and "has an answer" in ann.read("/")
    page = words(ann.hand_in(RIGHT))
    assert "This upload does not count" in page and "safely stored" not in page
