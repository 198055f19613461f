"""The robot as a real process, with a real mail server."""

import json
import signal
import subprocess
import zipfile

import pytest
from mailserver import PASSWORD, USER, text_of, wait_until
from toy import HIDDEN, RIGHT, WRONG, write_course

from grader.base.files import write_tree
from grader.classroom.terms import open_out
from grader.intake.inbox import new_zip_name

ADA, BOB = "ada@example.edu", "bob@example.edu"
ROSTER = (
    f"Student ID,Username,Name,Email\n001,ada.l,Ada Invented,{ADA}\n002,bob.b,Bob Invented,{BOB}\n"
)


class Site:
    def __init__(self, folder, course, commands):
        self.folder, self.inbox, self.out = folder, folder / "inbox", folder / "out"
        (folder / "roster.csv").write_text(ROSTER, encoding="utf-8")
        self._command = ["robot", "shapes", "--course", course]
        self._command += ["--inbox", self.inbox, "--roster", "roster.csv"]
        self.processes, self._commands = [], commands
        for name in ("ada.l", "bob.b"):
            (self.inbox / name).mkdir(parents=True)

    def start(self, server, *flags):
        mail = ["--out", self.out, "--smtp", server.url, "--from", USER, "--settle", "0.1"]
        with open(self.folder / "log", "ab") as log:
            command = [*self._command, *mail, "--jobs", "1", *flags]
            self.processes.append(self._commands.start(*command, cwd=self.folder, output=log))
        return self.processes[-1]

    def once(self, server, *flags):
        return self.start(server, "--once", *flags).wait()

    def drop(self, who, text, name="shapes.py"):
        (self.inbox / who).mkdir(exist_ok=True)
        (self.inbox / who / name).write_text(text, encoding="utf-8")

    def submit(self, who, text, name="shapes.py"):
        """As `grader submit` does it, and later than whatever came before."""
        latest = max(path.stat().st_ctime for path in self.inbox.rglob("*"))
        with zipfile.ZipFile(draft := self.folder / "draft", "w") as archive:
            archive.writestr(name, text)
        wait_until(lambda: draft.touch() or draft.stat().st_ctime > latest)
        draft.rename(self.inbox / who / new_zip_name())

    def read(self, name):
        path = self.folder / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def result(self, id):
        return json.loads(self.read(f"out/students/{id}/result.json") or "{}")


@pytest.fixture
def site(toy_course, tmp_path, commands):
    site = Site(tmp_path, toy_course, commands)
    yield site
    for process in site.processes:
        process.kill()
        process.wait()
    print(site.read("log"))


def subjects(server, address):
    return [message["Subject"].partition(": ")[2] for message in server.to(address)]


def test_a_day_in_the_life(site, smtp, cli, monkeypatch):
    server = smtp(tls="starttls", login="PLAIN")
    monkeypatch.setenv("GRADER_SMTP_PASSWORD", PASSWORD)
    assert site.start(server, "--setup").wait() == 0
    robot = site.start(server, "--ca-file", server.ca_file)

    site.drop("ada.l", "import os\nraise ValueError(dict(os.environ))")
    wait_until(lambda: server.messages)
    site.drop("ada.l", WRONG)
    wait_until(lambda: len(server.messages) == 2)
    work = site.folder / "work"
    work.mkdir()
    (work / "shapes.py").write_text(WRONG, encoding="utf-8")
    git = "git init -q && git add . && git -c user.name=A -c user.email=a@b commit -qm x && "
    subprocess.run(
        git + "git push -q ../inbox/ada.l.git HEAD:refs/heads/main", shell=True, cwd=work
    )
    wait_until(lambda: len(server.messages) == 3)
    assert subjects(server, ADA) == ["0/10", "6/10", "6.3/10"]
    assert "ValueError" in text_of(server.messages[0])
    assert "Attempt 3, received" in text_of(server.messages[2])
    wait_until(
        lambda: "6.3" in site.read("out/grades.csv") and "6.3" in site.read("out/index.html")
    )

    site.drop("003", RIGHT)
    wait_until(lambda: "003 in the inbox" in site.read("out/index.html"))
    (site.folder / "roster.csv").write_text(ROSTER + "003,cy,Cy,cy@example.edu\n", encoding="utf-8")
    wait_until(lambda: server.to("cy@example.edu"))

    robot.send_signal(signal.SIGTERM)
    assert robot.wait() == 0
    assert "Already sent, and unchanged: 2 reports" in cli("mail", site.out).stdout
    written = [p.read_bytes() for p in site.out.rglob("*") if p.is_file()]
    written += [site.read("log").encode(), text_of(server.messages[0]).encode()]
    assert not any(PASSWORD[2:].encode() in data for data in written)


