"""Marking together, and the forms that change a class."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import EXERCISE, SETTINGS, STAFF, words
from toy import RIGHT, WRONG

from grader.record.locks import sole_owner


@pytest.fixture
def graded(site):
    site.prepare()
    for who, source in {"ann": WRONG, "renee": RIGHT, "cy": RIGHT}.items():
        site.write(f"class/{who}.py", source)
    site.batch()
    return site.start()


def test_two_markers_do_not_overwrite_each_other(graded):
    ta, tb, ann = map(graded.person, ("ta", "tb", "ann"))
    assert [one.get(f"{STAFF}/mark").url.path[-3:] for one in (ta, tb)] == ["001", "002"]
    first, second = ta.marking("001"), tb.marking("001")
    assert "tb@example.edu has this work open" in ta.read(f"{STAFF}/mark/001")
    first(Names=3, comment="From A", line=4)
    clash = second(Names=1, Layout=2, comment="From B")
    assert clash.status_code == 400 and "ta@example.edu has given" in words(clash)
    assert "From B</textarea>" in clash.text
    assert second(Layout=2, comment="From B").status_code == 200
    saves = [one.marking("001") for one in (ta, tb) * 4]
    with ThreadPoolExecutor(8) as threads:
        [*threads.map(lambda n: saves[n](comment=f"At once {n}"), range(8))]
    listed = graded.run("mark", "out", "ann")
    assert re.search(r"From A.*ta@", listed) and re.search(r"From B.*tb@", listed)
    assert listed.count("At once") == 8 and graded.result("001")["score"] == 11

    assert "From A" not in ann.read(f"{EXERCISE}/report") and "6 so far" in ann.read("/")
    graded.person("prof").submit(f"{STAFF}/release", released="yes")
    assert "From A" in ann.read(f"{EXERCISE}/report") and "11 / 15" in ann.read("/")
    ann.hand_in(RIGHT)
    assert "code has changed" in words(first(comment="Late remark", line=5))


def test_bad_input_names_the_fix_and_changes_nothing(graded):
    prof, student = graded.person("prof"), f"{STAFF}/students/001"
    save = prof.marking("001")
    for response, fix in (
        (save(Names=4, comment="Kept"), "Give 0 to 3"),
        (save(Names="nan"), "write a number"),
        (save(comment="Kept", line=999), "has no line 999"),
        (prof.submit(student, days="²", reason="Ill"), "whole number"),
        (prof.submit(student, days=2), "Add the reason"),
        (prof.submit(student, due="01/02/2026", reason="Ill"), "01/02/2026"),
        (prof.submit(f"{STAFF}/settings", state="closed", due="soon", timezone="UTC"), "soon"),
        (prof.submit("/staff/settings", instructors="x@example.edu"), "take you off"),
        (prof.submit("/staff/settings", instructors="prof@example.edu", timezone="Mars"), "Mars"),
        (prof.submit("/staff/settings/roster", files={"roster": ("r.csv", "a\n")}), "r.csv"),
        (prof.submit(f"{STAFF}/regrades", number=7, **{"answer-7": "No"}), "no regrade request"),
    ):
        assert response.status_code == 400 and fix in words(response), words(response)
    assert graded.read("course.toml") == SETTINGS and "None so far" in prof.read(student)
    assert "Kept" not in graded.run("mark", "out", "ann") and "Shapes Open" in prof.read("/")
    refused = prof.submit(f"{STAFF}/grade", files={"download": ("../../a.zip", "no zip")})
    assert (
        refused.status_code == 400
        and "a.zip" in words(refused)
        and graded.result("001")["points"] == 6
    )


def test_settings_keep_the_rest_of_the_file(graded):
    prof = graded.person("prof")
    staff = {"instructors": "prof@example.edu", "assistants": "New One <tc@example.edu>;\r\n"}
    assert "are saved" in words(
        prof.submit("/staff/settings", title='"Py"', timezone="UTC", **staff)
    )
    assert graded.read("course.toml").startswith(SETTINGS.partition("[site]")[0])
    assert '"Py"' in graded.person("tc").read("/")
    assert re.search(r"Set site.title.*prof@example.edu", prof.read("/staff/settings"))


def test_regrade_requests_by_command(graded):
    ann, report = graded.person("ann"), f"{EXERCISE}/report"
    about = re.search(r'name="about" value="(\w+)"', ann.get(report).text)[1]
    assert "Waits for an answer" in words(ann.submit(report, about=about, reason="Why\x1b[2J?"))
    assert "asked about this already" in words(ann.submit(report, about=about, reason="Again"))
    listed = graded.run("answer", "out")
    assert "#1 Ann Able" in listed and "\x1b" not in listed
    assert "No request waits" in graded.run("answer", "out", 1, "Count the sides.")
    assert "has an answer" in ann.read("/") and "Count the sides." in ann.read(report)
    assert "already" in graded.run("answer", "out", 1, "No.", code=2)


def test_attention_is_settled(site):
    site.prepare(settings=re.sub(r"exercises.*\n", "", SETTINGS)).start()
    ann, prof = site.person("ann"), site.person("prof")
    source = RIGHT.replace("return 2 *", "import sympy\n    return sympy.Integer(2) *")
    assert "With your instructor" in words(ann.hand_in(source))
    assert "Needs attention" in prof.read(f"{STAFF}/students/001")
    assert "Needs attention" not in words(prof.submit(f"{STAFF}/students/001", accept="yes"))
    assert "6 / 10" in ann.read("/")
    assert "With your instructor" in words(ann.hand_in(source + "# Other work\n"))


def test_staff_do_not_wait_for_a_command_that_grades(graded):
    prof = graded.person("prof")
    with sole_owner(graded.folder, "grading", wait=120):
        graded.write("course.toml", 'exercises.shapes.free = ["test_perimeter"]\n' + SETTINGS)
        job = prof.submit(f"{STAFF}/regrade")
        rules = {"state": "open", "due": "2099-11-03", "timezone": "UTC"}
        assert "Due Tue 2099-11-03" in words(prof.submit(f"{STAFF}/settings", **rules))
        assert "Graded 0 of 3" in prof.read(job.url)
    assert "Grading again: done" in words(prof.follow(job))
    assert graded.result("001")["points"] == 10
