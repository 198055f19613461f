"""Registering, picking exercises, the class list, and undoing the connection."""

import re

import pytest
from launching import LMS_PAGE, click, enter, tied  # noqa: F401
from lms_platform import INSTRUCTOR, LEARNER, running_lms
from mailserver import wait_until
from serving import EXERCISE, fields, words
from toy import RIGHT


def test_an_empty_term_is_closed_until_it_is_registered_and_then_needs_no_class_list(site):
    with running_lms() as lms:
        site.lms = lms
        owner, visitor = site.start().visitor(), site.visitor()
        owner.use(site.first_link)
        assert "Not yet" in owner.read(LMS_PAGE)
        for address in ("keys", "login", "launch", "register/x"):
            page = visitor.get(f"/lti/{address}")
            assert page.status_code == 404 and page.headers["x-frame-options"] == "DENY"

        link = re.search(r"http\S+/lti/register/[\w-]+", owner.submit(f"{LMS_PAGE}/link").text)[0]
        assert "If you are a student" in visitor.read(link)
        query = {"openid_configuration": f"{lms.url}/openid", "registration_token": "stale"}
        assert "401" in words(visitor.post(link, params=query))
        query["registration_token"] = "once"
        assert "Register this tool" in words(visitor.get(link, params=query)) and not lms.tool
        assert "Registered" in words(visitor.post(link, params=query))
        assert visitor.post(link, params=query).status_code == 410
        assert visitor.get("/lti/login").status_code == 404
        early = visitor.post("/lti/login", data=lms.login("prof", "pick"))
        assert "has to accept it" in words(early) and "x-frame-options" not in early.headers
        named = fields(owner.get(LMS_PAGE))
        owner.post(f"{LMS_PAGE}/offer", data=named | {"accept": ""})
        assert "no longer waits" in words(owner.post(f"{LMS_PAGE}/offer", data=named))
        assert site.read("course.toml").count("[[lti]]") == 1

        ticket = fields(click(site, "prof", "pick"))["ticket"]
        assert "Choose an exercise" in words(visitor.post("/lti/pick", data={"ticket": ticket}))
        assert visitor.get("/lti/enter", params={"ticket": "x"}).status_code == 403
        picked = {"ticket": ticket, "exercise": "shapes"}
        visitor.post("/lti/pick", data=picked)
        [item] = lms.take_links(fields(visitor.post("/lti/pick", data=picked))["JWT"])
        for address in (
            "",
            "term",
            "gradebook",
            "late-work",
            "exercises/shapes",
            "lms/grades/shapes",
        ):
            assert (page := owner.get(f"/staff/{address}")).status_code == 200, words(page)
        assert item["custom"] == {"exercise": "shapes"} and item["lineItem"]["scoreMaximum"] == 10
        assert "Shapes" in words(click(site, "prof")) and "not open yet" in words(
            click(site, "ann")
        )
        visitor.post("/lti/pick", data=picked | {"open": "yes"})
        assert click(site, "ann").url.path == "/exercises/shapes"
        with site.record() as term:
            assert [record.name for record in term.records()] == ["shapes"]


def test_registering_by_hand_with_an_audience_and_a_deployment_that_comes_later(site):
    with running_lms() as lms:
        site.lms = lms
        prof = site.prepare().start().person("prof")
        lms.know(site.url)
        lms.audience, address = "https://api.example.edu/auth/token", f"{LMS_PAGE}/registration"
        plain = lms.answers | {"keys_url": "http://lms.example.edu/keys"}
        prof.submit(f"{LMS_PAGE}/link")
        assert "Keys address: copy the whole address" in words(prof.submit(address, **plain))
        moved = {"token_url": f"{lms.url}/moved/token"}
        prof.submit(address, **lms.answers | moved)
        assert "deployment 1" in words(click(site, "prof", 0))
        assert "Pat Prof came from Course c1, by deployment 1" in prof.read(LMS_PAGE)
        prof.submit(f"{LMS_PAGE}/deployment", **lms.answers, deployment="1")
        enter(site, "prof", 0)
        assert f"redirects to {lms.url}/token" in words(prof.submit(f"{LMS_PAGE}/class-list"))
        prof.submit(address, **lms.answers)
        assert "invalid_client" in words(prof.submit(f"{LMS_PAGE}/class-list"))
        prof.submit(address, **lms.answers, audience=lms.audience)
        assert "3 students are now known" in words(prof.submit(f"{LMS_PAGE}/class-list"))
        text = site.read("course.toml")
        assert text.count("[[lti]]") == 1 and text.startswith("# The instructor's own remark.")
        pick = click(site, "prof", "pick")
        answer = prof.post("/lti/pick", data=fields(pick) | {"exercise": "out"})
        assert lms.take_links(fields(answer)["JWT"])[0]["lineItem"]["scoreMaximum"] == 15

        [before] = prof.get("/lti/keys").json()["keys"]
        prof.submit(f"{LMS_PAGE}/key")
        [after] = prof.get("/lti/keys").json()["keys"]
        assert before["n"] != after["n"] and set(after) == {"kty", "n", "e", "kid", "alg", "use"}
        assert (site.folder / ".lti-key.pem").stat().st_mode & 0o77 == 0
        assert "Check this change" in words(prof.submit(f"{LMS_PAGE}/class-list"))

        from_lms = enter(site, "prof")
        prof.submit(f"{LMS_PAGE}/registration/remove", **lms.answers, sure="yes")
        assert from_lms.get("/staff/").url.path == "/sign-in"
        assert {prof.get(f"/lti/{one}").status_code for one in ("keys", "login")} == {404}


