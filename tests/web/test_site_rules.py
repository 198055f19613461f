"""The forms for the rubric, the groups, the late policy and accommodations."""

import pytest
from mailserver import wait_until
from serving import SETTINGS, STAFF, words
from toy import RIGHT, WRONG

LATE, RUBRIC, GROUPS = "/staff/late-work", f"{STAFF}/rubric", f"{STAFF}/groups"
POLICY = {"percent_per_day": "10", "max_percent": "100"}


def rows(*criteria):
    fields = (
        {f"criterion-{n}": name, f"most-{n}": most} for n, (name, most) in enumerate(criteria, 1)
    )
    return {key: value for row in fields for key, value in row.items()}


@pytest.fixture
def graded(site):
    site.prepare("--state", "hidden")
    for who, source in {"ann": WRONG, "cy": RIGHT}.items():
        site.write(f"class/{who}.py", source)
    site.batch()
    return site.start()


def test_a_new_rubric_loses_no_marks(graded):
    prof = graded.person("prof")
    prof.marking("001")(Names=3, Layout=1)
    renamed = rows(("Names", "3"), ("", "2"), ('"Tests" <b>', "1,5"))
    refused = prof.submit(RUBRIC, **renamed)
    assert refused.status_code == 400 and "There are marks for 'Layout'" in words(refused)
    assert "is saved" in words(prof.agree(prof.submit(RUBRIC, drop="yes", **renamed)))
    result = graded.result("001")
    assert (result["status"], result["max_points"]) == ("pending", 14.5)
    assert '"Tests" <b>' in prof.read(f"{STAFF}/mark/001")

    prof.agree(prof.submit(RUBRIC, drop="yes", **rows(("Names", "3"), ("", ""), ("Layout", "2"))))
    assert graded.result("001")["score"] == 10
    prof.agree(prof.submit(RUBRIC, drop="yes", **rows(("", ""), ("", ""))))
    assert [graded.result(id)["score"] for id in ("001", "003")] == [6, 10]
    assert graded.read("course.toml").startswith("# The instructor's own remark.")


def test_bad_input_names_the_fix_and_changes_nothing(graded):
    prof, before = graded.person("prof"), graded.result("001")

    def groups(text):
        return prof.submit(GROUPS, files={"groups": ("pairs.csv", text)})

    for response, fix in (
        (prof.submit(RUBRIC, **rows(("Names", ""))), "the most points"),
        (prof.submit(RUBRIC, **rows(("Names", "-1"))), "the most points"),
        (prof.submit(RUBRIC, **rows(("Names", "1"), ("names!", "2"))), "a name of its own"),
        (prof.submit(RUBRIC, **rows(("Perimeter", "1"))), "is a category too"),
        (prof.submit(LATE, **POLICY | {"max_percent": "101"}), "from 0 to 100"),
        (prof.submit(LATE, slip_days="1.5", **POLICY), "whole number"),
        (prof.submit(f"{LATE}/accommodations", student="ann"), "Fill in more days"),
        (prof.submit(f"{LATE}/accommodations", student="Ann X", days=1), "Did you mean Ann Able"),
        (prof.submit(f"{LATE}/accommodations", student="ann", days=1, start="1/2"), "like this"),
        (prof.submit(f"{LATE}/accommodations/end", end="001"), "no accommodation to end"),
        (groups("ann,cy\n"), "pairs.csv has no header row"),
        (groups("Group,Student\nRed,ann\nRed,nobody\n"), "pairs.csv, line 3"),
    ):
        assert response.status_code == 400 and fix in words(response), words(response)
        assert "site-uploads" not in response.text
    assert graded.read("course.toml") == SETTINGS and graded.result("001") == before
    assert "No groups" in prof.read(GROUPS) and "None so far" in prof.read(LATE)
    assert not list(graded.folder.glob("site-uploads/*"))


def test_late_work_is_scored_again_in_a_hidden_exercise(graded):
    prof = graded.person("prof")
    prof.marking("003")(Names=0, Layout=0)
    future = prof.submit(f"{STAFF}/students/003", submitted="2099-10-05 12:00", reason="By mail")
    assert "still to come" in words(future)
    graded.adjust("cy", "--submitted", "2099-10-05 12:00", "--reason", "By mail")
    assert graded.result("003")["score"] == 7
    prof.agree(prof.submit(LATE, **POLICY | {"percent_per_day": "12.5", "slip_days": "1"}))
    assert graded.result("003")["score"] == 7.5 and "Older rules" not in prof.read("/")

    granted = prof.submit(f"{LATE}/accommodations", student="Cy Cee", days=2, reason="A letter")
    assert "7.5 -> 10" in words(granted) and "(A letter) prof@example.edu" in words(granted)
    assert "A letter" not in graded.person("ta").read(f"{STAFF}/students/003")
    assert "10 -> 7.5" in words(prof.submit(f"{LATE}/accommodations/end", end="003"))

    graded.write("course.toml", SETTINGS)
    wait_until(lambda: graded.result("003")["score"] == 7)


def test_groups_share_a_hand_in(site):
    site.prepare().start()
    prof, ann, cy = map(site.person, ("prof", "ann", "cy"))
    table = "Group;Student\r\n<Red>;Ann Able\r\n<Red>;cy@example.edu\r\n".encode("utf-16")
    shown = words(prof.agree(prof.submit(GROUPS, files={"groups": ("pairs.csv", table)})))
    assert "has 1 group." in shown and "<Red> Ann Able, Cy Cee" in shown
    ann.hand_in(WRONG)
    assert "6 so far" in cy.read("/")
    assert "No groups" in words(prof.agree(prof.submit(f"{GROUPS}/remove")))
    ann.hand_in(RIGHT)
    assert "10 so far" in ann.read("/") and "6 so far" in cy.read("/")
