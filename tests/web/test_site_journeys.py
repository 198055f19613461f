"""Each role's way through the site, in a real browser and with a real mail server."""

import shutil

import pytest
from browsing import Browser
from mailserver import smtp, text_of, wait_until  # noqa: F401
from playwright.sync_api import expect
from serving import SETTINGS, STAFF, site_in
from toy import RIGHT, WRONG
from week import WITH_ADDRESSES


@pytest.fixture
def mail(smtp):
    return smtp()


@pytest.mark.slow
def test_an_instructor_starts_from_nothing(site, mail, page):
    site.write("mine/roster.csv", WITH_ADDRESSES)
    site.write(
        "mine/gradebook.csv", "Username,Last Name,Shapes [Total Pts: 10 Score] |7\nann,Able,\n"
    )
    site.write("mine/class/ann.py", WRONG)
    site.write("mine/class/who.py", RIGHT)
    download = shutil.make_archive(site.folder / "mine/class", "zip", site.folder / "mine/class")
    prof = Browser(page, site.start(mail=mail))
    page.goto(site.first_link)
    prof.looks_at("signs you in as an instructor")
    prof.press("Sign in")
    prof.looks_at("no exercise yet")
    prof.go("Add the class list")
    prof.choose("Roster", site.folder / "mine/roster.csv")
    prof.press("Upload")
    prof.looks_at("The class has 3 students")
    prof.press("Make the change")
    prof.go("Exercises")
    prof.press("Add")
    prof.looks_at("What students can do")
    page.get_by_label("Open They can hand in").check()
    page.get_by_label("Due", exact=True).fill("2099-10-02 23:59")
    prof.press("Save")
    prof.looks_at("needs a time zone")
    prof.fill("Time zone", "Europe/Berlin")
    prof.press("Save")
    prof.sees("Shapes is open")

    prof.go("Grade")
    prof.choose("Choose or drop", download)
    prof.press("Upload and grade")
    prof.looks_at("missing → to be graded")
    prof.press("Make the change")
    prof.looks_at("Grading a download: done")
    prof.go("To the overview")
    prof.looks_at("belongs to no student")
    prof.go("Say whose it is")
    prof.looks_at("Whose work is this?")
    page.get_by_label("is from").select_option("003")
    prof.press("Go on")
    prof.press("Make the change")
    prof.sees("2 graded")
    prof.go("To the overview")
    page.locator("table").get_by_role("link", name="Ann Able").click()
    prof.fill("More days", "2")
    prof.fill("Reason for the extension", "Ill")
    prof.press("Give the extension")
    prof.looks_at("their due date is Sun 4 Oct 2099")
    prof.go("Look-alikes")
    prof.looks_at("No two submissions look alike")

    prof.go("Mail")
    prof.looks_at("2 reports to send")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("only two sides")
    prof.press("Send 2 reports")
    prof.sees("Sent 2 reports")
    assert mail.recipients == ["ann@example.edu", "cy@example.edu"]
    prof.go("Term")
    prof.looks_at("Cy Cee")
    prof.go("Gradebook")
    assert b"cy@example.edu,cy,10," in prof.download("Download term.csv")
    prof.choose("A fresh export", site.folder / "mine/gradebook.csv")
    page.get_by_label("Shapes", exact=True).check()
    prof.press("Fill it in")
    prof.looks_at("Ready to import")
    assert b"ann,Able,6" in prof.download("Download import.csv")

    prof.go("Late work")
    prof.fill("Student", "Cy Cee")
    prof.fill("More days for each exercise", "3")
    prof.fill("First day", "2099-09-01")
    prof.press("Give the accommodation")
    prof.looks_at("3 more days for each exercise due from 2099-09-01 on")
    prof.fill("Slip days", "2")
    prof.press("Save the policy")
    prof.go("Shapes")
    prof.go("Rubric")
    prof.fill("Criterion 1", "Clear names")
    prof.press("Save the rubric")
    prof.looks_at("Give 'Clear names' the most points")
    prof.fill("Points for criterion 1", "3")
    prof.press("Save the rubric")
    prof.press("Make the change")
    prof.looks_at("The rubric is saved")
    prof.go("Checks")
    prof.looks_at("Free a check")
    prof.go("Groups")
    site.write("mine/pairs.csv", "Group,Student\nRed,ann\nRed,renee\n")
    prof.choose("Table of groups", site.folder / "mine/pairs.csv")
    prof.press("Upload")
    prof.looks_at("gets their group's work")
    prof.press("Make the change")
    prof.looks_at("Ann Able, Renée Bee")
    prof.go("Settings")
    prof.press("Take back")
    prof.looks_at("no longer in Red")
    prof.press("Make the change")
    prof.looks_at("(taken back)")


