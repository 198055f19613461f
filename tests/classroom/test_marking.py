"""Marks, comments and the view of the code. All students are invented."""

import csv
import re
import subprocess
import sys

import pytest
import toy
from mailserver import USER, smtp, text_of  # noqa: F401
from week import SETTINGS, WITH_ADDRESSES, week  # noqa: F401

RUBRIC = '[exercises.shapes.rubric]\n"Clear names" = 3\nDocs = 2\n'
HOSTILE = '=HYPERLINK("x") <script>window.hacked=1</script> é'
ADDING = toy.RIGHT.replace("2 * (width + height)", "width * height")


@pytest.fixture
def marked(week):
    week.write("course.toml", SETTINGS + RUBRIC)
    week.hand_in("ann", toy.RIGHT)
    week.hand_in("renee", toy.WRONG, "10-03")
    assert "Waiting for marks: 2" in week.batch(path="lms")
    week.run("mark", "out", "ann", "--give", "clear=2,5", "--give", "docs=2")
    week.run("mark", "out", "ann", "--line", "shapes.py:10", "--comment", HOSTILE)
    return week


def edit_sheet(week, source, target, row, **cells):
    with (week.folder / source).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    for start, text in cells.items():
        rows[row][next(n for n, title in enumerate(rows[0]) if title.startswith(start))] = text
    with (week.folder / target).open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([row[0].lstrip("0"), *row[1:]] for row in rows)


def test_unmarked_work_is_pending_and_its_mail_waits(marked, smtp):
    assert marked.scores() == {"001": 14.5, "002": None, "003": None}
    assert marked.result("002")["status"] == "pending" and marked.result("001")["max_points"] == 15
    assert "waiting for marks: Renée" in marked.run("export", "out", "--to", "x.csv")
    server = smtp()
    send = ("mail", "out", "--send", "--flagged", "--smtp", server.url, "--from", USER)
    assert "waits for marks" in marked.run(*send, code=1)
    [message] = server.messages
    assert HOSTILE in " ".join(text_of(message).split())
    assert "&lt;script&gt;" in message.get_body("html").get_content()
    marked.run("mark", "out", "renee", "--give", "Clear names=0", "--give", "Docs=1")
    marked.run(*send)
    assert marked.scores()["002"] == 6.3 and server.recipients[1:] == ["renee@example.edu"]


def test_marks_outlast_regrades_and_are_flagged_when_the_code_changes(marked):
    assert "Graded 2 now" in marked.batch("--no-locate", path="lms")
    assert marked.scores()["001"] == 14.5
    marked.hand_in("ann", "# A new first line\n" + toy.RIGHT)
    assert "changed since it was marked" in marked.batch(path="lms", code=1)
    assert marked.result("001")["comments"][0]["line"] is None
    marked.run("mark", "out", "ann", "--confirm")
    result = marked.result("001")
    assert (result["score"], result["attention"], result["comments"][0]["line"]) == (14.5, "", 11)


def test_two_people_fill_in_copies_of_the_sheet(marked):
    marked.run("mark", "out", "--to", "sheet.csv")
    assert "may hold marks" in marked.run("mark", "out", "--to", "sheet.csv", code=2)
    assert "for 0 students" in marked.run("mark", "out", "--from", "sheet.csv")
    edit_sheet(marked, "sheet.csv", "a.csv", 2, Clear="1,5", Comments="-1 for x\nline 4: Why?")
    edit_sheet(marked, "sheet.csv", "b.csv", 2, Docs="2")
    edit_sheet(marked, "sheet.csv", "c.csv", 2, Docs="0")
    edit_sheet(marked, "sheet.csv", "d.csv", 1, Comments="")
    for sheet in ("a.csv", "b.csv", "a.csv"):
        marked.run("mark", "out", "--from", sheet)
    assert marked.scores()["002"] == 8.55 and len(marked.result("001")["comments"]) == 1
    comments = [(c["line"], c["text"]) for c in marked.result("002")["comments"]]
    assert comments == [(None, "-1 for x"), (4, "Why?")]
    assert "c.csv, line 3: Meanwhile" in marked.run("mark", "out", "--from", "c.csv", code=2)
    marked.run("mark", "out", "--from", "d.csv")
    assert marked.result("001")["comments"] == []
    marked.run("mark", "out", "--to", "again.csv")
    assert "\"'-1 for x" in marked.read("again.csv")
    assert "for 0 students" in marked.run("mark", "out", "--from", "again.csv")


def test_a_bad_row_is_named_and_changes_nothing(marked):
    before = marked.snapshot()
    for row, words in {
        "002,4,": "Give 0 to 3",
        "002,good,": "Write a number",
        "009,1,": "No student has",
        "003,1,": "has no work to mark",
        "002,1,line 99: Hm": "has no line 99",
        "ann,1,": "on line 2 too",
    }.items():
        marked.write("sheet.csv", f"Student ID,Clear names,Comments\n001,0,\n{row}\n")
        output = marked.run("mark", "out", "--from", "sheet.csv", code=2)
        assert "sheet.csv, line 3" in output and words in output
    assert marked.snapshot() == before


def test_the_code_is_shown_with_causes_and_comments_beside_their_lines(marked, page):
    assert marked.read("out/students/002/code/shapes.py") == toy.WRONG
    page.goto((marked.out / "index.html").as_uri())
    page.get_by_role("row", name="Renée").get_by_role("link", name="code").click()
    assert "return width + height" in page.locator(".line.marked").inner_text()
    assert "counts only two sides" in page.locator(".line.marked + .remark").inner_text()
    page.goto((marked.out / "students/001/code.html").as_uri())
    assert HOSTILE in page.locator(".line:has-text('width * height') + .remark").inner_text()
    assert page.evaluate("window.hacked") is None


def test_pytest_does_not_run_the_students_files_in_out(week):
    week.write("class/ann/shapes.py", toy.RIGHT)
    week.write("class/ann/test_it.py", "open('escaped', 'w').close()")
    week.batch()
    assert (week.out / "students/001/code/test_it.py").exists()
    subprocess.run([sys.executable, "-m", "pytest", "out"], cwd=week.folder, capture_output=True)
    assert not (week.folder / "escaped").exists()


def test_same_wrong_answers_get_one_comment_and_become_a_known_mistake(week):
    week.hand_in("ann", "# By Ann Able\n" + ADDING)
    week.hand_in("renee", toy.RIGHT.replace("2 * (width + height)", "area(height, width)"))
    week.hand_in("cy", toy.RIGHT.replace("2 * (width + height)", "0"))
    week.batch(path="lms")
    [group] = set(re.findall(r"--alike (\w+)", week.read("out/index.html")))
    assert group not in week.read("out/students/001/result.json")
    for _ in range(2):
        week.run("mark", "out", "--alike", group, "--comment", "That is the area.")
    assert [len(week.result(id)["comments"]) for id in ("001", "002", "003")] == [1, 1, 0]

    week.run("mistake", "out", "gives-area", "--alike", group)
    example = week.course / "solutions/shapes/wrong/gives-area/shapes.py"
    assert "Ann" not in example.read_text(encoding="utf-8")
    week.run("verify", "--course", week.course)
    week.batch(path="lms")
    named = [{"id": "gives-area", "explanation": "That is the area."}]
    assert [week.result(id)["diagnoses"] for id in ("001", "002", "003")] == [named, named, []]
    assert "Same wrong answers" not in week.read("out/index.html")
