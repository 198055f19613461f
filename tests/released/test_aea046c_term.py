"""A term that aea046c stored opens whole, even if the upgrade is killed. These tests stay."""

import csv
import hashlib
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from flask import Flask
from mailserver import USER, smtp, wait_until  # noqa: F401
from serving import Site, words

from grader.record.locks import sole_owner

FROZEN = Path(__file__).with_name("aea046c")
EXPECTED = json.loads((FROZEN / "term/expected.json").read_bytes())
GRADE = "name email status score points max_points late group slip_days adjustments comments"
# Ends the process at the Nth call of anything that lasts: a commit, a rename or a deletion.
KILLED = """
import os, sys
from grader.cli import main
from grader.record.database import Database
left = int(sys.argv.pop(1))
def dying(function, lasts=lambda *_: True):
    def call(*arguments, **named):
        global left
        left -= lasts(*arguments)
        return function(*arguments, **named) if left else os._exit(9)
    return call
Database.execute = dying(Database.execute, lambda _, sql, *values: sql == "COMMIT")
os.replace, os.unlink = dying(os.replace), dying(os.unlink)
main()
"""


def copy_of(name, to):
    """With the paths in its records as they would be had it been made there."""
    here = shutil.copytree(FROZEN / name, to.resolve() / name)
    for path in here.rglob("grader.sqlite3"):
        with closing(sqlite3.connect(path)) as record, record:
            for table, column in (("facts", "value"), ("attempts", "attempt")):
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                record.execute(update, [f"/srv/{name}", here.as_posix()])
    for path in here.glob("inbox/*/*"):
        os.utime(path, (0, 0))  # or the copy would be a new attempt
    return here


def grades(out):
    results = (json.loads(path.read_bytes()) for path in out.glob("students/*/result.json"))
    flat = (result | result["student"] for result in results)
    return {one["id"]: {key: one[key] for key in GRADE.split()} for one in flat}


def require_same_grades(fall):
    for name, exercise in EXPECTED["exercises"].items():
        students = exercise["students"].items()
        assert grades(fall / name) == {id: {k: s[k] for k in GRADE.split()} for id, s in students}


def main_text(response):
    """Without the parts that that release did not have."""
    main = re.search(r"(?s)<main.*?>(.*)</main>", response.text)[1]
    return reworded(
        words(
            SimpleNamespace(
                text=re.sub(
                    r"(?s)<h2>Since attempt.*?</section>|<details class=.hidden-check.*?</details>",
                    "",
                    main,
                )
            )
        )
    )


def reworded(text):
    text = re.sub(
        r"Slip days: .*? after it\. ?|(Another|A later) attempt is the one that counts\.", "", text
    )
    return " ".join(text.replace("Read that one", "").replace("Does not count", "Replaced").split())


@pytest.fixture
def site(cli, tmp_path):
    site = Site(cli, None, copy_of("term", tmp_path) / "fall")
    (site.folder / "roster.csv").unlink()
    yield site
    site.stop()


def test_commands_say_what_they_said(cli, site):
    for command, printed in EXPECTED["commands"].items():
        assert cli(*command.split(), cwd=site.folder.parent).stdout == printed
    shutil.rmtree(site.folder / "hw_a/students")
    site.run("term", ".")
    require_same_grades(site.folder)
    site.run("export", ".", "--to", "again.csv")
    rows = list(csv.DictReader(io.StringIO(site.read("again.csv"))))
    for row in rows:  # that release had the reasons in the cells
        row |= dict(part.split(" ", 1) for part in row.pop("no_score").split(", ") if part)
        row["total_percent"] = row["total_percent"] or "pending"
    assert rows == EXPECTED["term_table"]
    kept = (site.folder / "hw_a/grader.kept.sqlite3").read_bytes()
    assert b"Ann Able" in kept and not list(site.folder.glob("*/grader.sqlite3"))