def test_a_flood_waits_its_turn_and_meets_the_limit(site, smtp):
    server = smtp()
    for n in range(6):
        site.submit("ada.l", f"{WRONG}# {n}\n")
    site.submit("bob.b", RIGHT)
    assert site.once(server, "--attempts-per-day", "3") == 0
    assert server.recipients[:2] == [ADA, BOB]
    assert subjects(server, ADA) == ["6/10"] * 3 + ["not graded"]
    assert "limit of 3 attempts a day" in text_of(server.messages[-1])
    with open_out(site.out) as record:
        log, ada = record.attempts, record.students()[0]
        kept = [log.submission(attempt.digest).files["shapes.py"] for attempt in log.of(ada)]
    assert kept == [f"{WRONG}# {n}\n".encode() for n in range(3)]


def test_a_refused_or_repeated_upload_is_answered_and_costs_nothing(site, smtp):
    server = smtp()
    site.submit("ada.l", RIGHT)
    site.submit("ada.l", "", "essay.docx")
    site.submit("ada.l", RIGHT)
    site.once(server, "--due", "2001-01-01", "--timezone", "UTC")
    _, refusal, repeat = map(text_of, server.messages)
    assert "has no shapes.py" in refusal
    assert "same files" in repeat
    assert (site.result("001")["points"], site.result("001")["late"]) == (10, True)
    assert site.result("002")["status"] == "missing"


def test_grading_goes_on_while_mail_is_down_and_a_kill_loses_nothing(site, smtp):
    server = smtp(down=True)
    robot = site.start(server)
    site.submit("ada.l", RIGHT)
    wait_until(lambda: site.result("001").get("score") == 10)
    robot.kill()
    robot.wait()
    site.drop("bob.b", WRONG)
    site.start(server)
    wait_until(lambda: site.result("002").get("score") == 6)
    server.start()
    wait_until(lambda: len(server.messages) == 2)
    assert (subjects(server, ADA), subjects(server, BOB)) == (["10/10"], ["6/10"])


@pytest.mark.parametrize("stage", ["grading", "RCPT", "ACCEPTED"])
def test_a_kill_repeats_nothing(site, smtp, cli, stage):
    server = smtp()
    site.submit("ada.l", "import time\ntime.sleep(0.3)\n" + RIGHT if stage == "grading" else RIGHT)
    site.submit("bob.b", WRONG)
    server.on[stage] = lambda _: (robot.kill(), robot.wait()) and "drop"
    robot = site.start(server)
    if stage == "grading":
        wait_until(lambda: "Watching" in site.read("log") and site.read("out/grades.csv"))
        robot.kill()
    robot.wait()
    server.on.clear()
    assert site.once(server) == (1 if stage == "ACCEPTED" else 0)
    assert sorted(server.recipients) == [ADA, BOB]
    assert ("Unknown" in cli("mail", site.out).stdout) == (stage == "ACCEPTED")


def test_a_grader_error_is_not_mailed_and_is_tried_again(site, smtp, tmp_path):
    fault = "import os\n    if student.area(1, 1) == 1.5:\n        os._exit(1)\n    student.expect"
    checks = {"checks/test_hidden.py": HIDDEN.replace("student.expect", fault)}
    course = write_course(tmp_path / "faulty", checks)
    server = smtp()
    site.submit("ada.l", RIGHT.replace("width * height", "max(1.5, width * height)"))
    site.submit("bob.b", WRONG)
    assert site.once(server, "--course", course) == 1
    assert (server.recipients, site.result("001")["status"]) == ([BOB], "grader_error")
    assert site.once(server) == 0
    assert (server.recipients, subjects(server, ADA)) == ([BOB, ADA], ["10/10"])


