import hashlib
import zipfile

import msgspec
import pytest
from click.testing import CliRunner
from toy import RIGHT

from grader.base.files import write_tree
from grader.cli import main
from grader.course.course import Course
from grader.course.exercise import PUBLIC_MANIFEST, PublicManifest
from grader.intake import inbox as layout


@pytest.fixture
def submit(toy_course, tmp_path, monkeypatch):
    """Runs `grader submit` as ada, in her folder, with inboxes/shapes as the inbox."""
    exercise = Course.open(toy_course).exercise("shapes")
    public = PublicManifest(1, "shapes", exercise.manifest, exercise.stubs, {})
    files = {"shapes.py": RIGHT.encode(), ".git/HEAD": b"", "README.md": b""}
    write_tree(tmp_path / "work", files | {PUBLIC_MANIFEST: msgspec.json.encode(public)})
    for name in ("ada", "ada.git", "bob"):
        (tmp_path / "inboxes/shapes" / name).mkdir(parents=True)
    layout.write_label(tmp_path / "inboxes/shapes", "shapes")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("LOGNAME", "ada")
    monkeypatch.setenv("GRADER_INBOX", str(tmp_path / "inboxes"))
    return lambda *args: CliRunner().invoke(main, ["submit", *map(str, args)])


def test_the_receipt_names_what_was_handed_in(submit, tmp_path):
    done = submit()
    [path] = (tmp_path / "inboxes/shapes/ada").iterdir()
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == ["shapes.py"]
    assert f"Receipt: {path}" in done.output
    assert hashlib.sha256(RIGHT.encode()).hexdigest()[:12] in done.output


def test_mistakes_are_caught_before_anything_is_handed_in(submit, tmp_path):
    assert "no folder for eve" in submit("--student", "eve").output
    assert "no inbox at" in submit("--inbox", tmp_path / "typo").output
    assert "holds no Python file" in submit("..", "--inbox", tmp_path / "inboxes/shapes").output
    (tmp_path / "work/shapes.py").unlink()
    assert "has no shapes.py" in submit().output
    layout.write_label(tmp_path / "inboxes/shapes", "bet")
    assert "inbox for bet, not for shapes" in submit().output
    (tmp_path / "inboxes/shapes" / layout.LABEL).write_bytes(b'{"format": 2}')
    assert "later release" in submit().output
    assert list(tmp_path.rglob("*.zip")) == []
