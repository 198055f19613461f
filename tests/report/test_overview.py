"""The overview of 300 invented students, in a real browser."""

import random

import pytest
from msgspec.structs import replace

from grader.lms.roster.member import ClassMember
from grader.report.overview import Overview
from grader.report.render import write_reports
from grader.scores.result import Adjustment, CheckResult, Diagnosis, Failure, Person, Result

MARKUP = '</td></script><img src=x onerror="window.hacked=1"><script>window.hacked=1</script>'
ODD = ClassMember("50% #1 & é", MARKUP, '"><script>window.hacked=1</script>')
WHEEL = Diagnosis("wheel", "Your straights never use the ace as a low card.")
KICKER = Diagnosis("kicker", "Your comparison stops at the pair, so <b>kickers</b> never count.")
TITLES = [
    "Pairs are found.",
    "Flushes are found.",
    "A-2-3-4-5 is a straight.",
    "Kickers break ties.",
]
BLANK = Result(
    exercise="poker_hand",
    title="Poker hands",
    student=Person(""),
    status="missing",
    points=0,
    max_points=60,
    score=0,
)


def invented_result(number, rng):
    person = ODD.person if number == 7 else Person(f"s{number:03}", f"Zoë Invented {number}")
    if number >= 295:
        attention = f"Several files could be it: {MARKUP}" if number == 299 else ""
        return replace(BLANK, student=person, attention=attention)
    passes = [rng.random() < 0.9, rng.random() < 0.8, number >= 41, number % 3 == 0]
    failure = Failure(output=MARKUP)
    checks = tuple(
        CheckResult(title, title, ["Other methods", "Comparison"][i // 2], "passed", 15, 15)
        if passed
        else CheckResult(title, title, ["Other methods", "Comparison"][i // 2], "failed", 0, 15)
        for i, (title, passed) in enumerate(zip(TITLES, passes, strict=True))
    )
    points, late = 15 * sum(passes), number % 20 == 0
    return replace(
        BLANK,
        student=person,
        status="graded",
        points=points,
        score=points - late * points / 10 if late else points,
        late=late,
        adjustments=(Adjustment("late", -points / 10, "Late."),) * late,
        checks=tuple(replace(c, failure=None if c.points else failure) for c in checks),
        diagnoses=(WHEEL,) * (number < 41) + (KICKER,) * (number < 9),
        problem=Failure(f"NameError: {MARKUP}") if number == 8 else None,
        files={"poker_hand.py": "0"},
    )


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    out, rng = tmp_path_factory.mktemp("overview"), random.Random(1)
    overview = Overview(
        BLANK, "No due date.", [f"{MARKUP}.zip was not graded."], {"a receipt": [MARKUP]}
    )
    for number in range(300):
        overview.add(result := invented_result(number, rng))
        if number == 7:
            write_reports(result, out / "students" / ODD.id)
    (out / "index.html").write_text(overview.render(), encoding="utf-8")
    return (out / "index.html").as_uri()


def test_it_shows_the_class_and_markup_stays_text(page, index):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(index)
    assert requests == [index] and page.locator("img").count() == 0
    assert page.locator("#attention").inner_text().count(MARKUP) == 2
    assert "4 students handed in nothing" in page.locator("#attention").inner_text()
    counts = page.locator(".histogram b").all_inner_texts()
    assert sum(int(count or 0) for count in counts) == 295
    assert "86% 254/295" in page.locator("#checks tr", has_text="A-2-3-4-5").inner_text()
    commonest = page.locator(".mistake").first
    assert commonest.inner_text().strip() == f"41 students: {WHEEL.explanation}"
    commonest.locator("summary").click()
    assert commonest.locator("a:visible").count() == 41
    assert page.evaluate("window.hacked") is None
    page.locator("#students a", has_text="onerror").click()
    assert MARKUP in page.locator("body").inner_text()
    assert page.evaluate("window.hacked") is None


def test_one_cause_is_shown_once_however_many_it_touches(page):
    overview = Overview(BLANK, "", [], {})
    for number in range(300):
        overview.add(replace(BLANK, student=Person(f"s{number}"), attention="No worksheet."))
    page.set_content(overview.render())
    concern = page.locator("#attention .lines > li")
    assert concern.inner_text().strip() == "300 students: No worksheet."
    concern.locator("summary").click()
    assert concern.locator("a:visible").count() == 300


def test_the_table_sorts_and_searches(page, index):
    page.goto(index)
    for order in (False, True):
        page.get_by_role("button", name="Score").click()
        cells = page.locator("#students tbody td:nth-last-child(2)").all_inner_texts()
        scores = [float(cell.replace("–", "-1")) for cell in cells]
        assert len(scores) == 300 and scores == sorted(scores, reverse=order)
    page.get_by_role("searchbox").fill("ZOE s12")
    assert page.locator("#students tbody tr:visible").count() == 10
    assert page.get_by_role("status").inner_text() == "10 of 300 shown"


def test_it_fits_a_phone(page, index):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(index)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
