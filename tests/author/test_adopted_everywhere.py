"""One adopted exercise gives the same scores on every way in."""

import csv
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from adopting import encoded
from mailserver import USER, smtp  # noqa: F401
from serving import site_in

from grader.base.files import write_tree

RIGHT = "import os, re, sys, json\n"  # which would cost points for style
RIGHT += "def area(w, h):\n    return w * h\ndef edge(w, h):\n    return 2 * (w + h)\n"
WORK = {"ann": (RIGHT, 10), "renee": (RIGHT.replace("w * h", "w + h"), 5.5)}
FOLDER = {
    "shapes.py": "def area(w, h):\n    pass\ndef edge(w, h):\n    pass\n",
    "solution/shapes.py": RIGHT,
    "tests/test_public.py": """
        import unittest
        from gradescope_utils.autograder_utils.decorators import partial_credit
        import shapes
        class Public(unittest.TestCase):
            @partial_credit(6)
            def test_area(self, set_score=None):
                set_score(1.5 * sum(shapes.area(n, 2) == 2 * n for n in range(4)))
    """,
    "tests/test_hidden.py": """
        import unittest
        from gradescope_utils.autograder_utils.decorators import weight
        import shapes, solution.shapes as ours
        class Hidden(unittest.TestCase):
            @weight(4)
            def test_edge(self):
                self.assertEqual(shapes.edge(3, 4), ours.edge(3, 4))
    """,
}


@pytest.fixture(scope="module")
def course(cli, tmp_path_factory):
    top = tmp_path_factory.mktemp("everywhere")
    write_tree(top / "old", encoded(FOLDER))
    made = cli("new", "exercise", "shapes", "--from", top / "old", "--course", top / "course")
    assert made.returncode == 0, made.stdout + made.stderr
    manifest = top / "course/solutions/shapes/exercise.toml"
    public = b'public_checks = ["checks/tests/test_public.py"]'
    manifest.write_bytes(manifest.read_bytes().replace(b"public_checks = []", public))
    assert cli("build", "--course", top / "course").returncode == 0
    return top / "course"


def release(cli, course, folder, *flags):
    done = cli("release", "shapes", "--course", course, "--to", folder / "it.zip", *flags)
    assert done.returncode == 0, done.stderr
    zipfile.ZipFile(folder / "it.zip").extractall(folder / "source")
    return folder / "source"


def scores(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return [float(row["score"]) for row in csv.DictReader(file) if row["score"]]


def test_the_robot(cli, course, smtp, tmp_path):
    rows = (f"{n},{who},{who} Invented,{who}@example.edu\n" for n, who in enumerate(WORK))
    files = {f"inbox/{who}/shapes.py": source for who, (source, _) in WORK.items()}
    write_tree(
        tmp_path,
        encoded(files | {"roster.csv": "Student ID,Username,Name,Email\n" + "".join(rows)}),
    )
    flags = ("--inbox", "inbox", "--roster", "roster.csv", "--out", "out", "--settle", "0.1")
    mail = ("--smtp", smtp().url, "--from", USER)
    done = cli("robot", "shapes", "--course", course, *flags, *mail, "--once", cwd=tmp_path)
    assert done.returncode == 0 and scores(tmp_path / "out") == [10, 5.5], done.stderr


def test_the_site(cli, course):
    with site_in(cli, course, course) as site:
        settings = (
            'timezone = "UTC"\nrosters = ["roster.csv"]\n[site]\ninstructors = ["p@example.edu"]\n'
        )
        site.prepare(settings=settings).start()
        for who, (source, _) in WORK.items():
            site.person(who).hand_in(source)
    (course / "course.toml").unlink()
    assert scores(course / "out") == [10, 5.5]


def test_the_gradescope_zip_with_no_credit_for_git(cli, course, tmp_path):
    source = release(cli, course, tmp_path, "--gradescope")
    (source / "run_autograder").rename(start := tmp_path / "run_autograder")
    metadata = json.dumps({"submission_method": "github", "users": []})
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert b"gradescope-utils" in (source / "requirements.txt").read_bytes()
    for text, score in WORK.values():
        files = {"submission/shapes.py": text, "submission_metadata.json": metadata}
        write_tree(tmp_path, encoded(files))
        subprocess.run(["bash", start], cwd="/", env=os.environ | {"PATH": path})
        assert json.loads((tmp_path / "results/results.json").read_bytes())["score"] == score


def test_the_students_bundle(cli, course, tmp_path):
    folder = release(cli, course, tmp_path)
    assert (folder / "shapes.py").read_text(encoding="utf-8") == FOLDER["shapes.py"]
    assert not any(b"w + h" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    for text, score in WORK.values():
        (folder / "shapes.py").write_text(text, encoding="utf-8")
        command = [sys.executable, "grader.py", "check", "--json"]
        result = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
        assert result["score"] + result["unchecked_points"] == score and result["style"] == []
