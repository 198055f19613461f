"""The ordinary changes of a term: each is shown first, and can be taken back."""

import io
import re
import socket
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from mailserver import USER, smtp, wait_until  # noqa: F401
from serving import EXERCISE, SETTINGS, STAFF, fields, words
from toy import RIGHT, WRONG
from week import WITH_ADDRESSES

from grader.classroom.receipts import take_upload
from grader.classroom.rules.sources import exercise_of
from grader.intake.upload import Entry
from grader.record.queue import Task

NO_RUBRIC = re.sub(r"exercises.*\n", "", SETTINGS)
ROSTER, UNDO = "/staff/settings/roster", "/staff/settings/undo"
RENUMBERED = "Student ID,Name,Email\n001,Renée Bee,renee@example.edu\n002,Cy Cee,cy@example.edu\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


class Prof:
    def __init__(self, site):
        self.site, self.person = site, site.person("prof")

    def roster(self, text, **more):
        return self.person.submit(ROSTER, files={"roster": ("a.csv", text)}, **more)

    def groups(self, rows):
        table = f"Group,Student\n{rows}"
        return self.person.submit(f"{STAFF}/groups", files={"groups": ("pairs.csv", table)})

    def download(self, entries, worksheet=None, staff=STAFF, **more):
        files = {"download": ("class.zip", zipped(entries))}
        files |= {"worksheet": ("sheet.csv", worksheet)} if worksheet else {}
        return self.person.submit(f"{staff}/grade", files=files, **more)

    def match(self, student):
        form = fields(self.person.get(f"{STAFF}/grade"))
        return self.person.post(f"{STAFF}/match", data=form | {"student": student})

    def take_back(self, what):
        page = self.person.get("/staff/settings").text
        number = re.search(rf"{what}[^#]*<small>#(\d+)", page)[1]
        return self.person.submit(UNDO, number=number)

    def make(self, shown):
        made = self.person.agree(shown)
        assert made.status_code == 200 and "Check this change" not in made.text, words(made)
        return self.person.follow(made) if "/jobs/" in made.url.path else made

    def scores(self, staff=STAFF):
        rows = self.person.get(f"{staff}/grades.csv").text.splitlines()[1:]
        return {cells[1].split()[0]: cells[5] for cells in (row.split(",") for row in rows)}


@pytest.fixture
def prof(site):
    return Prof(site.prepare(settings=NO_RUBRIC).start())


@pytest.fixture
def graded(prof):
    prof.make(prof.download({"ann.py": RIGHT, "renee.py": WRONG}))
    return prof


def test_a_renumbered_list_is_a_question_and_gives_nobody_a_neighbours_grade(graded):
    shown = graded.roster(RENUMBERED)
    assert "Is this right?" in words(shown) and "but has an id of Ann Able" in words(shown)
    assert "Ann Able (001, ann) leaves the class" in words(shown) and "id 002 -> 001" in words(
        shown
    )
    assert graded.scores() == {"Ann": "10", "Renée": "6", "Cy": ""}
    graded.make(shown)
    assert graded.scores() == {"Renée": "6", "Cy": ""}
    assert graded.site.result("001")["student"]["name"] == "Renée Bee"
    assert "Check this change" not in graded.person.agree(shown).text  # pressed twice
    graded.make(graded.take_back("Uploaded the class list"))
    assert graded.scores() == {"Ann": "10", "Renée": "6", "Cy": ""}
    assert 'rosters = ["roster.csv"]' in graded.site.read("course.toml")
    assert "look again" in words(graded.person.post(ROSTER, data=fields(shown) | {"seen": "old"}))


def test_a_list_that_is_edited_on_the_server_waits_for_a_yes(graded):
    graded.site.write("roster.csv", RENUMBERED)
    wait_until(lambda: "It is not in force" in graded.person.read("/"))
    assert "--yes" in graded.site.run("accommodate", ".", "ann", "--days", 1, code=2)
    assert "is closed" in graded.site.open("--state", "closed")
    assert graded.scores() == {"Ann": "10", "Renée": "6", "Cy": ""}
    graded.make(graded.person.submit(f"{ROSTER}/follow"))
    assert graded.scores() == {"Renée": "6", "Cy": ""}
    wait_until(lambda: "It is not in force" not in graded.person.read("/"))