def test_a_running_robot_follows_a_corrected_id_and_a_new_due_date(site, smtp, cli):
    server, settings = smtp(), site.folder / "course.toml"
    late = 'timezone = "UTC"\n[due]\nshapes = "2001-01-01"\n'
    settings.write_text(late, encoding="utf-8")
    site.start(server)
    site.submit("ada.l", RIGHT)
    wait_until(lambda: server.messages and site.result("001")["late"])
    assert "0 -> 2" in cli("adjust", site.out, "ada.l", "--points", "2", "--reason", "Talk").stdout

    settings.write_text("[due", encoding="utf-8")
    wait_until(lambda: "stay as they were" in site.read("log"))
    settings.write_text(late.replace("2001", "2999"), encoding="utf-8")
    wait_until(lambda: site.result("001")["score"] == 12)

    (site.folder / "roster.csv").write_text(ROSTER.replace("001", "010"), encoding="utf-8")
    wait_until(lambda: site.result("010").get("score") == 12)
    site.submit("ada.l", WRONG)
    wait_until(lambda: len(server.messages) == 2)
    assert subjects(server, ADA) == ["0/10", "6/10"]  # the points were for the first attempt
    assert "Attempt 2, received" in text_of(server.messages[1])
    assert site.read("log").count("stay as they were") == 1


def test_a_restart_answers_in_order_and_says_what_was_dropped(site, smtp, cli):
    server = smtp()
    assert site.once(server, "--feedback", "hints", "--attempts-per-day", "1") == 0
    site.drop("ada.l", WRONG)
    site.submit("ada.l", RIGHT)
    assert site.once(server, "--settle", "1") == 0
    assert subjects(server, ADA) == ["6/10", "10/10"]
    for flag in ("--feedback hints", "--attempts-per-day"):
        assert f"The last run used {flag}," in site.read("log")


def test_batch_refuses_the_inbox(site, smtp, cli, toy_course):
    site.submit("ada.l", RIGHT)
    site.once(smtp(), "--due", "2001-01-01", "--timezone", "UTC")
    done = cli("batch", "shapes", site.inbox, "--out", site.out, "--course", toy_course)
    assert done.returncode == 2 and "robot --once" in done.stderr
    assert site.result("001")["late"]


def batch(site, cli, toy_course, download, *flags):
    arguments = ["batch", "shapes", download, "--out", "out", "--roster", "roster.csv", *flags]
    return cli(*arguments, "--course", toy_course, "--jobs", 1, cwd=site.folder)


def test_a_batchs_warning_stays_until_it_is_settled(site, smtp, cli, toy_course):
    write_tree(
        site.folder, {"first/ada-something.py": RIGHT.encode(), "late/bob.b.py": WRONG.encode()}
    )
    assert batch(site, cli, toy_course, "first").returncode == 1
    assert site.once(smtp()) == 1
    assert batch(site, cli, toy_course, "late").returncode == 1
    assert "ada-something.py was not graded" in site.read("out/index.html")
    assert "may be unmatched" in site.result("001")["attention"]
    assert batch(site, cli, toy_course, "first", "--match", "ada-something.py=001").returncode == 0
    assert site.once(smtp()) == 0 and site.result("001")["score"] == 10


def test_a_batch_leaves_the_robots_warning(site, smtp, cli, toy_course):
    site.drop("stranger", RIGHT)
    write_tree(site.folder, {"class/bob.b.py": RIGHT.encode()})
    assert site.once(smtp()) == 1
    assert "stranger in the inbox" in batch(site, cli, toy_course, "class").stdout
    (site.inbox / "stranger/shapes.py").unlink()
    assert site.once(smtp()) == 0


def test_everything_follows_an_id_that_a_batch_changes(site, smtp, cli, toy_course):
    server = smtp()
    site.drop("ada.l", WRONG)
    site.once(server, "--attempts-per-day", "1")
    write_tree(site.folder, {"class/someone.py": RIGHT.encode()})
    assert batch(site, cli, toy_course, "class", "--match", "someone.py=002").returncode == 0
    write_tree(site.folder, {"roster.csv": ROSTER.replace("\n00", "\n90").encode()})
    assert batch(site, cli, toy_course, "class").returncode == 0
    site.drop("ada.l", RIGHT)
    site.once(server, "--attempts-per-day", "1")
    assert subjects(server, ADA) == ["6/10", "not graded"]
    assert (site.result("901")["score"], site.result("902")["score"]) == (6, 10)
    with open_out(site.out) as record:
        everyone = record.term.people(None)
        assert [(one.id, len(record.attempts.of(one))) for one in everyone] == [
            ("901", 1),
            ("902", 1),
        ]