def test_a_student_hands_in_and_an_assistant_marks(site, mail, page):
    site.prepare(settings=SETTINGS + "[late]\nslip_days = 2\n")
    site.write("class/cy.py", RIGHT)
    site.batch()
    site.write("mine/shapes.py", RIGHT.replace("2 * (", "3 * ("))
    user = Browser(page, site.start(mail=mail))
    page.goto(site.url)
    user.looks_at("There is no password")
    user.sign_in("ann", mail)
    user.looks_at("2 slip days left")
    user.go("Shapes")
    assert user.download("Download the zip").startswith(b"PK")
    user.go("Read the handout")
    user.looks_at("The files and the checks are in")
    user.go("Shapes")
    with (site.folder / "mine/big.zip").open("wb") as file:
        file.truncate(51 << 20)
    user.choose("Choose or drop shapes.py", site.folder / "mine/big.zip")
    assert "limit is 50 MB" in page.locator("#files").evaluate("input => input.validationMessage")
    user.choose("Choose or drop shapes.py", site.folder / "mine/shapes.py")
    user.looks_at("Nothing handed in yet")
    user.press("Hand in")
    user.looks_at("One cause: shapes.py, line 15")
    expect(page.locator(".line.marked")).to_contain_text("3 * (width + height)")

    user.sign_in("ta", mail)
    user.looks_at("2 of 3 handed in")
    user.go("Mark 2")
    page.locator("#L15-shapes\\.py > span").click()
    page.keyboard.type("Name the <sides>")
    page.get_by_label("Save it for reuse").check()
    page.keyboard.press("Control+Enter")
    user.looks_at("Saved for Ann Able")
    for key in ("m", "3", "Tab", "1", "n"):
        page.keyboard.press(key)
    user.sees("Hand-in 2 of 2, 1 left to mark")
    page.wait_for_load_state()
    user.press("Name the <sides>")
    page.keyboard.press("Escape")
    page.keyboard.press("p")
    user.sees("Saved for Cy Cee")
    assert site.result("003")["comments"][0]["text"] == "Name the <sides>"

    user.sign_in("prof", mail)
    user.go("Shapes")
    user.press("Release marks")
    user.sign_in("ann", mail)
    user.go("Shapes")
    user.go("Read the report")
    user.sees("10 / 15")
    page.get_by_text("Ask for a regrade").click()
    page.get_by_label("Comment on shapes.py, line 15").check()
    user.fill("Why do you think", "They have names.")
    user.press("Send the request")
    user.looks_at("Waits for an answer")

    user.sign_in("ta", mail)
    user.go("1 regrade request")
    user.looks_at("They have names.")
    user.fill("Your answer", "So they do.")
    user.press("Send the answer")
    wait_until(lambda: "regrade request" in mail.messages[-1]["Subject"])
    user.sign_in("ann", mail)
    user.go("Your regrade request has an answer")
    user.sees("So they do.")
    page.goto(f"{site.url}/staff/")
    user.looks_at("This is for staff only")


def signed_in(site, page, who):
    page.goto(site.link(who))
    (user := Browser(page, site)).press("Sign in")
    user.sees("Sign out")
    return user


def tab_to(page, name):
    """By keyboard alone."""
    focused = "(e => e.labels?.[0]?.innerText ?? e.innerText)(document.activeElement)"
    page.wait_for_load_state()
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate(focused).strip().startswith(name) and page.locator(":focus").count():
            return
    raise AssertionError(f"Tab never reaches {name}")