def test_a_changed_address_keeps_the_grade_the_group_and_the_accommodation(site):
    site.write(
        "names.csv", names := "Name,Email\nAnn Able,ann@example.edu\nCy Cee,cy@example.edu\n"
    )
    prof = Prof(site.prepare(settings=NO_RUBRIC.replace("roster.csv", "names.csv")).start())
    prof.make(prof.groups("Red,ann@example.edu\nRed,cy@example.edu\n"))
    site.run("accommodate", ".", "Ann Able", "--days", 2)
    old = site.person("ann")
    old.hand_in(RIGHT)
    shown = prof.roster(names.replace("ann@", "a.able@"))
    assert "address ann@example.edu -> a.able@example.edu" in words(shown)
    prof.make(shown)
    assert old.get("/").url.path == "/sign-in"
    page = site.person("a.able").read(EXERCISE)
    assert "10 / 10" in page and "group Red, with Cy Cee" in page and "Sun 4 Oct 2099" in page
    assert "is closed" in site.open("--state", "closed")
    assert "No longer in force" in site.run("accommodate", ".", "Ann Able", "--end")


def test_a_hidden_exercise_has_the_terms_one_class(graded, smtp):
    site, mail = graded.site, smtp()
    site.open("--state", "hidden")
    cy = site.person("cy")
    new = WITH_ADDRESSES.replace("ann@", "new@").replace("003,Cy Cee,cy,cy@", "4,Di Dee,di,di@")
    shown = words(waiting := graded.roster(new))
    assert "Cy Cee (003, cy) leaves" in shown and "Di Dee (4, di) joins" in shown
    graded.make(waiting)
    assert cy.get("/").url.path == "/sign-in"
    site.run("mail", "out", "--send", "--missing", "--smtp", mail.url, "--from", USER)
    assert mail.recipients == ["new@example.edu", "renee@example.edu", "di@example.edu"]
    assert "not in class" not in graded.person.get("/staff/term.csv").text


def test_of_joined_lists_the_new_one_has_the_last_word_on_an_address(prof):
    shown = prof.roster("Student ID,Email\n001,new@example.edu\n", join="yes")
    assert "address ann@example.edu -> new@example.edu" in words(shown)
    assert "The class has 3 students" in words(prof.make(shown))


def test_joining_two_who_have_work_needs_attention_and_both_are_marked(graded):
    graded.make(graded.groups("Red,ann\nRed,renee\n"))
    assert all("different work" in graded.site.result(id)["attention"] for id in ("001", "002"))
    assert "Hand-in 2 of 2" in graded.person.read(f"{STAFF}/mark/002")
    graded.site.person("ann").hand_in(RIGHT)
    assert graded.scores() == {"Ann": "10", "Renée": "10", "Cy": ""}
    assert "different work" not in graded.person.read(STAFF)


def test_a_new_partner_has_the_groups_grade_and_marks(site):
    prof = Prof(site.prepare().start())
    site.person("ann").hand_in(WRONG)
    prof.person.marking("001")(Names=3, Layout=1)
    shown = prof.groups("Red,ann\nRed,cy\n")
    assert "missing → 10" in words(shown)
    prof.make(shown)
    assert prof.scores() == {"Ann": "10", "Renée": "", "Cy": "10"}
    prof.make(prof.take_back("Uploaded pairs.csv"))
    assert prof.scores()["Cy"] == "" and "groups" not in site.read("course.toml")
    assert site.person("cy").get(f"{EXERCISE}/attempts/1").status_code == 404


def test_assigning_an_entry_changes_only_that_entry_and_can_be_undone(prof):
    prof.make(prof.download({"ann.py": WRONG, "who.py": WRONG + "# Who?\n"}))
    prof.make(prof.download({"ann.py": RIGHT, "renee.py": RIGHT}))
    assert "would no longer count" in words(prof.match("002"))
    prof.make(prof.match("003"))
    assert prof.scores() == {"Ann": "10", "Renée": "10", "Cy": "6"}
    assert "you have assigned who.py Cy Cee" in prof.person.read(f"{STAFF}/grade")
    prof.make(prof.take_back("Took in the download"))
    assert prof.scores() == {"Ann": "10", "Renée": "10", "Cy": ""}
    assert "Who?" not in prof.site.person("cy").read(f"{EXERCISE}/report")
    assert "who.py is set aside" in words(shown := prof.match("ignore"))
    prof.make(shown)
    assert "Whose work" not in prof.person.read(f"{STAFF}/grade")
    prof.take_back("Took in the download")  # it moves no score, so nothing is asked
    assert "Whose work" in prof.person.read(f"{STAFF}/grade")


