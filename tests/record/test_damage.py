"""A damaged record, a full disk or a killed run gives its true cause, and loses nothing."""

import errno
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import toy

from grader.base.errors import GraderError, UserError
from grader.base.files import read_tree
from grader.classroom.gradebook.several import ExportRequest, export_folders
from grader.classroom.terms import open_out
from grader.record import database, locks, schema
from grader.sandbox import scratch


@pytest.fixture(scope="module")
def week(cli, built_toy_course, tmp_path_factory):
    week = tmp_path_factory.mktemp("week")
    (week / "class").mkdir()
    (week / "class/ann.py").write_text(toy.WRONG, encoding="utf-8")
    cli("batch", "shapes", "class", "--out", "out", "--course", built_toy_course, cwd=week)
    cli("adjust", "out", "ann", "--points", "+1", "--reason", "Why", cwd=week)
    return week


@pytest.fixture
def out(week, tmp_path):
    return shutil.copytree(week / "out", tmp_path / "out")


@pytest.fixture
def batch(cli, built_toy_course, week, out):
    return lambda: cli(
        "batch", "shapes", week / "class", "--out", out, "--course", built_toy_course
    )


def change(sql):
    def damage(path):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(sql)

    return damage


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": Path.unlink,
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "overwritten": lambda path: path.write_bytes(b"junk" * 500),
    "a bad byte": lambda path: path.write_bytes(path.read_bytes().replace(b'"Why"', b'"W\xffy"')),
    "bad JSON": change("UPDATE grades SET result = '{' || result"),
    "a bad fact": change("UPDATE facts SET value = '[1' WHERE name = 'rules'"),
    "a lost table": change("DROP TABLE adjustments"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_refused_and_the_backup_restores_everything(cli, out, batch, kind):
    DAMAGE[kind](out / schema.LONE_FILE)
    before = read_tree(out)
    done = batch()
    assert done.returncode == 2 and "is damaged" in done.stderr and "grader restore" in done.stderr
    assert read_tree(out) == before
    assert cli("restore", out).returncode == 0
    assert batch().returncode == 0
    assert (out / "grades.csv").read_bytes() == before["grades.csv"]
    assert b",7,10," in before["grades.csv"]


def test_a_locked_record(out, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.1)
    with closing(sqlite3.connect(out / schema.LONE_FILE, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UserError, match="Another program has it open"), open_out(out):
            pass


def test_junk_in_a_lock_file(out, batch):
    (out / ".grading.lock").write_bytes(b"junk" * 500)
    (out / ".publishing.lock").write_bytes(b"junk" * 500)
    assert batch().returncode == 0


def test_a_disk_without_locks(out, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(UserError, match="cannot be locked"), locks.sole_owner(out, "grading"):
        pass


def test_a_full_disk(out, tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(UserError, match="grades.csv: No space left on device. Make room"):
        export_folders([out], ExportRequest(to=tmp_path / "grades.csv"))
    with pytest.raises(GraderError, match="is full.*TMPDIR"), scratch.temporary_folder() as folder:
        (folder / "a.py").write_bytes(b"")


def test_the_next_run_clears_what_a_killed_one_left(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    code = "from grader.sandbox.scratch import *\n(own_folder() / 'a.py').touch()\nos._exit(9)"
    with scratch.temporary_folder() as in_use:
        subprocess.run([sys.executable, "-c", code])
        assert list(tmp_path.glob("*/a.py"))
        with scratch.temporary_folder() as new:
            assert set(tmp_path.iterdir()) == {in_use, new}
