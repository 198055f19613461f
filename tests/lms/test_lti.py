"""Roles, addresses, settings and calls, apart from a site."""

import itertools

import pytest
from flask import redirect, request
from lms_platform import INSTRUCTOR, LEARNER, ROLE, running_lms

from grader.base.addresses import is_secure
from grader.base.errors import UserError
from grader.course.settings import read_settings
from grader.lms.lti.calling import LmsError, Outage, call
from grader.lms.lti.registering import Tool, register
from grader.lms.lti.values import least_role

ROLES = {  # the least first
    "test": ["http://purl.imsglobal.org/vocab/lti/system/person#TestUser"],
    "student": [LEARNER, "Learner", "urn:lti:role:ims/lis/Learner", f"{ROLE}/Learner#GuestLearner"],
    "assistant": [f"{ROLE}/Instructor#TeachingAssistant", f"{ROLE}/Instructor#Grader"],
    "instructor": [INSTRUCTOR, "Instructor", f"{ROLE}/Instructor#PrimaryInstructor"],
    "other": [
        f"{ROLE}#Mentor",
        f"{ROLE}#ContentDeveloper",
        "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor",
        "http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator",
        "urn:lti:instrole:ims/lis/Instructor",
    ],
}
LTI = """[[lti]]
issuer = "https://lms.example.edu"
client_id = "7"
deployments = ["1"]
login_url = "https://lms.example.edu/login"
token_url = "https://lms.example.edu/token"
keys_url = "https://lms.example.edu/keys"
"""


def test_any_two_roles_give_the_lesser():
    named = [(kind, role) for kind, roles in ROLES.items() for role in roles]
    for (first, one), (second, other) in itertools.product(named, repeat=2):
        assert least_role([one, other]) == min(first, second, key=list(ROLES).index)


def test_plain_http_is_for_loopback_only():
    good = [
        "https://lms.example.edu",
        "http://localhost:80/a?b=c",
        "http://[::1]:8/",
        "http://127.0.0.1",
    ]
    bad = ["http://lms.example.edu", "http://localhost.example.edu", "http://localhost@example.edu"]
    bad += ["", "lms.example.edu", "ftp://localhost", "https://", "https://a:b", "https://a/ b"]
    assert [url for url in good + bad if is_secure(url)] == good


@pytest.mark.parametrize(
    "text, says",
    [
        (LTI.replace("https://lms.example.edu/keys", "http://lms.example.edu"), "`keys_url` must"),
        (LTI.replace("[[lti]]", "[lti]"), "two pairs of brackets"),
        (LTI.replace("client_id", "clientid"), "Did you mean `client_id`"),
        (LTI + LTI, "Keep one"),
    ],
)
def test_bad_settings_name_the_fix(tmp_path, text, says):
    (tmp_path / "course.toml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=says):
        read_settings(tmp_path / "course.toml")


def test_redirects_limits_and_pages_that_are_not_lti():
    with running_lms() as lms, running_lms() as other:
        assert call("GET", f"{lms.url}/moved/keys").read(dict)["keys"]
        with pytest.raises(LmsError, match="not what LTI asks for"):
            call("GET", f"{lms.url}/").read(dict)
        lms.trouble = lambda: redirect(f"{other.url}/keys", 307)
        with pytest.raises(LmsError, match=f"redirects to {other.url}/keys"):
            call("GET", f"{lms.url}/members", {"Authorization": "Bearer secret"})
        assert other.calls == []
        lms.trouble = lambda: redirect(request.url)
        with pytest.raises(LmsError, match="redirects to"):
            call("GET", f"{lms.url}/keys")
        lms.trouble = lambda: ("403 Forbidden (Rate Limit Exceeded)", 403)
        with pytest.raises(Outage, match="Rate Limit"):
            call("GET", f"{lms.url}/keys")


def test_a_public_site_does_not_register_with_its_own_machine():
    with running_lms() as lms, pytest.raises(LmsError, match="a public one"):
        register(Tool("Python 101", "https://cs101.example.edu"), f"{lms.url}/openid", "once")
    assert lms.calls == []
