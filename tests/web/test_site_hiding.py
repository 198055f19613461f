"""Hidden checks stay hidden while anybody can hand in. All students are invented."""

import io
import json
import re
import shutil
import zipfile

import pytest
import toy
from mailserver import USER, smtp, text_of  # noqa: F401
from serving import EXERCISE, STAFF, site_in, words

from grader.grading.gradescope import grade_for_gradescope

SECRET = "739184265"
SETTINGS = 'timezone = "UTC"\nrosters = ["roster.csv"]\nsite.instructors = ["prof@example.edu"]\n'
WAYS = ("answer", "output", "error", "kind", "module", "place", "stub", "file")
OWN = "from grader import check\n" + "".join(
    f"@check(points=0.5, category='Perimeter', hint='Look again.')\ndef test_{way}(student):\n"
    f"    '''By {way}.'''\n    student.expect('perimeter({SECRET}, {number})', 1)\n"
    for number, way in enumerate(WAYS)
)
# It keeps what it has met in memory and in a file, and tells it wherever it can.
CARRIER = """
import os, sys, warnings
met = []

def area(width, height):
    kept = open("kept").read() if os.path.exists("kept") else ""
    print(met, kept)
    return f"{met} {kept} {os.listdir()}"

def perimeter(width, way):
    met.append(width)
    open("kept", "w").write(str(width))
    open(f"file{width}", "w").close()
    print(width), print(width, file=sys.stderr), warnings.warn(str(width))
    if 2 in (way, width):
        raise ValueError(width)
    if 3 in (way, width):
        raise type(f"Error{width}", (Exception,), {})()
    if way == 4:
        __import__(f"module{width}")
    if 5 in (way, width):
        exec(compile("1 / 0", f"place{width}.py", "exec"))
    if way == 6:
        text = f"def f{width}():\\n    raise NotImplementedError({width})\\nf{width}()"
        exec(compile(text, __file__, "exec"))
    return width
"""


def on_gradescope(site, source, name, *flags):
    """results.json, and all of it that Gradescope shows at once."""
    root = site.folder.with_name("autograder")
    shutil.rmtree(root, ignore_errors=True)
    site.run("release", name, "--course", site.course, "--gradescope", "--to", "g.zip", *flags)
    zipfile.ZipFile(site.folder / "g.zip").extractall(root / "source")
    for folder in ("submission", "results"):
        (root / folder).mkdir()
    (root / "submission" / f"{name}.py").write_text(source, encoding="utf-8")
    grade_for_gradescope(root, reference_only=False)
    found = json.loads((root / "results/results.json").read_bytes())
    visible = [test for test in found["tests"] if test["visibility"] == "visible"]
    return found, json.dumps(found | {"tests": visible})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["our checks", "ordinary tests"])
def test_no_hidden_input_is_carried_out_while_anyone_can_hand_in(cli, tmp_path, smtp, kind):
    reference = toy.RIGHT.replace("2 * (width + height)", "1")
    course = tmp_path / "course"
    if kind == "our checks":
        files = {"shapes.py": reference, "checks/test_hidden.py": OWN, "mistakes.toml": ""}
        toy.write_course(course, files)
    else:
        tests = "import pytest\nfrom shapes import *\n" + "".join(
            f"def test_{way}():\n    assert perimeter({SECRET}, {n}) == 1\n"
            for n, way in enumerate(WAYS)
        )
        tests += "@pytest.mark.public\ndef test_area():\n    assert area(2, 3) == 6\n"
        (tmp_path / "own").mkdir()
        for name, text in (("shapes.py", reference), ("test_shapes.py", tests)):
            (tmp_path / "own" / name).write_text(text, encoding="utf-8")
        made = cli("new", "exercise", "shapes", "--course", course, "--from", tmp_path / "own")
        assert made.returncode == 0, made.stdout + made.stderr
    server = smtp()
    with site_in(cli, course, course) as site:
        site.prepare(settings=SETTINGS).start(mail=server)
        ann, prof = site.person("ann"), site.person("prof")
        assert "With your instructor" in words(held := ann.hand_in(CARRIER))
        site.adjust("ann", "--accept")
        site.write("inbox/cy/shapes.py", CARRIER.replace("way == 4", "False"))
        mail = ["--smtp", server.url, "--from", USER]
        site.run(
            "robot", "shapes", "--inbox", "inbox", "--out", "out", "--once", "--settle", 0, *mail
        )
        site.run("mail", "out", "--send", *mail)
        assert len(server.messages) == 2

        pages = [ann.get(page).text for page in ("/", EXERCISE, f"{EXERCISE}/attempts/1")]
        assert "stops with the error ValueError" in pages[-1] and "line 16" in pages[-1]
        pages += [held.text, prof.get(f"{STAFF}/students/001/as-student").text]
        pages += [part.get_content() for one in server.messages for part in one.iter_parts()]
        bundle = zipfile.ZipFile(io.BytesIO(ann.get(f"{EXERCISE}/bundle.zip").content))
        pages += [repr(bundle.read(name)) for name in bundle.namelist() if ".grader/" not in name]
        whole, visible = on_gradescope(site, CARRIER, "shapes")
        for text in (*pages, visible):
            assert not re.findall(f".{{0,80}}{SECRET}", text)
        assert SECRET in json.dumps(whole) and SECRET in prof.read(f"{STAFF}/students/001")

        site.open("--due", "2020-01-01", "--state", "closed")
        assert SECRET in ann.read(f"{EXERCISE}/report")
        assert "hidden again" in site.adjust("renee", "--due", "2099-01-01", "--reason", "Ill")
        assert f"({SECRET}" not in ann.read(f"{EXERCISE}/report")
        site.open("--feedback", "full")
        assert SECRET in ann.read(f"{EXERCISE}/report")


