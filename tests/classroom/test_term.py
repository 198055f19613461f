"""Several exercises together. All students are invented."""

import csv
import io
import shutil

import pytest
import toy
from guides import follow
from mailserver import USER, smtp, text_of  # noqa: F401
from week import SETTINGS, WITH_ADDRESSES, week  # noqa: F401


@pytest.fixture
def term(week):
    """Two exercises, due a week apart. Ann is 2 days late for each, and Cy's section has 2 more."""
    for part in ("solutions", "starter"):
        shutil.copytree(week.course / part / "shapes", week.course / part / "more")
    later = 'due.more = "2026-10-09"\nsections.B.shapes = "2026-10-04"\nlate.slip_days = 3\n'
    week.write("course.toml", SETTINGS + later)
    for who, text, day in (("ann", toy.RIGHT, 4), ("renee", toy.WRONG, 5), ("cy", toy.WRONG, 4)):
        week.hand_in(who, text, f"10-{day:02}", "shapes")
    week.hand_in("ann", toy.RIGHT, "10-11", "more")
    week.run("accommodate", "fall", "renee", "--days", 2, "--reason", "Private")
    for name in ("more", "shapes"):  # out of order
        week.run("batch", name, name, "--out", f"fall/{name}", "--course", week.course)
    return week


def table(week, *arguments):
    week.run("export", *arguments, "--to", "term.csv")
    return {row["id"]: row for row in csv.DictReader(io.StringIO(week.read("term.csv")))}


def test_sections_accommodations_extensions_and_slip_days_add_up(term):
    def standing(id, name):
        result = term.result(id, f"fall/{name}")
        return result["score"], result["slip_days"]["spent"], result["slip_days"]["left"]

    assert [standing(id, "shapes") for id in ("001", "002", "003")] == [
        (10, 2, 1),
        (6, 1, 2),
        (6, 0, 3),
    ]
    assert standing("001", "more") == (9, 1, 0)
    report = " ".join(term.read("fall/shapes/students/002/report.txt").split())
    assert "accommodation of 2 days" in report and "2 left" in report and "Private" not in report

    term.run("adjust", "fall/shapes", "ann", "--days", 1, "--reason", "Ill")
    assert standing("001", "more") == (10, 2, 0)
    term.run("adjust", "fall/shapes", "renee", "--days", 1, "--reason", "Ill")
    assert standing("002", "shapes") == (6, 0, 3)
    assert "No longer in force" in term.run("accommodate", "fall", "renee", "--end")
    assert standing("002", "shapes") == (6, 2, 1)
    term.run("accommodate", "fall", "ann", "--days", 5, "--from", "2026-10-05", "--slip-days", 1)
    assert [standing("001", name) for name in ("shapes", "more")] == [(10, 1, 3), (10, 0, 3)]


def test_an_adjustment_rewrites_another_overview_only_if_it_changes_a_report_there(term):
    term.write("fall/more/grades.csv", "untouched")
    term.run("adjust", "fall/shapes", "ann", "--points", -1, "--reason", "Copied")
    assert term.read("fall/more/grades.csv") == "untouched"
    for change, score in ((("--days", 1, "--reason", "Ill"), "10"), (("--undo", 2), "9")):
        term.run("adjust", "fall/shapes", "ann", *change)
        assert (
            next(csv.DictReader(io.StringIO(term.read("fall/more/grades.csv"))))["score"] == score
        )


def test_one_table_with_weights_scaling_and_a_drop(term):
    rows = table(term, "fall")
    assert (rows["001"]["total_percent"], rows["001"]["arithmetic"]) == (
        "95",
        "(10 + 9) / 20 = 95%",
    )
    assert (rows["002"]["more"], rows["002"]["missing"]) == ("0", "more")
    weights = ("--weight", "shapes=1", "--weight", "more=3")
    row = table(term, "fall/shapes", "fall/more", *weights, "--out-of", 100)["001"]
    assert (row["more"], row["arithmetic"]) == ("90", "(1 x 10/10 + 3 x 9/10) / 4 = 92.5%")
    term.run("adjust", "fall/more", "cy", "--excuse", "--reason", "Away")
    rows = table(term, "fall", "--drop-lowest", 1)
    assert [(r["total_percent"], r["dropped"]) for r in rows.values()] == [
        ("100", "more"),
        ("60", "more"),
        ("60", ""),
    ]
    assert table(term, "fall", "--no-late-penalty")["001"]["more"] == "10"
    assert "have none: more" in term.run("export", "fall", "--to", "x", *weights[:2], code=2)
    shutil.copytree(term.folder / "fall/more", term.folder / "fall/trial")
    assert "the same exercise" in term.run("export", "fall/trial", "--to", "x", code=2)


def test_several_columns_are_filled_and_no_cell_is_blanked(term):
    term.write(
        "canvas.csv",
        "Student,ID,SIS User ID,Section,One (1),Two (2),Quiz (3),All (4)\n"
        "  Points Possible,,,,10,20,5,50\nAnn Able,7,001,A,,,5,\nRenée Bee,8,002,A,,11,4,\n",
    )
    columns = [f"--column={text}" for text in ("shapes=One", "more=2", "total=All")]
    flags = ("export", "fall", "--to", "import.csv", "--gradebook", "canvas.csv", "--scale")
    assert "not in the gradebook: Cy" in term.run(*flags, *columns, code=1)
    assert term.read("import.csv").splitlines()[2:] == [
        "Ann Able,7,001,A,10,18,47.5",
        "Renée Bee,8,002,A,6,11,15",
    ]
    assert "both go into" in term.run(*flags, "--column=One", "--column=One", code=2)


@pytest.mark.slow
def test_the_guides_term_runs_as_written_and_its_pages_fit_a_phone(cli, tmp_path, page):
    follow("docs/term.md", cli, tmp_path)
    fall = tmp_path / "fall"
    with (fall / "term.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["username"]: row for row in csv.DictReader(file)}
    assert [rows["ben"][name] for name in ("bet", "poker_hand", "hands")] == ["37.5", "0", "52"]
    assert (rows["cy"]["poker_hand"], rows["eli"]["total_percent"]) == ("64", "100")
    assert (rows["dee"]["hands"], rows["dee"]["slip_days_left"]) == ("", "0")
    assert rows["dee"]["no_score"] == "hands excused"  # Moodle refuses words among the scores
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("week2/similar.html", "week1/index.html", "week2/students/00600104/code.html"):
        page.goto((fall / name).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.goto((fall / "term.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("row", name="Ada").get_by_role("link", name="64.5").click()
    assert "A good helper." in page.inner_text("body")