def test_an_entry_that_would_replace_somebodys_work_is_a_question(graded):
    graded.make(graded.download({"who.py": WRONG + "# Who?\n", "cy.py": RIGHT}))
    shown = words(graded.match("001"))
    assert "Ann Able (001, ann) has other work" in shown and "10 → to be graded" in shown
    assert graded.scores()["Ann"] == "10"


def test_a_wrong_download_is_refused_and_any_can_be_taken_back(graded):
    other = "def roll():\n    return 7\n"
    refused = graded.download({"ann/dice.py": other, "renee/dice.py": other})
    assert refused.status_code == 400 and "another exercise's download" in words(refused)
    graded.site.person("cy").hand_in(RIGHT)
    graded.make(graded.download({"ann.py": WRONG}, replace="yes"))
    assert graded.scores() == {"Ann": "6", "Renée": "", "Cy": "10"}
    graded.make(graded.take_back("Took in the download"))
    assert graded.scores() == {"Ann": "10", "Renée": "6", "Cy": "10"}


def test_each_moodle_download_has_its_own_worksheet(prof):
    head = "Identifier,Full name,Email address,Last modified (submission),Last modified (grade)\n"
    prof.site.open("--state", "hidden", out="second")

    def upload(number, day, staff):
        row = f'Participant {number},Ann Able,ann@example.edu,"{day} October 2099, 9:00 AM",-\n'
        entry = {f"Ann Able_{number}_assignsubmission_file/shapes.py": RIGHT}
        prof.make(prof.download(entry, head + row, staff))

    upload(7, "Thursday, 1", STAFF)
    upload(31, "Monday, 5", second := "/staff/exercises/second")
    assert (prof.scores()["Ann"], prof.scores(second)["Ann"]) == ("10", "7")
    assert "3 students, from roster.csv." in prof.person.read("/staff/settings")


def test_a_new_time_zone_shows_who_becomes_late_in_a_hidden_exercise_too(graded):
    site, staff = graded.site, {"instructors": "prof@example.edu"}
    site.adjust("ann", "--submitted", "2099-10-02 22:00", "--reason", "By mail")
    site.open("--state", "hidden")
    assert "needs its time zone" in words(graded.person.submit("/staff/settings", **staff))
    shown = graded.person.submit("/staff/settings", timezone="Asia/Tokyo", **staff)
    assert "10 → 9" in words(shown) and "Tokyo" not in site.read("course.toml")
    graded.make(shown)
    assert graded.scores()["Ann"] == "9" and "Tokyo" in site.read("course.toml")
    graded.make(graded.take_back("Set the time zone"))
    assert graded.scores()["Ann"] == "10" and "Tokyo" not in site.read("course.toml")


def test_an_exercise_counts_once_it_was_open_and_can_be_removed(graded):
    person = graded.person

    def total():
        return re.search(r"\d+(?=%)", person.get("/staff/term.csv").text)[0]

    person.submit("/staff/", exercise="bet")
    assert total() == "100"
    person.submit("/staff/exercises/bet/settings", state="open")
    assert int(total()) < 50
    graded.make(person.submit("/staff/exercises/bet/remove"))
    assert total() == "100" and person.get("/staff/exercises/bet").status_code == 404
    assert "--yes" in graded.site.run(
        "open", "shapes", "--out", "out", "--state", "removed", code=2
    )
    graded.make(graded.take_back("Removed bet"))
    assert int(total()) < 50


def test_course_toml_shows_the_due_date_of_a_flag_or_a_form(prof):
    prof.site.open("--due", "2099-11-01 12:00")
    assert 'due.shapes = "2099-11-01 12:00"' in prof.site.read("course.toml")
    prof.person.submit(f"{STAFF}/settings", state="open", due="2099-12-01")
    assert prof.site.read("course.toml") == NO_RUBRIC.replace("2099-10-02", "2099-12-01")


