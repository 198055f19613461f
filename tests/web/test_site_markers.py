"""Marking loses nothing, and staff need no shell. All students are invented."""

import html
import re
import socket

import pytest
from mailserver import smtp, wait_until  # noqa: F401
from serving import EXERCISE, SETTINGS, STAFF, fields, words
from toy import RIGHT, WRONG

from grader.classroom.progress import followed_line
from grader.web.wording import for_page

MARK, RUBRIC = f"{STAFF}/mark/001", f"{STAFF}/rubric"


def filled(response, **changes):
    """All that a browser would send of a page's text fields."""
    found = re.findall(
        r'<input [^>]*?name="([^"]+)"(?: type="text")? value="([^"]*)"', response.text
    )
    ticks = re.findall(r'type="(?:radio|checkbox)" name="([^"]+)"', response.text)
    return {html.unescape(k): html.unescape(v) for k, v in found if k not in ticks} | changes


@pytest.fixture
def marked(site):
    site.prepare().start().person("ann").hand_in(RIGHT)
    site.person("ta").marking("001")(Names=3, Layout=1)
    return site


def score(site):
    site.run("term", ".")
    return site.result("001")["score"], site.result("001")["max_points"]


def test_a_typo_hides_no_clash_and_every_clash_is_told(site):
    site.prepare().start().person("ann").hand_in(RIGHT)
    ta, tb = site.person("ta"), site.person("tb")
    second = tb.marking("001")
    ta.marking("001")(Names=3, Layout=1)
    typo = second(Names="2x", Layout=2, comment="Kept")
    assert "write a number" in words(typo) and "Kept" in typo.text
    clash = tb.post(MARK, data=filled(typo, **{"mark:Names": "2"}))
    assert "3 for 'Names'" in words(clash) and "1 for 'Layout'" in words(clash)
    assert score(site) == (14, 15)
    assert "Saved" in words(tb.post(MARK, data=filled(clash, **{"mark:Names": "1"})))
    assert score(site) == (13, 15)


def test_emptying_a_mark_removes_it_and_an_older_tab_is_told(marked):
    ta = marked.person("ta")
    ta.marking("001")(comment="One")
    first, older = ta.marking("001"), ta.marking("001")
    assert "Saved" in words(first(Names="", Layout=1, remove=3))
    assert "1 left to mark" in ta.read(MARK)
    assert "removed or changed meanwhile" in words(older(remove=3))


def test_marks_follow_the_rubric_as_the_instructor_chooses(marked):
    prof, ta = marked.person("prof"), marked.person("ta")
    older_rubric, open_page = prof.get(RUBRIC), ta.get(MARK)

    def save(shown=None, **typed):
        typed = {key.replace("_", "-"): value for key, value in typed.items()}
        return prof.go_on(prof.post(RUBRIC, data=filled(shown or prof.get(RUBRIC), **typed)))

    save(criterion_1="Good words", criterion_3="Tests", most_3="1")
    assert "3 from ta@example.edu" in ta.read(MARK)
    told = ta.post(MARK, data=filled(open_page, **{"mark:Names": "2"}))
    assert "The rubric has changed" in words(told) and filled(told)["mark:Good words"] == "2"
    ta.post(MARK, data=filled(told, **{"mark:Tests": "1"}))
    assert score(marked) == (14, 16)
    assert "Choose below" in words(save(older_rubric, most_2="20"))
    save(older_rubric, most_2="20", rescale="scale")
    assert score(marked) == (23, 34)
    save(most_2="4", rescale="keep")
    assert score(marked) == (17, 18) and not marked.result("001")["attention"]
    assert "Someone has changed 'Names'" in words(save(older_rubric, most_1="9"))


def test_rows_in_another_order_keep_their_marks_and_a_lower_score_is_shown_first(marked):
    prof = marked.person("prof")
    swapped = {"criterion-1": "Layout", "most-1": "2", "criterion-2": "Names", "most-2": "3"}
    assert "is saved" in words(prof.post(RUBRIC, data=filled(prof.get(RUBRIC), **swapped)))
    assert [(c["name"], c["points"]) for c in marked.result("001")["categories"][2:]] == [
        ("Layout", 1),
        ("Names", 3),
    ]
    before = marked.read("course.toml")
    shown = prof.post(RUBRIC, data=filled(prof.get(RUBRIC), rescale="keep", **{"most-2": "1"}))
    assert "14 → 12" in words(shown) and marked.read("course.toml") == before


