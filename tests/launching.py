"""A site that is registered with the LMS on loopback, and clicks there, without a browser."""

from contextlib import contextmanager

import pytest
from lms_platform import running_lms
from serving import SETTINGS, site_in

LMS_PAGE = "/staff/lms"
UNMARKED = SETTINGS.replace("exercises.shapes.rubric = {Names = 3, Layout = 2}\n", "")


@contextmanager
def connected(cli, course, settings=UNMARKED):
    """The LMS has a link and a column for the exercise. Nobody has clicked yet."""
    with running_lms() as lms, site_in(cli, course, course) as site:
        site.lms = lms
        lms.add_link("shapes")
        yield start(site.prepare(settings=settings + lms.settings))


@pytest.fixture
def tied(cli, toy_course):
    with connected(cli, toy_course) as site:
        site.prof = enter(site, "prof")
        yield site


def start(site):
    site.lms.know(site.start().url)
    return site


def begin(site, person, who, link=1):
    """The fields that the LMS has the browser post to the site."""
    sent = person.post("/lti/login", data=site.lms.login(who, link), follow_redirects=False)
    return site.lms.answer(sent.next_request.url.params)


def click(site, who, link=1, person=None):
    """The page that a click ends on."""
    person = person or site.visitor()
    return person.post("/lti/launch", data=begin(site, person, who, link))


def enter(site, who, link=1):
    page = click(site, who, link, person := site.visitor())
    assert page.status_code == 200 and "Sign out" in page.text, page.text
    return person
