"""Who sees what, for every route in the app's own table."""

import io
import re
import shutil
import socket
import zipfile

import pytest
from flask import Flask
from serving import EXERCISE, STAFF, site_in, words
from toy import RIGHT, WRONG

from grader.web.app import add_routes

ROLES = {"visitor": None, "student": "cy", "assistant": "ta", "instructor": "prof"}
# What is allowed is written here a second time. A route that is not named is for instructors.
ANYONE = "assets.file sign_in.form sign_in.ask_for_link sign_in.link sign_in.use_link"
ANYONE += " sign_in.sign_out demo.be_someone"
FROM_LMS = (
    "lti.keys lti.login lti.launch lti.enter lti.pick lti.register"  # they check for themselves
)
MEMBERS = "student.home handouts.handout handouts.bundle pictures.picture"
STUDENTS = """student.exercise_page student.hand_in demo.hand_in_sample reports.receipt
    reports.progress reports.attempt reports.report reports.ask_for_regrade"""
ASSISTANTS = """staff.home grading.job grading.progress insight.overview insight.comment_on_alike
    insight.look_alikes insight.whole_term marking.start marking.show marking.save students.show
    students.regrade_requests students.answer students.as_student"""
MARKUP = "<img src=x onerror=alert(1)>"
ANNS = ("Ann", "ann@", "anns_secret", "note on Ann", "plea of Ann")


@pytest.fixture(scope="module")
def site(cli, built_toy_course, tmp_path_factory):
    """Ann and Cy have handed in, and have comments that are not released."""
    course = shutil.copytree(built_toy_course, tmp_path_factory.mktemp("site") / "course")
    with site_in(cli, course, course) as site:
        site.prepare("--feedback", "hints").open("--state", "hidden", out="later")
        site.write("roster.csv", site.read("roster.csv").replace("Able", MARKUP))
        site.start()
        ann, prof = site.person("ann"), site.person("prof")
        site.receipt = ann.hand_in(f"{WRONG}anns_secret = '{MARKUP}'\n").url.path.split("/")[-1]
        site.person("cy").hand_in(WRONG.replace("width + height", "width + height + 0"))
        about = re.search(r'name="about" value="(\w+)"', ann.get(f"{EXERCISE}/report").text)[1]
        ann.submit(f"{EXERCISE}/report", about=about, reason=f"plea of Ann {MARKUP}")
        prof.marking("001")(comment=f"note on Ann {MARKUP}", line=2, keep="yes", Names=1, Layout=1)
        prof.marking("003")(comment="staff note", Names=2.25)
        prof.follow(prof.submit(f"{STAFF}/regrade"))
        yield site


@pytest.fixture(scope="module")
def routes(site):
    """Each endpoint and method, with an address that is about Ann wherever it can be."""
    table = app_routes()
    values = {"name": "out", "id": "001", "number": 1, "code": site.receipt, "token": "x"}
    values |= {"digest": "0", "key": "0"}
    found = []
    for rule in table.iter_rules():
        own = {"name": "site.css"} if rule.endpoint == "assets.file" else values
        address = table.bind("").build(rule.endpoint, {key: own[key] for key in rule.arguments})
        found += [(rule.endpoint, method, address) for method in rule.methods]
    assert len(found) > 60
    return found


def app_routes():
    app = Flask("routes", static_folder=None)
    add_routes(app)
    return app.url_map


def allowed(endpoint):
    if endpoint in f"{ANYONE} {FROM_LMS}".split():
        return set(ROLES)
    for names, roles in (
        (MEMBERS, {"student", "assistant", "instructor"}),
        (STUDENTS, {"student"}),
        (ASSISTANTS, {"assistant", "instructor"}),
    ):
        if endpoint in names.split():
            return roles
    return {"instructor"}