def test_every_attempts_report_outlasts_new_checks_and_new_feedback(prof):
    ann = prof.site.person("ann")
    ann.hand_in(WRONG)
    ann.hand_in(WRONG + "# Again\n")
    assert "Feedback: hints" in prof.site.open("--feedback", "hints")  # and it grades again
    assert prof.site.result("001")["feedback"] == "hints"
    prof.site.write("course.toml", "exercises.shapes.categories.Area = 8\n" + NO_RUBRIC)
    prof.person.follow(prof.person.submit(f"{STAFF}/regrade"))
    first, second = (ann.read(f"{EXERCISE}/attempts/{number}") for number in (1, 2))
    assert "6 / 10" in first and "four sides" in first and "8 / 12" in second
    assert "perimeter(1, 7)" not in first + second


def test_the_commands_check_for_leaks_and_mail_as_the_pages_do(site, smtp):
    mail = smtp()
    ann = site.prepare(settings=f'{NO_RUBRIC}[mail]\nsmtp = "{mail.url}"\nfrom = "{USER}"\n')
    ann = site.start().person("ann")
    about = re.search(r'name="about" value="(\w+)"', ann.hand_in(WRONG).text)[1]
    ann.submit(f"{EXERCISE}/report", about=about, reason="Why?")
    site.stop()
    site.run("answer", "out", 1, "Count the sides.")
    assert [message["Subject"] for message in mail.messages] == ["Shapes: your regrade request"]
    site.open("--state", "hidden")
    site.write("solutions/shapes/README.md", f"# Shapes\n\n{RIGHT}")
    opening = ("open", "shapes", "--out", "out")
    assert "README.md" in site.run(*opening, code=2)


def test_under_a_crowd_every_score_comes_before_any_line(site):
    site.prepare(settings=NO_RUBRIC)
    with site.record() as term:
        [record] = term.records()
        for student in record.students():
            text = f"{RIGHT.replace('width * height', 'width + height')}# {student.id}\n"
            files = [Entry("shapes.py", len(text), text.encode)]
            take_upload(record, exercise_of(record), student, files, time.time())
        term.execute("CREATE TABLE done (task)")
        term.execute(
            "CREATE TRIGGER noting AFTER UPDATE OF task ON attempts "
            "BEGIN INSERT INTO done VALUES (OLD.task); END"
        )
        site.start()
        wait_until(lambda: not term.queue.count(None))
        assert term.column("SELECT task FROM done") == [Task.HAND_IN] * 3 + [Task.LINE] * 2
        assert [result.causes[0].line for _, result in record.results()] == [10] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_a_hand_in_gets_through_a_crowd_of_connections_with_few_files_allowed(site):
    site.prepare(settings=NO_RUBRIC)
    command = ["sh", "-c", 'ulimit -n 256; exec "$@"', "sh", sys.executable, "-m", "grader"]
    with site.log_file.open("wb") as log:
        site.process = subprocess.Popen(
            [*command, "serve", ".", "--port", "0"], cwd=site.folder, stdout=log, stderr=log
        )
    wait_until(lambda: "Ctrl-C" in site.log)
    site.url = re.search(r" is at (\S+)/", site.log)[1]
    ann, address = site.person("ann"), ("127.0.0.1", int(site.url.rpartition(":")[2]))
    with ThreadPoolExecutor(260) as threads:
        pages = [threads.submit(first_line, address) for _ in range(260)]
        assert "10 / 10" in words(ann.hand_in(RIGHT))
    assert {page.result() for page in pages} == {b"HTTP/1.1 200 OK\r\n"}


def first_line(address):
    with socket.create_connection(address, 120) as connection:
        time.sleep(0.3)
        connection.sendall(b"GET /sign-in HTTP/1.1\r\nHost: localhost\r\n\r\n")
        return connection.makefile("rb").readline()


def test_a_proxy_can_send_all_of_an_oversized_upload_and_then_gets_our_answer(site):
    site.prepare().start()
    head = f"POST {EXERCISE} HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: 10.0.0.1\r\n"
    with socket.create_connection(("127.0.0.1", int(site.url.rpartition(":")[2])), 120) as proxy:
        proxy.sendall(f"{head}Content-Length: {60 * 2**20}\r\n\r\n".encode() + bytes(60 * 2**20))
        answer = proxy.makefile("rb").read()
    assert b" 413 " in answer and b"the limit here is 50 MB" in answer
