"""The rules of handing in, and what a kill or a command does to a running site."""

import io
import re
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest
from mailserver import smtp, wait_until  # noqa: F401
from serving import EXERCISE, SETTINGS, STAFF, words
from toy import RIGHT, WRONG

from grader.record.locks import sole_owner

NO_RUBRIC = re.sub(r"exercises.*\n", "", SETTINGS)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def test_attempts_and_their_limit(site):
    ann = site.prepare("--attempts-per-day", 2, settings=NO_RUBRIC).start().person("ann")
    for name, data, cause in (
        ("essay.txt", "Dear all", "shapes.py"),
        ("a.zip", zipped({"../shapes.py": RIGHT}), "Nothing was handed in"),
        ("a.zip", zipped({"shapes.py": RIGHT, "big": bytes(60 << 20)}), "50 MB"),
    ):
        refused = ann.upload(data, name)
        assert refused.status_code == 400 and cause in words(refused)
    assert "No file was chosen" in words(ann.submit(EXERCISE))
    assert "2 attempts left today" in ann.read(EXERCISE)

    report = words(ann.hand_in(WRONG.replace("\n", "\r\n").encode("utf-16"), "shapes (1).py"))
    assert "6 / 10" in report and "only two sides" in report and "return width + height" in report
    assert "same files" in words(
        ann.hand_in(WRONG.replace("\n", "\r\n").encode("utf-16"), "shapes (1).py")
    )
    assert "10 / 10" in words(ann.hand_in(zipped({"my work/shapes.py": RIGHT}), "Arbeit ä.zip"))
    assert "used today's 2 attempts" in ann.read(EXERCISE)
    assert "day's limit" in words(ann.hand_in(WRONG))
    assert "6 / 10" in ann.read(f"{EXERCISE}/attempts/1")
    wait_until(lambda: site.result("001")["score"] == 10)

    site.open("--state", "closed")
    assert "is closed" in words(site.person("cy").upload(RIGHT))


def test_groups_lateness_and_slip_days(site):
    due = datetime.now(timezone.utc) - timedelta(hours=30)
    settings = NO_RUBRIC.replace("2099-10-02", f"{due:%Y-%m-%d %H:%M}") + "[late]\nslip_days = 1\n"
    site.write("pairs.csv", "Group,Student\nRed,ann\nRed,renee\n")
    site.prepare("--groups", "pairs.csv", settings=settings).start()
    ann, renee = site.person("ann"), site.person("renee")
    assert "1 slip day left" in ann.read(
        "/"
    ) and "2 days late, which costs 1 slip day and 10%" in ann.read(EXERCISE)
    assert "group Red, with Renée Bee" in ann.read(EXERCISE)
    assert "9 / 10" in words(ann.hand_in(RIGHT)) and "0 slip days left" in ann.read("/")
    assert "from Ann Able" in renee.read(EXERCISE) and "9 / 10" in renee.read("/")
    site.person("prof").submit(f"{STAFF}/students/002", days=9, reason="Ill")
    assert re.search(r"Open Due .* 10 / 10", renee.read("/")) and "Was due" in ann.read("/")
    assert "Nothing handed in" in site.person("cy").read("/")


def test_work_that_waits_behind_a_crowd_keeps_the_time_it_came(site):
    site.prepare(settings=NO_RUBRIC).start()
    ann, cy = site.person("ann"), site.person("cy")
    cy.headers.update({"grader.arrived": "0", "grader-arrived": "0"})  # not believed
    crowd = [(ann, ann.token())] * 20 + [(cy, cy.token())]
    with site.record() as record, ThreadPoolExecutor(len(crowd)) as threads:
        started = time.time()
        with record.transaction():  # every thread of the site waits for this
            for person, token in crowd:
                files = {"files": ("shapes.py", RIGHT)}
                sent = threads.submit(
                    person.post, EXERCISE, data={"csrf_token": token}, files=files
                )
                time.sleep(0.05)
            time.sleep(2)
            freed = time.time()
        assert "Receipt" in words(sent.result())
        [attempt] = record.records()[0].attempts.handed_in_by(record.people()[2:])
    assert started < attempt.arrival.time.timestamp() < freed


def test_hints_stay_hints(site):
    ann = site.prepare("--feedback", "full", settings=NO_RUBRIC).start().person("ann")
    assert "perimeter(1, 7)" in words(ann.hand_in(WRONG))
    prof = site.person("prof")
    prof.agree(prof.submit(f"{STAFF}/settings", state="open", feedback="hints"))
    assert "perimeter(1, 7)" not in ann.read(f"{EXERCISE}/report")
    wait_until(lambda: "four sides" in ann.read(f"{EXERCISE}/report"))
    site.write("class/cy.py", WRONG)
    site.batch()
    report = site.person("cy").read(f"{EXERCISE}/report")
    assert "6 / 10" in report and "perimeter(1, 7)" not in report


def test_a_kill_loses_no_receipted_work(site):
    site.prepare(settings=NO_RUBRIC).start()
    people = [site.person(who) for who in ("ann", "renee", "cy")]
    with sole_owner(site.folder, "grading"):  # so that all of them wait
        receipts = [person.upload(f"{RIGHT}# {n}\n") for n, person in enumerate(people)]
        assert "first in the queue" in words(receipts[0]) and "number 3" in words(receipts[2])
        assert people[0].upload(f"{RIGHT}# 0\n").url == receipts[0].url  # a double click
        site.kill()
    site.start()
    wait_until(lambda: "001: 10/10" in site.log)
    site.kill()  # this time while it grades
    site.start()
    for person, receipt in zip(people, receipts, strict=True):
        person.base_url = site.url
        wait_until(lambda p=person, r=receipt: "10 / 10" in p.read(r.url.path))
        assert "Attempt 2" not in person.read(EXERCISE)
    site.stop()
    assert site.scores() == {"001": 10, "002": 10, "003": 10}