def test_the_cause_and_its_line_are_shown_and_a_batch_stays_full(site, smtp):
    site.write("class/ann.py", toy.WRONG)
    site.prepare("--state", "hidden", settings=SETTINGS).batch()
    site.run("mail", "out", "--send", "--smtp", (server := smtp()).url, "--from", USER)
    assert "perimeter(1, 7)" in text_of(server.messages[0])
    site.open()
    page = site.start().person("ann").read(f"{EXERCISE}/report")
    assert "only two sides" in page and "line 15" in page and "four sides" in page
    assert "perimeter(1, 7)" not in page and "line by line" not in page


def test_gradescopes_decorators_mean_what_they_mean_there(cli, tmp_path):
    course, wrong = (
        tmp_path / "course",
        "def add(a, b):\n    return a + b\ndef half(n):\n    return 2\n",
    )
    tests = """
import unittest
from gradescope_utils.autograder_utils.decorators import *
from calc import add, half
class T(unittest.TestCase):
    @weight(1)
    @visibility("visible")
    @hide_errors("Try more inputs")
    def test_quiet(self): self.assertEqual(half(1110), 555, "SECRET")
    @weight(2)
    @visibility("after_due_date")
    def test_when_due(self): self.assertEqual(half(2220), 1110)
    @weight(4)
    @visibility("after_published")
    def test_when_published(self): self.assertEqual(add(3, 3), 6)
    @weight(8)
    @visibility("hidden")
    def test_never_shown(self): self.assertEqual(add(4, 4), 8)
"""
    (tmp_path / "own").mkdir()
    for name, text in (
        ("calc.py", wrong.replace("return 2", "return n / 2")),
        ("test_c.py", tests),
    ):
        (tmp_path / "own" / name).write_text(text, encoding="utf-8")
    made = cli("new", "exercise", "calc", "--course", course, "--from", tmp_path / "own")
    assert made.returncode == 0 and "Students get no checks to run" in made.stdout
    with site_in(cli, course, course) as site:
        site.write("roster.csv", "Username,Email\nann,ann@example.edu\n")
        site.write("course.toml", SETTINGS)
        opening = ["open", "calc", "--out", "out", "--course", course]
        site.run(*opening)
        ann = site.start().person("ann")
        page = words(ann.hand_in(wrong, "calc.py"))
        assert "0 / 1" in page and "Try more inputs" in page and "leaves out 3 checks" in page
        assert "0 / 1" in ann.read("/") and "0 of 1" in ann.read(EXERCISE)
        assert not [text for text in ("SECRET", "1110", "When", "Never") if text in page]
        site.run(*opening, "--state", "closed")
        page = ann.read(f"{EXERCISE}/report")
        assert "8 / 11" in page and "When due" in page and "When published" not in page
        site.run("mark", "out", "--release")
        page = ann.read(f"{EXERCISE}/report")
        assert "12 / 15" in page and "When published" in page
        assert "Never" not in page and "SECRET" not in page

        whole, visible = on_gradescope(site, wrong, "calc")
        assert whole["score"] == 12 and "Score: 0 / 1" in whole["output"]
        assert [test["visibility"] for test in whole["tests"]] == [
            *("hidden", "visible", "after_due_date", "after_published")
        ]
        assert "Try more inputs" in visible and "SECRET" not in json.dumps(whole)
        assert "2220" not in visible and "2220" in json.dumps(whole)
