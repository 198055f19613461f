"""Backups, copies and restores of a term whose site is running. All students are invented."""

import os
import re
import shutil
import signal
import sqlite3
import stat
from contextlib import closing

import pytest
from mailserver import USER, smtp, wait_until  # noqa: F401
from serving import EXERCISE, SETTINGS, site_in
from toy import RIGHT, WRONG

from grader.record.restoring import is_whole

NO_RUBRIC = re.sub(r"exercises.*\n", "", SETTINGS)


@pytest.fixture
def site(cli, toy_course):
    with site_in(cli, toy_course, toy_course) as site:
        site.prepare(settings=NO_RUBRIC).write("class/cy.py", RIGHT)
        site.batch()
        yield site


def damage(site):
    """One page in the middle, which the site does not read by itself."""
    with site.record() as term:
        page = term.value("SELECT rootpage FROM sqlite_master WHERE name = 'regrades'")
        size = term.value("PRAGMA page_size")
    with (site.folder / "term.sqlite3").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"junk" * 200)


def test_a_damaged_record_never_becomes_a_backup_and_its_receipts_are_recovered(site):
    ann = site.start().person("ann")
    receipt = ann.hand_in(WRONG).url.path
    damage(site)
    process, site.process = site.process, None
    process.send_signal(signal.SIGTERM)
    assert process.wait(120) == 2 and "grader restore" in site.log
    backups = list(site.folder.glob("term.backup*.sqlite3"))
    assert len(backups) > 1 and all(map(is_whole, backups))
    assert "Recovered 1 later hand-in, from: Ann Able" in site.run("restore", ".")
    ann = site.start().person("ann")
    wait_until(lambda: "6 / 10" in ann.read(receipt))


def test_a_restore_after_a_kill_mails_nobody_twice(site, smtp):
    mail, inbox = smtp(), site.folder.with_name("inbox")
    server = ("--smtp", mail.url, "--from", USER)
    robot = ("robot", "shapes", "--inbox", inbox, "--out", "out", "--once", "--settle", 0, *server)
    site.run("robot", "shapes", "--inbox", inbox, "--course", site.course, "--setup")
    site.run("backup", ".", "--to", copy := site.folder.with_name("copy"))
    (inbox / "renee/shapes.py").write_text(RIGHT, encoding="utf-8")
    site.run(*robot)
    site.run("mail", "out", "--send", *server)
    site.adjust("cy", "--points", "+1", "--reason", "Neat")
    site.run("mail", "out", "--send", *server)
    site.start().person("ann").hand_in(WRONG)
    assert "is serving" in site.run("restore", ".", "--from", copy, "--yes", code=2)
    site.kill()
    site.write("term.sqlite3-journal", "left by the kill")

    assert "not damaged" in site.run("restore", ".", "--from", copy, code=2)
    said = site.run("restore", ".", "--from", copy, "--yes")
    assert "Recovered 2 later hand-ins" in said and "will not be sent again: 3" in said
    site.run(*robot)
    site.run("mail", "out", "--send", *server)
    assert mail.recipients == [f"{who}@example.edu" for who in ("renee", "cy", "cy", "ann")]
    assert site.scores() == {"001": 6, "002": 10, "003": 10}


def test_a_running_term_is_copied_whole_and_comes_back_in_a_new_folder(site):
    site.start().person("ann").hand_in(WRONG)
    site.run("backup", ".", "--to", copy := site.folder.with_name("copy"))
    assert "not empty" in site.run("backup", ".", "--to", copy, code=2)
    site.stop()
    shutil.rmtree(site.folder)
    site.folder.mkdir()
    assert "nothing is known of hand-ins" in site.run("restore", ".", "--from", copy)
    assert "6 / 10" in site.start().person("ann").read(EXERCISE)


def test_work_for_an_exercise_that_the_backup_lacks_is_named_and_comes_back(site):
    site.run("backup", ".", "--to", copy := site.folder.with_name("copy"))
    site.open(out="later")
    ann = site.start().person("ann")
    ann.follow(ann.submit("/exercises/later", files={"files": ("shapes.py", RIGHT)}))
    site.stop()
    assert "Ann Able (001, ann) handed in to later" in site.run(
        "restore", ".", "--from", copy, "--yes"
    )
    site.open(out="later")
    ann = site.start().person("ann")
    wait_until(lambda: "10 / 10" in ann.read("/exercises/later"))


@pytest.mark.skipif(os.name == "nt", reason="needs Unix modes")
def test_grades_and_backups_are_for_the_owner_alone(site):
    site.start().person("ann").hand_in(WRONG)
    site.stop()
    site.run("term", ".")
    names = ("term.*", "out", "out/*.csv", "out/*.html", "out/students/*/*")
    found = [path for name in names for path in site.folder.glob(name)]
    assert len(found) > 15
    assert [path for path in found if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_an_out_that_was_moved_without_its_term_says_so(site, tmp_path):
    moved = shutil.copytree(site.out, tmp_path / "out")
    assert "without its term" in site.run("export", moved, "--to", "x.csv", code=2)
    site.out.rename(site.folder / "week1")
    assert "Wrote 1 grade" in site.run("export", "week1", "--to", "x.csv")


def as_format_4(path):
    """The release before had no identities, and nothing on what an LMS has."""
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "DROP TABLE identities; ALTER TABLE seats DROP COLUMN unsent; "
            "ALTER TABLE seats DROP COLUMN delivery; PRAGMA user_version = 4"
        )


def test_a_record_and_its_backups_from_before_lti_are_upgraded(site):
    def rows():
        with site.record() as term:
            tables = ("people", "attempts", "grades", "shares", "adjustments")
            columns = [one[1:] for one in term.execute("PRAGMA table_info(seats)")]
            return (
                columns,
                term.execute("SELECT * FROM identities"),
                [term.execute(f"SELECT * FROM {table}") for table in tables],
            )

    site.adjust("cy", "--points", "-1", "--reason", "A test")
    record, before = site.folder / "term.sqlite3", rows()
    as_format_4(record)
    site.run("term", ".")
    assert rows() == before and is_whole(site.folder / "term.format-4.sqlite3")
    for backup in site.folder.glob("term.backup*.sqlite3"):
        as_format_4(backup)
    record.write_bytes(b"")
    site.run("restore", ".")
    assert rows() == before and site.scores()["003"] == 9
