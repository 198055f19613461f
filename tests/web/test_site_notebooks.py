"""Handing in a notebook, and marking it. All students are invented."""

import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from notebooks import RIGHT, code, encoded_png, png, printed, shown, text, work
from serving import EXERCISE, SETTINGS, STAFF, site_in, words

MARK = f"{STAFF}/mark/001"
ANSWER = """## Why add 32?

Water freezes at **32** degrees, so $F = C * 9/5 + 32$.
The scales meet at `-40`.

- Both scales are linear
- See ![a chart](https://example.invalid/chart.png) <b>here</b>

| Celsius | Fahrenheit |
|---|--:|
| 0 | 32 |"""
TABLE = "celsius  fahrenheit  " + "a_rather_long_column_name  " * 4 + "\n0        32\n"
PLOT = code(
    "for c in (0, 100):\n    print(c, to_f(c))", printed(TABLE), shown(image_png=encoded_png())
)
WRONG = work(RIGHT.replace("+", "-"), ANSWER, PLOT)


@pytest.fixture(scope="module")
def site(cli, built_notebook_course, tmp_path_factory):
    course = shutil.copytree(built_notebook_course, tmp_path_factory.mktemp("site") / "course")
    with site_in(cli, course, course) as site:
        site.open = lambda: site.run("open", "task", "--out", "out", "--course", course)
        site.prepare(settings=SETTINGS.replace("shapes", "task")).start()
        site.person("ann").hand_in(WRONG, "hw.ipynb")
        yield site


def test_a_student_reads_cells_and_only_their_own_pictures(site):
    ann = site.person("ann")
    report = ann.get(f"{EXERCISE}/report")
    assert "Choose or drop hw.ipynb" in ann.read(EXERCISE)
    assert "hw.ipynb, cell 3, line 3" in words(report) and not re.search(r"\bhw\.py", report.text)
    assert 'href="#C3L3-hw.ipynb"' in report.text and 'id="C3L3-hw.ipynb"' in report.text
    [address] = re.findall(r'<img src="([^"]*/pictures/[^"]*)"', report.text)
    for who in ("ann", "ta"):
        picture = site.person(who).get(address)
        assert (picture.content, picture.headers["content-type"]) == (png(), "image/png")
    assert site.person("cy").get(address).status_code == 404


@pytest.mark.slow
def test_a_marker_clicks_on_a_paragraph(site, page):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("request", lambda one: one.url.startswith(site.url) or faults.append(one.url))
    page.goto(site.link("ta"))
    page.get_by_role("button", name="Sign in").click()
    page.goto(site.url + MARK)
    page.locator('[id="C4L6-hw.ipynb"] > span').click()
    page.keyboard.type("Say what linear means.")
    page.reload()  # the draft comes back, to the same place
    page.locator('[id="C4L6-hw.ipynb"] + #writing').get_by_text("Add the comment").click()
    assert "linear means" in page.locator('[id="C4L6-hw.ipynb"] + .remark').inner_text()
    page.set_viewport_size({"width": 360, "height": 700})
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    assert [one["id"] for one in found] == faults == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_comments_reach_the_report_and_follow_their_lines(site):
    cy, ta = site.person("cy"), site.person("ta")
    cy.hand_in(WRONG, "hw.ipynb")
    assert "Give a cell from 1 to 5" in words(ta.marking("003")(comment="Where?", line=2))
    assert "Cell 3 of hw.ipynb has no line 9" in words(
        ta.marking("003")(comment="A", cell=3, line=9)
    )
    ta.marking("003")(comment="Well put.", cell=4, line=4, Names=3, Layout=2)
    site.run("mark", "out", "003", "--comment", "Name it.", "--line", "3:2", "--release")
    assert "Cell 3, line 2: Name it. Cell 4, line 4: Well put." in cy.read(f"{EXERCISE}/report")
    folder = site.out / "students/003"
    assert "hw.ipynb, cell 4, line 4: Well put." in (folder / "report.txt").read_text("utf-8")
    assert (folder / "code/hw.ipynb").read_bytes() == WRONG

    site.run("mark", "out", "--to", "marks.csv")
    sheet = site.read("marks.csv").replace("hw.ipynb:3:2: Name it.", "cell 2, line 3: Typed.")
    site.write("marks.csv", sheet)
    site.run("mark", "out", "--from", "marks.csv")
    listed = re.findall(r"hw\.ipynb:.*\.", site.run("mark", "out", "003"))
    assert [line[:18] for line in listed] == ["hw.ipynb:4:4: Well", "hw.ipynb:2:3: Type"]

    moved = work(RIGHT.replace("+", "-"), "A new cell.", text(f"First.\n\n{ANSWER}"), PLOT)
    cy.hand_in(moved, "hw (1).ipynb")
    assert "has changed since it was marked" in ta.read(f"{STAFF}/mark/003")
    ta.marking("003")(confirm="yes")
    assert "Cell 5, line 6: Well put." in cy.read(f"{EXERCISE}/report")