def test_typed_text_stays_where_it_was_typed(site, page):
    site.prepare().start().person("ann").hand_in(RIGHT)
    site.run("mark", "out", "--save", "Old words", "--item", "Names", "Short names", 1)
    ta, address = signed_in(site, page, "ta"), f"{site.url}{STAFF}/mark/001"
    comment, beside_15 = (
        page.get_by_label("New comment"),
        page.locator("#L15-shapes\\.py + #writing"),
    )
    page.goto(address)
    page.locator("#L15-shapes\\.py > span").click()
    page.keyboard.type("Half a thought")
    page.locator("#L10-shapes\\.py > span").click()
    ta.looks_at("not saved yet, so it stays here")
    ta.fill("Layout", "1")
    ta.press("Forget")
    ta.sees("That comment is forgotten")
    site.person("tb").marking("001")(Layout=2)
    page.goto(address)
    ta.looks_at("Meanwhile, Layout has been saved as 2")
    expect(beside_15).to_be_visible()
    expect(comment).to_have_value("Half a thought")
    assert site.result("001")["comments"] == []

    other_tab = page.context.new_page()
    other_tab.goto(address)
    other_tab.get_by_role("button", name="Sign out").click()
    other_tab.wait_for_url("**/sign-in")
    ta.press("Add the comment")
    ta.looks_at("You are signed out")
    signed_in(site, page, "ta")
    expect(comment).to_have_value("Half a thought")
    tab_to(page, "Short names")
    for key in ("Escape", "1", "Control+Enter"):
        page.keyboard.press(key)
    ta.looks_at("Saved for Ann Able")
    expect(comment).to_have_value("")
    result = site.result("001")
    assert (result["score"], result["comments"][-1]["line"]) == (13, 15)
    page.reload()
    expect(comment).to_have_value("")


def test_a_student_by_keyboard_and_two_answers_typed_at_once(site, page):
    site.prepare().start().person("ann").hand_in(RIGHT)
    site.write("mine/shapes.py", WRONG.replace("width * height", "1 // 0"))
    ann = signed_in(site, page, "ann")
    tab_to(page, "Shapes")
    page.keyboard.press("Enter")
    ann.sees("Get started")
    tab_to(page, "Choose or drop")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(site.folder / "mine/shapes.py")
    tab_to(page, "Hand in")
    page.keyboard.press("Enter")
    ann.looks_at("Since attempt 1")
    for number in (1, 2):
        tab_to(page, "Ask for a regrade")
        for key in (
            "Enter",
            "Tab",
            "Space" if number == 1 else "ArrowDown",
            "Tab",
            "x",
            "Tab",
            "Enter",
        ):
            page.keyboard.press(key)
        expect(page.locator(".thread")).to_have_count(number)
    ann.go("Shapes")
    ann.looks_at("Does not count")

    ta = signed_in(site, page, "ta")
    ta.go("2 regrade requests")
    page.get_by_label("Your answer").last.fill("The second")
    ta.fill("Your answer", "The first")
    ta.press("Send the answer")
    ta.sees("The student has your answer")
    expect(page.get_by_label("Your answer")).to_have_value("The second")
    page.goto(f"{site.url}{STAFF}/students/001/as-student")
    ta.looks_at("This is what Ann Able sees now")


@pytest.mark.slow
def test_the_demo(cli, tmp_path, page):
    (tmp_path / "demo").mkdir()
    with site_in(cli, None, tmp_path / "demo") as site:
        (site.folder / "roster.csv").unlink()
        user = Browser(page, site.start("--demo"))
        page.goto(site.url)
        user.looks_at("everyone in it is invented")
        user.press("Fay")
        user.go("Poker hands")
        user.go("Read the handout")
        user.looks_at("special methods")
        user.go("Poker hands")
        user.press("Hand in a sample")
        user.looks_at("One cause: poker_hand.py, line")
        user.go("Be someone else")
        user.press("Instructor")
        instructor = site.visitor(cookies={c["name"]: c["value"] for c in page.context.cookies()})
        instructor.follow(instructor.get("/staff/jobs/2"))
        user.go("Poker hands")
        user.go("Look-alikes")
        user.looks_at("Ada Able and Ben Borrower")
        user.go("Exercises")
        user.go("Bets and commissions")
        user.fill("One comment for all 3", "A bet that loses costs its price.")
        user.press("Give the comment")
        user.looks_at("3 students have the comment")
        proxied = site.visitor(headers={"X-Forwarded-For": "192.0.2.1"})
        assert proxied.submit("/demo/sign-in").status_code == 404