def test_marks_follow_an_edit_of_the_file(site):
    site.write("class/ann.py", RIGHT)
    site.prepare().batch()
    site.run("mark", "out", "ann", "--give", "Names=3", "--give", "Layout=1")
    site.write(
        "course.toml", SETTINGS.replace("Names = 3, Layout = 2", '"Clear names" = 3, Layout = 4')
    )
    assert "go to 'Clear names'" in site.batch() and score(site) == (15, 17)
    site.write("course.toml", SETTINGS.replace("Names = 3, Layout = 2", "Tests = 3, Layout = 4"))
    assert "'Clear names' no longer count" in site.batch()
    site.write(
        "course.toml", SETTINGS.replace("Names = 3, Layout = 2", '"Clear names" = 6, Layout = 4')
    )
    assert "scaled to 6" in site.batch() and score(site) == (18, 20)


def test_an_item_takes_points_and_its_value_can_change_for_all(marked):
    prof, ta = marked.person("prof"), marked.person("ta")
    marked.person("cy").hand_in(RIGHT)
    item = {"item": 0, "text-0": "One-letter names", "of-0": "Names", "takes-0": "1"}
    prof.submit(f"{RUBRIC}/items", **item), prof.submit(f"{RUBRIC}/items", **item)
    ta.marking("001")(item=1)
    marked.run(
        "mark", "out", "cy", "--apply", "one-letter names", "--give", "Layout=2", "--release"
    )
    assert marked.scores() == {"001": 13, "002": None, "003": 14}
    marked.run("mark", "out", "--item", "Names", "One-letter names", "0.5")
    assert marked.scores() == {"001": 13.5, "002": None, "003": 14.5}
    assert "Names: One-letter names (-0.5)" in marked.person("cy").read(f"{EXERCISE}/report")
    ta.marking("001")()
    assert score(marked) == (14, 15)


def test_changed_work_returns_to_the_queue_with_its_comments_in_place(marked):
    ann, ta, prof = map(marked.person, ("ann", "ta", "prof"))
    twice = "def a():\n    x = 1\n    return x\ndef b():\n    y = 1\n    return x\n"
    ann.follow(
        ann.submit(
            EXERCISE,
            files=[("files", ("shapes.py", RIGHT + twice)), ("files", ("more.py", "x = 1\n"))],
        )
    )
    ta.marking("001")(comment="This one", line=21, confirm="yes")
    ta.marking("001")(comment="Gone", line=17)
    marked.run("mark", "out", "--release")
    assert "shapes.py, line 21: This one" in ann.read(f"{EXERCISE}/report")
    ann.hand_in(RIGHT + "# More\n" * 3 + twice.replace("x = 1", "x = 2"))
    assert "Mark 1" in prof.read("/") and "1 left to mark" in (page := prof.read(MARK))
    assert "For earlier code" in page and "- x = 1" in page and "Gone x = 1 ta@" in page
    prof.submit(f"{STAFF}/students/001", accept="yes")
    assert "14 / 15" in ann.read(f"{EXERCISE}/report") and score(marked) == (14, 15)
    assert [one["line"] for one in marked.result("001")["comments"]] == [None, 24]
    assert "This one ta@example.edu" in prof.read(MARK)


@pytest.mark.parametrize(
    ("new", "line"),
    [
        ("def z():\n return x\ndef a():\n return x\ndef b():\n return x", 4),
        ("def b():\n return x", None),
        ("def a():\n return y\ndef b():\n return x", None),
    ],
)
def test_a_comment_goes_to_its_own_line_or_to_none(new, line):
    old = "def a():\n return x\ndef b():\n return x"
    assert followed_line(old.split("\n"), new.split("\n"), 2) == line


