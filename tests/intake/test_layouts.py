"""Right work in the layouts, archives and exports that students hand in."""

import io
import json
import shutil
import sys
import tarfile

import pytest
import toy
from guides import ROOT

from grader.base.errors import Refused
from grader.course.course import Course
from grader.grading.grader import Grader
from grader.grading.style import style_findings
from grader.intake.submission import prepare
from grader.intake.upload import MB, Entry, gather
from grader.judge.session.options import Options
from grader.scores.result import Person

CASES = ROOT / "tests/cases"
HELPER = "TWO = 2\n"


def using(line, name="TWO"):
    return f"{line}\n" + toy.RIGHT.replace("2 * (width", f"{name} * (width")


def grade_upload(grader, files):
    submission = prepare(grader.exercise, {name: text.encode() for name, text in files.items()})
    return grader.grade(submission, Person("invented"))


@pytest.mark.parametrize(
    "files",
    [
        {"src/shapes.py": using("from src.sides import TWO"), "src/sides.py": HELPER},
        {"shapes.py": using("from src.sides import TWO"), "sides.py": HELPER},
        {"a/b/shapes.py": using("import a.b.sides", "a.b.sides.TWO"), "a/b/sides.py": HELPER},
        {"hw/shapes.py": using("from hw import sides as s", "s.TWO"), "hw/sides.py": HELPER},
        {"hw/shapes.py": using("from .sides import (\n    TWO,\n)"), "hw/sides.py": HELPER},
        {"hw/shapes.py": using("from . import (\n    sides)", "sides.TWO"), "hw/sides.py": HELPER},
        {"hw/shapes.py": using("from . import TWO"), "hw/__init__.py": HELPER},
        {"hw/shapes.py": using("from hw import TWO"), "hw/__init__.py": HELPER},
        {"hw/a/shapes.py": using("from ..b.sides import TWO"), "hw/b/sides.py": HELPER},
        {"hw/src/shapes.py": using("from sides import TWO"), "hw/sides.py": HELPER},
        {
            "src/shapes.py": using("from lib.sides import TWO"),
            "lib/sides.py": "from .more import TWO",
            "lib/more.py": HELPER,
        },
        {"shapes.py": using("import numpy as np, math", "math.floor(2)")},
        {"shapes.py": using("from scipy.stats import *\nfrom os import (\n    nothing)", "2")},
        {"shapes.py": using("from sides import TWO"), "sides.py": "import pandas\n" + HELPER},
        {
            "shapes.py": using(
                "!pip install x\n%matplotlib inline\nTWO = (12\n%TEN)".replace(
                    "TEN", "len('a' * 10)"
                )
            )
        },
        {"shapes.py": using("get_ipython().system('ls')\nif True:\n    %time 1", "2")},
    ],
    ids=lambda files: next(iter(files.values())).split("\n")[0],
)
def test_full_marks_with_a_note(grade, files):
    result = grade_upload(grade.grader, files)
    assert result.points == 10 and not result.attention
    assert [note for note in result.notes if "was graded as" not in note]


def test_a_moved_helper_is_located_and_style_checked_but_its_alias_is_not(grade):
    files = {"src/shapes.py": using("from src.sides import twice", "twice(1)")}
    files["src/sides.py"] = "import os\ndef twice(n):\n    return n * 3\n"
    [cause] = grade_upload(grade.grader, files).causes
    assert (cause.file, cause.line, cause.proved) == ("sides.py", 3, True)
    submission = prepare(grade.grader.exercise, {n: text.encode() for n, text in files.items()})
    [findings] = style_findings(grade.grader.exercise, [submission])
    assert [(finding.file, finding.code) for finding in findings] == [("sides.py", "F401")]


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    manifest = toy.MANIFEST.replace('"shapes.py"', '"geo/shapes.py"')
    files = {"exercise.toml": manifest, "geo/shapes.py": toy.RIGHT}
    course = toy.write_course(tmp_path_factory.mktemp("course"), files)
    with Grader(Course.open(course).exercise("shapes"), Options(locate=False), jobs=1) as grader:
        yield grader


@pytest.mark.parametrize("folder", ["geo/", "hw/geo/", ""])
@pytest.mark.parametrize("module", ["geo.helper", ".helper", "helper"])
def test_an_exercise_whose_file_is_in_a_package(packaged, folder, module):
    files = {f"{folder}shapes.py": using(f"from {module} import TWO"), f"{folder}helper.py": HELPER}
    assert grade_upload(packaged, files).points == 10


@pytest.mark.parametrize(
    ("exercise", "case", "note"),
    [
        ("poker_hand", "src-package-import", "src.cards"),
        ("poker_hand", "tar-gz", "was graded as poker_hand.py"),
        ("bet", "tests-import-src", "src.bet"),
        ("bet", "test-file-other-name", "bet_test.py was graded as test_bet.py"),
    ],
)
def test_uploads_that_once_lost_points(cli, exercise, case, note):
    result = json.loads(cli("grade", exercise, CASES / case, "--json").stdout)
    assert result["score"] == result["max_points"] and note in " ".join(result["notes"])