@pytest.mark.parametrize("has_bad_roster", [False, True])
def test_reports_that_a_kill_left_unwritten_are_written_by_the_next_run(site, has_bad_roster):
    site.prepare(settings=NO_RUBRIC)
    files = [site.out / "grades.csv", site.out / "students" / "001" / "result.json"]
    before = [file.read_bytes() for file in files]
    site.start().person("ann").hand_in(RIGHT)
    site.stop()
    for file, content in zip(files, before, strict=True):
        file.write_bytes(content)
    if has_bad_roster:
        site.write("roster.csv", "")
    site.start()
    wait_until(lambda: not has_bad_roster or "stay as they were" in site.log)
    site.stop()
    assert site.scores() == {"001": 10, "002": None, "003": None}


def test_a_stop_in_mid_grade_leaves_the_files_current(site):
    manifest = "solutions/shapes/exercise.toml"
    site.write(manifest, site.read(manifest).replace("import_seconds = 1", "import_seconds = 100"))
    report = site.prepare(settings=NO_RUBRIC).out / "students" / "002" / "result.json"
    report.unlink()
    site.start()
    wait_until(report.exists)  # so the first roster has been read
    site.person("ann").hand_in(RIGHT)
    site.person("cy").upload("import time\ntime.sleep(100)\n")
    site.write("roster.csv", site.read("roster.csv") + "004,Di Dee,di,di@example.edu,B\n")
    wait_until(lambda: "joins the class" in site.log)  # it does not wait for Cy's attempt
    site.stop()
    assert site.scores() == {"001": 10, "002": None, "003": None, "004": None}


def test_a_kill_sends_no_mail_twice(site, smtp):
    site.prepare(settings=NO_RUBRIC)
    for who in ("ann", "renee", "cy"):
        site.write(f"class/{who}.py", RIGHT)
    site.batch()
    mail = smtp()
    mail.on["ACCEPTED"] = lambda to: site.kill() if len(mail.messages) == 2 else None
    job = site.start(mail=mail).person("prof").submit(f"{STAFF}/mail").url.path
    wait_until(lambda: site.process is None)
    prof = site.start(mail=mail).person("prof")
    assert "may not have reached" in words(prof.follow(prof.get(job)))
    assert "Sent 0 reports" in words(prof.follow(prof.submit(f"{STAFF}/mail")))
    assert sorted(mail.recipients) == [f"{who}@example.edu" for who in ("ann", "cy", "renee")]


def test_commands_work_while_it_runs(site):
    ann = site.prepare(settings=NO_RUBRIC).start().person("ann")
    ann.hand_in(WRONG)
    site.write("class/cy.py", RIGHT)
    site.batch()
    site.adjust("ann", "--points", "+1", "--reason", "Found a typo")
    site.run("export", ".", "--to", "term.csv")
    assert "ann@example.edu,ann,7," in site.read("term.csv") and "7 / 10" in ann.read("/")
    assert "10 / 10" in site.person("cy").read("/") and "10 / 10" in words(ann.hand_in(RIGHT))

    site.write("course.toml", "timezone = ")
    wait_until(lambda: "course.toml" in site.person("ta").read("/"))
    assert ann.upload(WRONG).status_code == 200
    site.write("course.toml", 'exercises.shapes.free = ["test_perimeter"]\n' + NO_RUBRIC)
    wait_until(lambda: "Attempt 3" in ann.read(EXERCISE))
    assert "Graded" in site.run("regrade", "out") and site.result("001")["points"] == 10


def test_the_site_an_inbox_and_a_batch_feed_one_exercise_at_once(site, smtp, commands):
    site.prepare(settings=NO_RUBRIC).start()
    mail, inbox = smtp(), site.folder.with_name("inbox")
    where = ("robot", "shapes", "--inbox", inbox, "--course", site.course)
    site.run(*where, "--setup")
    flags = ("--out", "out", "--settle", 0, "--smtp", mail.url, "--from", "prof@example.edu")
    with site.log_file.with_name("robot.log").open("wb") as log:
        robot = commands.start(*where, *flags, "--jobs", 1, cwd=site.folder, output=log)
    try:
        site.write("class/cy.py", RIGHT)
        with ThreadPoolExecutor() as threads, sole_owner(site.folder, "grading", wait=120):
            batch = threads.submit(site.batch)
            receipt = (ann := site.person("ann")).upload(WRONG)
            (inbox / "renee/shapes.py").write_text(RIGHT, encoding="utf-8")
            with site.record() as term:
                wait_until(lambda: term.queue.count(None) == 3)  # all three, in the one queue
            assert not batch.done()
        assert "6 / 10" in words(ann.follow(receipt)) and "Graded 1 now" in batch.result()
        wait_until(lambda: mail.recipients)
    finally:
        robot.terminate()
    assert robot.wait(120) == 0
    site.stop()
    assert site.scores() == {"001": 6, "002": 10, "003": 10}
    assert mail.recipients == ["renee@example.edu"]


def test_broken_checks_cost_no_points(site):
    site.prepare(settings=NO_RUBRIC)
    site.write("solutions/shapes/shapes.py", WRONG)
    ann = site.start().person("ann")
    receipt = ann.upload(RIGHT)
    wait_until(lambda: "Grading is paused" in ann.read(receipt.url))
    prof = site.person("prof")
    wait_until(lambda: "reference" in prof.read("/"))
    site.write("solutions/shapes/shapes.py", RIGHT)
    assert "10 / 10" in words(ann.follow(receipt))
