"""Who a click in the LMS signs in, and which launches are refused."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
from launching import LMS_PAGE, begin, click, connected, enter
from lms_platform import CLAIM, INSTRUCTOR, LEARNER, ROLE, key
from mailserver import wait_until
from serving import EXERCISE, STAFF, fields, words
from toy import RIGHT

HOUR_AGO = int(time.time()) - 3600


@pytest.fixture(scope="module")
def site(cli, built_toy_course, tmp_path_factory):
    course = shutil.copytree(built_toy_course, tmp_path_factory.mktemp("lti") / "course")
    with connected(cli, course) as site:
        site.lms.add("stranger", "Sam Stranger", INSTRUCTOR)
        site.lms.add("private", "No Address", INSTRUCTOR, email="")
        site.early = [words(click(site, who)) for who in ("ann", "stranger", "private")]
        site.prof = enter(site, "prof")
        yield site


def is_signed_in(person):
    return person.get("/").url.path != "/sign-in"


def test_only_the_sites_own_instructor_ties_the_term(site):
    assert "An instructor has to open this link once" in site.early[0]
    assert "put stranger@example.edu among the instructors" in site.early[1]
    assert "have the LMS share addresses" in site.early[2]
    assert "tied it to Course c1 Worked" in site.prof.read(LMS_PAGE)


def test_a_click_leads_to_the_exercise_as_the_person_on_the_class_list(site):
    page = click(site, "ann")
    assert page.url.path == EXERCISE and "Ann Able" in words(page)
    assert click(site, "prof").url.path.rstrip("/") == STAFF
    assert click(site, "ann", 0).url.path == "/"
    with site.record() as term:
        assert [one.id for one in term.people() if "Ann" in one.name] == ["001"]


def test_a_link_to_an_exercise_that_the_term_lacks(site):
    link = site.lms.add_link("from_last_term")
    assert "not open yet" in words(click(site, "ann", link))
    assert "from_last_term, which is not in this term" in words(click(site, "prof", link))


@pytest.mark.parametrize(
    "claims, says",
    [
        ({"iss": "https://other.example.edu"}, "from another LMS"),
        ({"iss": "localhost"}, "from another LMS"),
        ({"aud": "another-tool"}, "for another tool"),
        ({"aud": ["tool-7", "another-tool"], "azp": "another-tool"}, "for another tool"),
        ({f"{CLAIM}deployment_id": "2"}, "deployment 2"),
        ({f"{CLAIM}context": {"id": "next-term"}}, "start a new term folder"),
        ({f"{CLAIM}context": None}, "no course"),
        ({"sub": None}, "no person"),
        ({"iat": HOUR_AGO, "exp": HOUR_AGO + 60}, "has expired"),
        ({"exp": None}, "did not understand"),
        ({"nonce": "of another launch"}, "begun elsewhere"),
        ({f"{CLAIM}message_type": "LtiSubmissionReviewRequest"}, "did not understand"),
        ({f"{CLAIM}roles": 7}, "did not understand"),
        ({f"{CLAIM}roles": [f"{ROLE}#Mentor"]}, "lists you as neither"),
    ],
)
def test_a_launch_with_a_wrong_claim_is_refused(site, claims, says):
    sent = begin(site, person := site.visitor(), "ann")
    page = person.post(
        "/lti/launch", data=sent | {"id_token": site.lms.changed(sent["id_token"], claims)}
    )
    assert page.status_code == 403 and says in words(page) and not is_signed_in(person)


def test_a_wrong_or_lacking_signature_is_refused(site):
    sent = begin(site, person := site.visitor(), "ann")
    claims = jwt.decode(sent["id_token"], options={"verify_signature": False})
    others = site.lms.changed(sent["id_token"], {}, key(2))
    for token in (others, jwt.encode(claims, None, "none"), "é", "not a token"):
        page = person.post("/lti/launch", data=sent | {"id_token": token})
        assert page.status_code == 403 and not is_signed_in(person), token
    assert "signature is wrong" in site.prof.read(LMS_PAGE)


def test_a_wrong_state_another_browser_and_a_replay_are_refused(site):
    ann, other = site.visitor(), site.visitor()
    sent, second = begin(site, ann, "ann"), begin(site, ann, "ann")
    for state in ("", sent["state"][:-4], second["state"]):
        assert "begun elsewhere" in words(ann.post("/lti/launch", data=sent | {"state": state}))
    assert "begun elsewhere" in words(other.post("/lti/launch", data=second))
    page = ann.post("/lti/launch", data=sent)
    assert is_signed_in(ann) and not is_signed_in(other)
    assert "used already" in words(ann.post("/lti/launch", data=sent))
    assert "out of date" in words(ann.get(page.history[1].url))


def test_a_login_from_an_lms_that_is_not_registered(site):
    """Every hosted Canvas has one issuer, so that alone is not enough."""
    for wrong in ({"iss": "https://other.example.edu"}, {"client_id": "another-school"}):
        page = site.visitor().post("/lti/login", data=site.lms.login("ann", 1) | wrong)
        assert page.status_code == 403 and "not registered with that LMS" in words(page)
    assert "from your course" in words(site.visitor().get("/lti/launch"))


def test_a_clock_that_is_a_little_ahead_and_a_rotated_key(site):
    sent = begin(site, person := site.visitor(), "ann")
    early = site.lms.changed(sent["id_token"], {"iat": int(time.time()) + 30})
    assert person.post("/lti/launch", data=sent | {"id_token": early}).url.path == EXERCISE
    old = begin(site, person, "ann")
    site.lms.use_key(1)
    assert click(site, "ann").url.path == EXERCISE
    assert "signature is wrong" in words(person.post("/lti/launch", data=old))


def test_two_clicks_at_once_make_one_person_and_spoil_no_open_tab(site):
    site.lms.add("dee", "Dee Double")
    people = [site.visitor(), site.visitor()]
    sent = [begin(site, one, "dee") for one in people]
    with ThreadPoolExecutor() as threads:
        pages = [*threads.map(lambda one, data: one.post("/lti/launch", data=data), people, sent)]
    assert [page.url.path for page in pages] == [EXERCISE] * 2
    with site.record() as term:
        assert sum(one.name == "Dee Double" for one in term.people()) == 1
    first, second = (begin(site, people[0], "dee") for _ in range(2))
    assert people[0].post("/lti/launch", data=second).url.path == EXERCISE
    assert people[0].post("/lti/launch", data=first).url.path == EXERCISE
    assert "No file was chosen" in words(people[0].post(EXERCISE, data=fields(pages[0])))


def test_a_click_by_the_next_person_at_a_shared_computer(site):
    assert "Renée Bee" in words(click(site, "renee", person=enter(site, "prof")))


def test_a_frame_gets_a_button_and_only_the_lms_pages_may_be_framed(site):
    framed = site.visitor(headers={"Sec-Fetch-Dest": "iframe"})
    page = framed.post("/lti/login", data=site.lms.login("ann", 1))
    assert 'target="_blank"' in page.text and fields(page) == site.lms.login("ann", 1)
    assert "frame-ancestors *" in page.headers["content-security-policy"]
    assert "x-frame-options" not in page.headers and not framed.cookies
    hint = {"lti_message_hint": '{"launchid":"ltilaunch_ContentItemSelectionRequest64"}'}
    picking = site.lms.login("prof", 0) | hint  # from Moodle, with no address for picking
    assert framed.post("/lti/login", data=picking, follow_redirects=False).status_code == 303
    inside = click(site, "ann")
    assert "frame-ancestors 'none'; " in inside.headers["content-security-policy"]
    assert "form-action 'self'" in inside.headers["content-security-policy"]
    cookies = [text for one in inside.history for text in one.headers.get_list("set-cookie")]
    assert "SameSite=Lax" in cookies[-1] and "SameSite=None" not in "".join(cookies)


@pytest.mark.parametrize(
    "who, roles, listed, is_instructor",
    [
        ("canvas-ta", [INSTRUCTOR, f"{ROLE}/Instructor#TeachingAssistant"], None, False),
        ("moodle-ta", [INSTRUCTOR], ["Learner"], False),
        ("ta", [INSTRUCTOR], None, False),  # as course.toml says
        ("colleague", [INSTRUCTOR], ["Instructor"], True),
    ],
)
def test_staff_get_the_least_role_that_fits(site, who, roles, listed, is_instructor):
    site.lms.add(who, who.title(), *roles, listed=listed)
    person = enter(site, who)
    assert person.get(STAFF).status_code == 200
    assert (person.get(LMS_PAGE).status_code == 200) == is_instructor
    assert ("Pick exercises" in words(click(site, who, "pick"))) == is_instructor


def test_a_student_is_never_staff_and_staff_are_never_students(site):
    elsewhere = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    site.lms.add("tb", "Tess Both", LEARNER, elsewhere)
    assert enter(site, "tb").get(STAFF).status_code == 403
    assert "Only instructors" in words(click(site, "ann", "pick"))
    site.lms.add(
        "test",
        "Test Student",
        LEARNER,
        "http://purl.imsglobal.org/vocab/lti/system/person#TestUser",
    )
    assert "See it as they do" in words(click(site, "test"))
    site.lms.add("switched", "Pat Prof", LEARNER, user_id=site.lms.people["prof"]["user_id"])
    assert "Switch back" in words(click(site, "switched"))
    with site.record() as term:
        assert not {"Test Student", "Pat Prof"} & {one.name for one in term.people(None)}


def test_a_doubtful_match_waits_for_the_instructor(site):
    site.lms.people["cy"]["status"] = "Inactive"  # or the site would find Cy's own account
    site.person("cy").hand_in(RIGHT)
    typed_in = {f"{CLAIM}lis": {"person_sourcedid": "003"}}
    site.lms.add("namesake", "Cy Cee")
    site.lms.add("edited", "Cy Cee", claims=typed_in)
    site.lms.add("heir", "Quentin Other", email="cy@example.edu")
    site.lms.add("second", "Ann Able", email="ann@example.edu")
    enter(site, "ann")
    for who in ("namesake", "edited", "heir", "second"):
        page = click(site, who, person=(person := site.visitor()))
        assert "has to confirm who you are" in words(page) and not is_signed_in(person), who
    assert "4 students from the LMS cannot get in" in site.prof.read("/staff/")
    with site.record() as term:
        cy = next(one.key for one in term.people() if one.id == "003")
        first, second = term.column("SELECT id FROM identities WHERE waits ORDER BY id LIMIT 2")
    site.prof.agree(site.prof.submit(f"{LMS_PAGE}/waiting", number=first, person=0))
    assert "10 of 10" not in enter(site, "namesake").read(EXERCISE)
    shown = site.prof.submit(f"{LMS_PAGE}/waiting", number=second, person=cy)
    assert "would get the work and grades of Cy Cee (003" in words(shown)
    site.prof.agree(shown)
    assert "no longer waits" in words(site.prof.agree(shown))
    assert "10 of 10" in (edited := enter(site, "edited")).read(EXERCISE)
    wait_until(lambda: site.lms.grade("edited") == 10)
    with site.record() as term:
        site.prof.go_on(
            site.prof.submit("/staff/settings/undo", number=term.history.latest(1)[0].number)
        )
    assert click(site, "edited").status_code == 403 and not is_signed_in(edited)
    wait_until(lambda: site.lms.grade("edited") is None)