def test_the_class_list_comes_in_pages_and_is_shown_first(tied):
    lms, prof, address = tied.lms, tied.prof, f"{LMS_PAGE}/class-list"
    tied.person("cy").hand_in(RIGHT)
    lms.add("helper", "Hal Helper", INSTRUCTOR, listed=["Learner"])
    lms.add("ta", "Listed Assistant", LEARNER)
    lms.add("gone", "Gil Gone", status="Inactive")
    lms.add("colleague", "Col League", INSTRUCTOR)
    lms.add("last", "Lee Last")
    lms.people["cy"]["email"] = "cy.cee@example.edu"
    lms.people["renee"]["status"] = "Deleted"
    enter(tied, "helper")
    colleague = enter(tied, "colleague")
    lms.people["colleague"]["roles"] = []

    def names():
        with tied.record() as term:
            return {one.id: one.name for one in term.people()}

    before, shown = names(), prof.submit(address)
    assert names() == before
    for text in (
        "Lee Last (last@example.edu) joins",
        "Renée Bee (002, renee) leaves",
        "Col League is not",
    ):
        assert text in words(shown)
    assert "(cy.cee@example.edu) is taken to be Cy Cee (003, cy, cy@example.edu)" in words(shown)
    prof.agree(shown)
    assert names() == {"001": "Ann Able", "003": "Cy Cee", "last@example.edu": "Lee Last"}
    assert "10 of 10" in enter(tied, "cy").read(EXERCISE)
    assert colleague.get("/staff/").url.path == "/sign-in"
    assert "The class has 3 students" in words(prof.submit(address))
    lms.trouble = lambda: ("", 503) if lms.calls[-3:] == ["/members"] * 3 else None
    assert "503" in words(prof.submit(address)) and len(names()) == 3


def test_one_whom_the_lms_dropped_comes_back_by_a_click(tied):
    """One whom only the instructor took off the list has to ask."""
    lms, prof, address = tied.lms, tied.prof, f"{LMS_PAGE}/class-list"
    (cy := enter(tied, "cy")).hand_in(RIGHT)
    lms.people["cy"]["status"] = "Inactive"
    prof.agree(prof.submit(address))
    assert cy.get(EXERCISE).url.path == "/sign-in"
    lms.people["cy"]["status"] = "Active"
    assert "10 of 10" in enter(tied, "cy").read(EXERCISE)
    with tied.record() as term:
        term.save_person(next(one for one in term.people() if one.id == "003"), enrolled=False)
    assert "has to confirm who you are" in words(click(tied, "cy"))


def test_a_hand_written_registration_and_a_link_that_comes_before_its_exercise(site):
    with running_lms() as lms:
        site.lms = lms
        site.write("course.toml", lms.settings)
        lms.know(site.start().url)
        del lms.columns[lms.add_link("shapes")]["resourceId"]  # a column that was made by hand
        assert "not in this term" in words(click(site, "prof"))
        ann = enter(site, "ann")
        site.run("open", "shapes", "--out", "out", "--course", site.course)
        wait_until(lambda: ann.get(EXERCISE).status_code == 200)
        ann.hand_in(RIGHT)
        wait_until(lambda: lms.grade("ann") == 10)


def test_moodles_class_list_comes_with_a_word_on_its_assistants(tied):
    claim = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
    assert "non-editing" not in words(tied.prof.submit(f"{LMS_PAGE}/class-list"))
    tied.lms.has_members = False
    members = {"context_memberships_url": f"{tied.lms.url}/members?at=/mod/lti/"}
    tied.lms.people["prof"]["claims"] = {claim: members}
    assert "non-editing" in words(enter(tied, "prof").submit(f"{LMS_PAGE}/class-list"))


@pytest.mark.slow
def test_untying_frees_the_term_for_another_course_and_deployment(tied):
    """Moodle's subjects are small numbers, so another deployment's may be anybody's."""
    lms, prof = tied.lms, tied.person("prof")
    enter(tied, "ann").hand_in(RIGHT)
    wait_until(lambda: lms.grade("ann") == 10)
    old_tab = fields(click(tied, "prof", "pick")) | {"exercise": "out"}
    lms.course, lms.deployment, lms.grades = "c2", "2", {}
    prof.submit(f"{LMS_PAGE}/deployment", **lms.answers, deployment="2")
    assert "belongs to another course" in words(click(tied, "prof"))
    assert "Tick the box" in words(prof.submit(f"{LMS_PAGE}/untie", course="c1"))
    prof.submit(f"{LMS_PAGE}/untie", course="c1", sure="yes")
    assert tied.prof.get("/staff/").url.path == "/sign-in"
    assert "out of date" in words(prof.post("/lti/pick", data=old_tab))
    ann, cy = lms.people["ann"], lms.people["cy"]
    ann["user_id"], cy["user_id"] = cy["user_id"], ann["user_id"]
    enter(tied, "prof")
    assert "another course since" in words(
        prof.submit(f"{LMS_PAGE}/untie", course="c1", sure="yes")
    )
    assert "Cy Cee" in words(click(tied, "cy"))
    wait_until(lambda: lms.grade("ann") == 10)
    assert lms.grade("cy") is None