def test_a_comment_for_a_shared_mistake_shows_and_can_be_taken_back(site):
    odd = RIGHT.replace("width * height", "0")
    for name, text in (
        ("ann", odd),
        ("renee", odd.replace("2 * (width + height)", "5")),
        ("cy", WRONG),
    ):
        site.write(f"class/{name}.py", text)
    site.prepare().batch()
    ta = site.start().person("ta")
    known, unknown = re.findall(r'name="group" value="([^"]+)"', ta.get(STAFF).text)
    assert known == "half-way"
    ta.submit(STAFF, group=known, **{f"comment-{known}": "Count again"})
    page = words(ta.submit(STAFF, group=unknown, **{f"comment-{unknown}": "Not zero"}))
    assert "Not zero 2 of 2 have this comment" in page and "Count again 1 of 1" in page
    assert "Not zero" not in words(ta.submit(STAFF, group=unknown, remove="Not zero"))


def test_the_first_link_signs_with_a_persons_name(marked):
    owner = marked.visitor()
    owner.post(marked.first_link, data=filled(owner.get(marked.first_link), name="Pat Prof"))
    owner.marking("001")(Names=2)
    assert "2 from Pat Prof" in owner.read(MARK)


def test_a_link_leads_to_the_page_that_was_asked_for_and_used_links_do_not_count(site, smtp):
    site.prepare().start(mail=(server := smtp()))
    for count in range(1, 7):
        ann = site.visitor()
        ann.get(f"{EXERCISE}/report")
        ann.submit("/sign-in", address="ann@example.edu")
        wait_until(lambda: len(server.messages) == count)  # noqa: B023
        link = re.search(r"http\S+", server.messages[-1].get_body("plain").get_content())[0]
        assert site.visitor().use(link).url.path == f"{EXERCISE}/report"
    for then in ("//example.invalid/", "/staff/", "/\\example.invalid"):
        assert str(site.visitor().use(f"{site.link('ann')}?next={then}").url) == f"{site.url}/"


def test_a_term_runs_without_a_shell(site):
    site.write("class/ann.py", WRONG), site.write("class/who.py", RIGHT)
    site.write("class/renee.py", RIGHT + "(\n")
    site.prepare(settings=re.sub(r"exercises.*\n", "", SETTINGS))
    rows = "001,Sam Same,ann,ann@example.edu,Eve\n"
    rows += "002,Sam Same,renee,b@example.edu,Day\n003,Cy,cy,c@example.edu,Day\n"
    site.write("roster.csv", f"Student ID,Name,Username,Email,Section\n{rows}")
    site.batch("--yes", "--due", "2020-01-01", code=1)
    prof = site.start().person("prof")
    assert "Needs a person today Say whose work it is: 1" in prof.read("/")
    assert "Sam Same (002" in prof.read(STAFF) and "Sam Same (002, renee)" in prof.read(
        f"{STAFF}/mail"
    )
    assert "not valid Python, so a copy" in prof.read(f"{STAFF}/look-alikes")

    form = filled(prof.get(f"{STAFF}/settings"), state="open", **{"section:Eve": "2020-01-05"})
    prof.post(f"{STAFF}/settings", data=form)
    assert "Was due Sun 5 Jan 2020" in site.person("ann").read("/") and "Eve" in site.read(
        "course.toml"
    )
    assert "changed since you opened" in words(prof.post(f"{STAFF}/settings", data=form))
    prof.follow(prof.submit(f"{STAFF}/checks", free="test_perimeter"))
    assert score(site) == (10, 10)
    prof.submit("/staff/gradebook/total", drop=1, **{"weight-shapes": "2"})
    assert "shapes 2. Dropped for each student: the 1" in prof.read("/staff/term")
    table = "Student,ID,SIS User ID,SIS Login ID,Section,Shapes (1)\n"
    table += "Points Possible,,,,,10\nCy,9,003,cy,Day,\n"
    book = {"gradebook": ("book.csv", table)}
    assert "1 grade" in words(prof.submit("/staff/gradebook", book, exercise="out", zeros="yes"))

    site.adjust("ann", "--set", 3, "--reason", "Copied")
    seen = [prof.submit(f"{STAFF}/students/001", points=1, why="x")]
    links, waiting = set(), ["/staff/"]
    while waiting:
        seen.append(prof.get(waiting.pop()))
        new = {
            html.unescape(a) for a in re.findall(r'href="(/staff[^"#?]*)', seen[-1].text)
        } - links
        links, waiting = links | new, waiting + [link for link in new if ".csv" not in link]
    assert len(seen) > 15
    for page in seen:
        assert not re.findall(r".{0,60}(?: --\w|`grader|\['|/tmp/)", words(page)), page.url
        assert str(site.folder) not in page.text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a.py matches nobody. Say whose it is with --match a=STUDENT.", "a.py matches nobody."),
        ("waits for marks (`grader mark`): Names", "waits for marks: Names"),
        ("Cannot read /srv/my term/site-uploads/x/a.csv: empty.", "Cannot read a.csv: empty."),
        (
            "3/4 of and/or x--y at https://a.example/b/c",
            "3/4 of and/or x--y at https://a.example/b/c",
        ),
    ],
)
def test_a_message_on_a_page_names_no_flag_or_folder(tmp_path, text, shown):
    assert for_page(text, [type(tmp_path)("/srv/my term")]) == shown