def test_the_site_has_every_page_attempt_and_session_and_mails_nothing(site, smtp):
    with closing(sqlite3.connect(site.folder / "term.sqlite3")) as old, old:
        old.execute("UPDATE tokens SET expires = 9e9")  # the cookies are signed anew below
        [(secret,)] = old.execute("SELECT value FROM facts WHERE name = 'secret'")
    (app := Flask("cookies")).secret_key = secret
    signer, mail = app.session_interface.get_signing_serializer(app), smtp()
    with sole_owner(site.folder, "grading"):  # so that Fay's attempt goes on waiting
        site.start(mail=mail)
        with site.record() as term:  # as that release showed them
            for record in term.records():
                record.facts.set("shows hidden checks", True)
        signed_in = {
            one["role"]: site.visitor(
                cookies={one["name"]: signer.dumps(signer.loads(one["value"]))}
            )
            for one in EXPECTED["cookies"]
        }
        assert "Ann Able" in signed_in["student"].read("/")
        for path, status in EXPECTED["staff_pages"].items():
            assert signed_in["instructor"].get(path, follow_redirects=False).status_code == status
        for who, about in EXPECTED["students"].items():
            student = site.person(who)
            for exercise in EXPECTED["exercises"].values():
                own = exercise["students"][about["id"]]
                assert main_text(student.get(own["report"]["path"])) == reworded(
                    own["report"]["text"]
                )
                for attempt in own["attempts"]:
                    for path in filter(None, (attempt["path"], attempt["receipt_path"])):
                        assert main_text(student.get(path)) == reworded(attempt["text"])
    fay = EXPECTED["after_waiting_is_graded"]["hw_a"]["00700106"]
    wait_until(lambda: site.result("00700106", "hw_a")["score"] == fay["score"] == 10)
    site.stop()

    server = ("--smtp", mail.url, "--from", USER)
    robot = ("robot", "leap_robot", "--inbox", "../inbox", "--out", "hw_b", "--once", "--settle", 0)
    assert "Grading 3 students again" in site.run(*robot, *server, code=1)
    assert "zed" in site.run("batch", "leap_batch", "../download", "--out", "hw_c", code=1)
    for name in EXPECTED["exercises"]:
        site.cli("mail", name, "--send", *server, cwd=site.folder)
    assert mail.recipients == []


def test_lone_outs_become_one_term_with_the_same_grades(cli, tmp_path):
    here = copy_of("lone", tmp_path)
    expected = json.loads((here / "expected.json").read_bytes())
    before = hashlib.sha256((here / "out2/grader.sqlite3").read_bytes()).digest()
    assert cli("adjust", "out1", cwd=here).returncode == 0  # this one is upgraded alone first
    assert cli("export", ".", "--to", "term.csv", cwd=here).returncode == 0
    for out in ("out1", "out2"):
        scores = {id: (one["status"], one["score"]) for id, one in grades(here / out).items()}
        assert scores == {id: (one["status"], one["score"]) for id, one in expected[out].items()}
    table = (here / "term.csv").read_text(encoding="utf-8")
    assert "ben.buddy@example.edu" in table and table.count("not in class") == 1
    assert hashlib.sha256((here / "out2/grader.kept.sqlite3").read_bytes()).digest() == before


@pytest.mark.parametrize(
    "steps", [(3, 9, 14), pytest.param(range(1, 40), marks=pytest.mark.slow)], ids=("some", "all")
)
def test_an_upgrade_that_is_killed_loses_nothing(cli, tmp_path, steps):
    for step in steps:
        fall = copy_of("term", tmp_path / str(step)) / "fall"
        killed = subprocess.run([sys.executable, "-c", KILLED, str(step), "term", str(fall)])
        assert killed.returncode == 9
        for out in fall.glob("hw_*"):
            shutil.rmtree(out / "students")
        done = cli("term", fall)
        assert done.returncode == 0, (step, done.stderr)
        require_same_grades(fall)
        assert "Already sent, and unchanged: 5" in cli("mail", fall / "hw_a").stdout


def test_the_best_can_count_where_that_release_kept_no_grade_of_an_earlier_attempt(site):
    with closing(sqlite3.connect(site.folder / "hw_a/grader.sqlite3")) as old, old:
        counting = "SELECT s.id, json_extract(a.attempt, '$.digest') FROM students s "
        counting += "JOIN attempts a ON a.id = s.attempt"
        assert old.execute(
            f"DELETE FROM grades WHERE (student, digest) NOT IN ({counting})"
        ).rowcount
    name = EXPECTED["exercises"]["hw_a"]["exercise"]
    site.run("open", name, "--out", "hw_a", "--counts", "best")
    with site.record() as term:
        record = term.record_named("hw_a")
        attempts = [one for student in record.students() for one in record.attempts.of(student)]
        assert all(record.attempts.grade(one) for one in attempts if one.state == "graded")
