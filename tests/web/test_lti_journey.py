"""From an empty term to a grade in the LMS, in a real browser and with no mail server."""

import pytest
from browsing import Browser
from lms_platform import running_lms
from mailserver import wait_until
from playwright.sync_api import expect
from toy import WRONG


@pytest.mark.slow
def test_from_an_empty_term_to_a_grade_in_the_lms(site, page):
    """The LMS is another site, so its frames get none of our cookies."""
    with running_lms() as lms:
        prof, frame = Browser(page, site.start(), lms.url), page.frame_locator("iframe")
        page.goto(site.first_link)
        prof.press("Sign in")
        prof.go("connect your LMS")
        prof.press("Start a registration")
        page.get_by_text("Register by hand").click()
        page.locator("summary", has_text="Canvas").click()
        prof.looks_at('"oidc_initiation_url"')
        link = page.get_by_text("/lti/register/").inner_text()

        page.goto(f"{lms.url}/add-tool?link={link}")
        frame.get_by_role("button", name="Register").click()
        frame.get_by_role("button", name="Close").click()
        prof.sees("org.imsglobal.lti.close")
        page.goto(f"{site.url}/staff/lms")
        prof.press("Accept")
        prof.sees("Registered.")

        page.goto(lms.url)
        prof.go("Pick")
        frame.get_by_label("Shapes").check()
        frame.get_by_label("Open it for students now").check()
        frame.get_by_role("button", name="Add to the course").click()
        expect(frame.locator("body")).to_contain_text("The LMS has added 1 links.")
        assert lms.columns == {1: {"label": "Shapes", "scoreMaximum": 10, "resourceId": "shapes"}}
        page.goto(f"{site.url}/staff/lms")
        prof.press("Fetch the class list")
        prof.sees("The class has 3 students")
        prof.press("Make the change")
        prof.looks_at("tied it to Course c1")

        theirs = page.context.browser.new_page()
        theirs.goto(f"{lms.url}/frame/ann/1")
        with theirs.expect_popup() as tab:
            theirs.frame_locator("iframe").get_by_role("button", name="Open in a new tab").click()
        ann = Browser(tab.value, site, lms.url)
        ann.sees("Ann Able")
        site.write("mine/shapes.py", WRONG)
        ann.page.locator("#files").set_input_files(site.folder / "mine/shapes.py")
        ann.press("Hand in")
        wait_until(lambda: lms.grade("ann") == 6)
        wait_until(
            lambda: page.goto(f"{site.url}/staff/lms/grades/shapes") and "1 sent" in page.content()
        )
        prof.looks_at("6 of 10")
        assert ann.faults == []