def test_mail_that_fails_leaves_the_pages_true_and_can_be_sent_again(site, smtp):
    site.write("class/ann.py", RIGHT), site.write("class/cy.py", RIGHT)
    site.prepare(settings=re.sub(r"exercises.*\n", "", SETTINGS)).batch()
    server = smtp()
    server.on["RCPT"] = lambda to: "550 No such user" if to.startswith("ann") else None
    server.on["BODY"] = lambda to: "drop"
    prof, mail = site.start(mail=server).person("prof"), f"{STAFF}/mail"
    ended = words(prof.follow(prof.submit(mail)))
    assert "Not sent to Ann Able" in ended and "may not have reached Cy Cee" in ended
    assert "may or may not have arrived. Cy Cee" in prof.read(mail) and "not known" in prof.read(
        "/"
    )
    server.on.clear()
    for how in ("unknown", "again"):
        form = fields(prof.get(mail)) | {"do": how, "student": "003"}
        assert "Sent 1 report" in words(prof.follow(prof.post(f"{mail}/again", data=form)))
        assert "sent meanwhile" in words(prof.post(f"{mail}/again", data=form))
    assert server.recipients == ["cy@example.edu"] * 2 and "1 report to send" in prof.read(mail)


def test_a_mail_server_that_hangs_delays_no_page(site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        site.write("class/ann.py", RIGHT)
        site.prepare(settings=re.sub(r"exercises.*\n", "", SETTINGS)).batch()
        site.start(
            "--smtp", f"smtp://127.0.0.1:{silent.getsockname()[1]}", "--from", "a@example.edu"
        )
        prof = site.person("prof")
        job = prof.submit(f"{STAFF}/mail")
        assert "10 / 10" in words(site.person("cy").hand_in(RIGHT))
        assert "done" not in prof.read(job.url) and "Sent already" not in prof.read(f"{STAFF}/mail")


def test_a_connection_that_is_cut_stores_nothing(marked):
    ann, ta = marked.person("ann"), marked.person("ta")
    upload = ann.build_request(
        "POST", EXERCISE, data={"csrf_token": ann.token()}, files={"files": ("shapes.py", WRONG)}
    )
    save = ta.build_request(
        "POST", MARK, data=filled(ta.get(MARK), **{"mark:Names": "0", "comment": "Half of it"})
    )
    for request in (upload, save):
        head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        with socket.create_connection((request.url.host, request.url.port)) as cut:
            cut.sendall(
                f"POST {request.url.path} HTTP/1.1\r\n{head}\r\n".encode() + request.read()[:-5]
            )
    assert "Attempt 2" not in ann.read(EXERCISE) and "Half" not in ta.read(MARK)
    assert score(marked) == (14, 15) and "Attempt 2" in words(ann.hand_in(WRONG))