@pytest.mark.parametrize("role", ROLES)
def test_every_route_as_each_role(site, routes, role):
    person = site.person(ROLES[role]) if ROLES[role] else site.visitor()
    # A visitor's form is not shown without a mail server, but a link's page has a token too.
    token = person.token(site.link("cy"))
    for endpoint, method, address in sorted(routes, key=lambda one: "sign_out" in one[0]):
        data = {"csrf_token": token} if method == "POST" else None
        response = person.request(method, address, data=data, follow_redirects=False)
        is_sent_away = response.status_code == 302 and response.headers["location"] == "/sign-in"
        is_refused = response.status_code == 403 or is_sent_away
        assert is_refused == (role not in allowed(endpoint)), (endpoint, response.status_code)
        assert MARKUP not in response.text or address.endswith(".csv"), endpoint
        if role in ("visitor", "student"):
            secrets = (*ANNS, "staff note", "2.25", "2 * (width", "OUTLINES", ", 7)")
            assert not [text for text in secrets if text in response.text], endpoint
        if role == "visitor":
            assert "Cy" not in words(response) and "Shapes" not in response.text, endpoint


def test_what_must_not_leak_is_there_for_staff(site):
    prof = site.person("prof")
    seen = "".join(prof.read(STAFF + page) for page in ("", "/mark/001", "/students/001"))
    seen += prof.read(f"{STAFF}/regrades") + prof.read(f"{STAFF}/mark/003")
    assert all(text in seen for text in (*ANNS, MARKUP, "staff note", "2.25"))


def test_every_form_needs_its_token(site, routes):
    people = {role: site.person(who) for role, who in ROLES.items() if who}
    for endpoint, method, address in routes:
        if method == "POST" and endpoint in FROM_LMS.split():
            assert site.visitor().post(address).status_code in (404, 410), endpoint
        elif method == "POST":
            role = "instructor" if "instructor" in allowed(endpoint) else "student"
            response = people[role].post(address, data={"csrf_token": site.person("cy").token()})
            assert response.status_code == 400 and "out of date" in response.text, endpoint


def test_a_student_cannot_guess_an_address(site):
    cy = site.person("cy")
    guesses = [f"{EXERCISE}/receipts/{site.receipt}", f"{EXERCISE}/attempts/2"]
    guesses += [f"/exercises/later{page}" for page in ("", "/handout", "/bundle.zip", "/report")]
    guesses += ["/static/..%2fapp.py", "/out/grades.csv", "/course.toml", "/exercises/solutions"]
    assert {cy.get(guess).status_code for guess in guesses} == {404}
    assert cy.submit("/exercises/later", files={"files": ("shapes.py", RIGHT)}).status_code == 404
    assert cy.submit("/demo/sign-in").status_code == 404


def test_the_bundle_has_no_answer_and_nothing_of_the_site(site):
    bundle = zipfile.ZipFile(io.BytesIO(site.person("cy").get(f"{EXERCISE}/bundle.zip").content))
    everything = b"".join(bundle.read(name) for name in bundle.namelist())
    assert b"def perimeter" in everything
    assert not re.search(rb"(?i)2 \* \(width|OUTLINES|(import|from) flask|waitress", everything)


def test_headers_and_cookies(site):
    page = site.visitor().get(site.link("cy"))
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"
    assert "HttpOnly" in page.headers["set-cookie"] and "SameSite=Lax" in page.headers["set-cookie"]
    assert site.visitor().get("/sign-in", headers={"Host": "other.example"}).status_code == 400


def test_the_sign_on_header_is_ignored_unless_configured(site):
    headers = dict.fromkeys(
        ["X-Remote-User", "Remote-User", "X-Forwarded-User"], "prof@example.edu"
    )
    assert site.visitor(headers=headers).get("/staff/").url.path == "/sign-in"


@pytest.mark.parametrize(
    "who, address, megabytes",
    [("cy", EXERCISE, 50), ("cy", f"{STAFF}/grade", 1), ("prof", f"{STAFF}/grade", 500)],
)
def test_too_much_is_refused_before_it_is_sent(site, who, address, megabytes):
    person = site.person(who)
    cookie = "; ".join(map("=".join, person.cookies.items()))
    head = f"POST {address} HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n"
    with socket.create_connection(("127.0.0.1", person.base_url.port), timeout=60) as connection:
        connection.sendall(f"{head}Content-Length: {(megabytes + 1) << 20}\r\n\r\n".encode())
        answer = connection.makefile("rb").read().decode()
    assert " 413 " in answer and f"the limit here is {megabytes} MB" in answer