def test_tests_with_their_own_folder_fixtures_and_unused_imports():
    exercise = Course.open().exercise("craps_player")
    files = {name: data.decode() for name, data in exercise.reference().items()}
    tests = files["test_craps_player.py"].replace("from craps", "from ..src.craps")
    tests += "\nimport numpy\nfrom .extra import TWO\n\ndef test_it(two):\n    assert two == TWO\n"
    upload = {
        "hw/src/craps_player.py": files["craps_player.py"],
        "hw/test_craps_player.py": exercise.stubs["test_craps_player.py"],
        "hw/tests/tests.py": tests,
        "hw/tests/extra.py": HELPER,
        "hw/tests/conftest.py": "import pytest\n@pytest.fixture\ndef two():\n    return 2\n",
    }
    with Grader(exercise, jobs=1) as grader:
        result = grade_upload(grader, upload)
    assert result.points == 60
    assert "never uses" in " ".join(result.notes) and "set aside" not in " ".join(result.notes)


def test_a_package_that_is_used_but_not_allowed_needs_attention(grade):
    result = grade(using("import numpy", "numpy.int64(2)"))
    assert result.points == 0 and "imports numpy, which is neither allowed" in result.attention
    assert not grade("def area(:").attention


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python can read it")
@pytest.mark.parametrize("line", ['print(f"{"a"}")', "from itertools import batched\nbatched"])
def test_newer_python_is_named_and_needs_attention(grade, line):
    result = grade(using(line, "2"))
    assert "shapes.py, line 1, needs Python 3.12 or later" in result.attention
    assert result.notes[-1] in result.attention


def test_check_warns_of_newer_python_and_of_helpers(cli, tmp_path):
    cli("start", "poker_hand", tmp_path)
    shutil.copytree(CASES / "newer-python-fstring", tmp_path, dirs_exist_ok=True)
    assert "line 42, needs Python 3.12" in " ".join(cli("check", tmp_path).stdout.split())
    (tmp_path / "poker_hand.py").write_bytes(b"import cards\n")
    (tmp_path / "cards.py").write_bytes(b"")
    assert "your own cards.py. Hand that in too" in " ".join(cli("check", tmp_path).stdout.split())


def test_check_runs_ruff_once(cli, tmp_path):
    cli("start", "poker_hand", tmp_path / "work")
    watch = "import sys\nsys.addaudithook(lambda event, details: event == 'subprocess.Popen' "
    watch += "and 'ruff' in str(details[0]) and print('ruff starts', file=sys.stderr))"
    (tmp_path / "sitecustomize.py").write_text(watch, encoding="utf-8")
    done = cli("check", tmp_path / "work", env={"PYTHONPATH": str(tmp_path)})
    assert done.stderr.count("ruff starts") == 1


def test_style_reads_the_syntax_of_the_python_that_grades(grade, monkeypatch):
    from grader.grading import style

    monkeypatch.setattr(
        style, "sys", type("Sys", (), {"version_info": type("V", (), {"minor": 14})})
    )
    source = "import os\ntry:\n    pass\nexcept ValueError, TypeError:\n    pass\n"
    submission = prepare(grade.grader.exercise, {"shapes.py": source.encode()})
    assert [f.code for f in style_findings(grade.grader.exercise, [submission])[0]] == ["F401"]


def untar(name, data=b"", mode="gz", **fields):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(data)
    for field, value in fields.items():
        setattr(member, field, value)
    with tarfile.open(fileobj=buffer, mode=f"w:{mode}") as archive:
        archive.addfile(member, io.BytesIO(data))
    return gather([Entry(f"hw.tar.{mode}".rstrip("."), buffer.tell(), buffer.getvalue)])


@pytest.mark.parametrize("mode", ["", "gz", "bz2", "xz"])
def test_a_tar_is_read(mode):
    [(name, data)] = untar("./Zoë/a.py", b"x", mode).items()
    assert name.endswith("/Zoë/a.py") and data == b"x"


@pytest.mark.parametrize(
    ("name", "megabytes", "fields", "why"),
    [
        ("../a.py", 0, {}, "leaves"),
        ("a.py", 0, {"type": tarfile.SYMTYPE, "linkname": "b"}, "link"),
        ("a.py", 0, {"type": tarfile.LNKTYPE, "linkname": "b"}, "link"),
        ("a.py", 51, {}, "too large"),
        (".hidden", 151, {}, "too large"),
    ],
)
def test_a_tar_is_under_the_limits_of_a_zip(name, megabytes, fields, why):
    with pytest.raises(Refused, match=why):
        untar(name, bytes(megabytes * MB), **fields)
