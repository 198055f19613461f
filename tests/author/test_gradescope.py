"""The Gradescope zip, run in a local copy of /autograder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
import toy
from guides import follow

from grader.base.files import write_tree
from grader.course.course import Course

UNTIDY = "import os\nimport re\nimport sys\nimport json\n" + toy.WRONG
# Starts a program on a kernel that seems to have no Landlock.
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for call in (444, 445, 446):
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
# Tells, in place of an area, what it could do to the test's own files.
CURIOUS = """
import os

def can(path, mode):
    try:
        open(os.path.join({root!r}, path), mode).close()
    except PermissionError:
        return False
    return True

def area(width, height):
    return os.getuid(), [
        can("run_autograder", "r"),
        can("source/course/solutions/shapes/shapes.py", "r"),
        can("../tmp/autograder.zip", "r"),
        can("submission_metadata.json", "r"),
        can("results/results.json", "a"),
        can("run_autograder", "a"),
    ]

def perimeter(width, height):
    return 2 * (width + height)
"""


@pytest.fixture
def lay_out(cli):
    """Releases, and unpacks as Gradescope does, in a place that any user can reach."""
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o755)

        def lay_out(*arguments):
            root, archive = Path(top, "autograder"), Path(top, "tmp", "autograder.zip")
            done = cli("release", *arguments, "--to", archive, "--gradescope")
            assert done.returncode == 0, done.stderr
            zipfile.ZipFile(archive).extractall(root / "source")
            shutil.copy(root / "source" / "run_autograder", root)
            (root / "run_autograder").chmod(0o755)
            return root

        yield lay_out


def run(root, files, method="upload", before=(), **more):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    write_tree(root / "submission", {name: text.encode() for name, text in files.items()})
    metadata = json.dumps({"submission_method": method, "users": []} | more)
    (root / "submission_metadata.json").write_text(metadata, encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    subprocess.run([*before, root / "run_autograder"], cwd="/", env=environment)
    return json.loads((root / "results" / "results.json").read_bytes())


def test_the_guide_writes_a_zip_in_gradescopes_form(cli, tmp_path):
    follow("docs/gradescope.md", cli, tmp_path)
    archive = zipfile.ZipFile(tmp_path / "autograder.zip")
    for name in ("setup.sh", "run_autograder"):
        assert archive.getinfo(name).external_attr >> 16 == 0o100755
        assert archive.read(name).startswith(b"#!") and b"\r" not in archive.read(name)
    names = [name.split("/") for name in archive.namelist()]
    assert {name[2] for name in names if name[:2] == ["course", "solutions"]} == {"poker_hand"}
    assert ["course", "datasets", "poker_hands.py"] in names
    assert not [name for name in names if "bundled" in name]


def test_it_gives_the_score_that_grade_gives_and_credit_for_git(cli, lay_out, toy_course):
    (toy_course / "course.toml").write_text("[style]\nmin_percent = 15\n", encoding="utf-8")
    root = lay_out("shapes", "--course", toy_course)
    results = run(root, {"work/Shapes-1.py": UNTIDY})
    graded = cli("grade", "shapes", root / "submission", "--json", "--course", toy_course)
    assert results["score"] == json.loads(graded.stdout)["score"] == 5.1
    assert [(t["score"], t["max_score"], t["status"]) for t in results["tests"]] == [
        (6, 6, "passed"),
        (0, 4, "failed"),
        (0, 0, "passed"),
    ]
    assert "only two sides" in results["tests"][1]["output"]
    told = [t["visibility"] for t in results["tests"] if "perimeter(1, 7)" in t["output"]]
    assert told == ["after_published"] and "perimeter(1, 7)" not in results["output"]
    assert "-15% of 6 = -0.9" in results["output"] and results["output_format"] == "text"
    assert run(root, {"shapes.py": toy.RIGHT}, "GitHub")["score"] == 10.5


def test_hints_only_and_a_wrong_upload(lay_out, built_toy_course):
    root = lay_out("shapes", "--feedback", "hints", "--course", built_toy_course)
    results = run(root, {"shapes.py": toy.WRONG})
    assert results["tests"][1]["output"] == "Hint: A rectangle has four sides."
    assert "perimeter(" not in json.dumps(results)
    results = run(root, {"essay.docx": ""})
    assert results["score"] == 0 and "has no shapes.py" in results["output"]


@pytest.mark.parametrize(
    "broken", ["course/solutions/shapes/checks/test_hidden.py", "runner/grader/scores/result.py"]
)
def test_a_fault_of_the_grader_is_no_zero(lay_out, built_toy_course, broken):
    root = lay_out("shapes", "--course", built_toy_course)
    (root / "source" / broken).write_text("import not_installed\n", encoding="utf-8")
    results = run(root, {"shapes.py": toy.RIGHT})
    assert "score" not in results and "This is not a zero" in results["output"]
    assert results["extra_data"] == {"status": "grader_error"}


def test_without_landlock_student_code_is_another_user(lay_out, built_toy_course):
    system = "/usr/bin/python3"  # one that any user can read, given this Python's packages
    same = f"import sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    if os.geteuid() or not os.path.exists(system) or subprocess.call([system, "-c", same]):
        pytest.skip("needs root, and a system Python of this version")
    root = lay_out("shapes", "--course", built_toy_course)
    subprocess.run([system, "-m", "venv", "--without-pip", root / "venv"], check=True)
    [packages] = root.glob("venv/lib/*/site-packages")
    (packages / "ours.pth").write_text(str(Path(pytest.__file__).parents[1]), encoding="utf-8")
    shutil.copy(shutil.which("ruff", path=Path(sys.executable).parent), root / "venv" / "bin")

    before = [sys.executable, "-c", WITHOUT_LANDLOCK]
    results = run(root, {"shapes.py": CURIOUS.format(root=str(root))}, before=before)
    assert "(65534, [True, False, False, False, False, False])" in results["tests"][0]["output"]
    assert results["score"] == 4
    protections = results["extra_data"]["protections"]
    assert "unprivileged user" in protections and "landlock" not in protections


@pytest.mark.slow
def test_setup_builds_its_own_environment(cli, lay_out):
    root = lay_out("bet")
    path = f"{Path(sys._base_executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["bash", root / "source" / "setup.sh"], env=os.environ | {"PATH": path}, check=True
    )
    assert (root / "venv" / "bin" / "ruff").is_file()
    files = {
        name: data.decode() for name, data in Course.open().exercise("bet").reference().items()
    }
    assert run(root, files)["score"] == 40


def test_lateness_on_request_and_course_tomls_changes(lay_out, toy_course):
    settings = '[exercises.shapes]\nfree = ["test_perimeter"]\n[late]\npercent_per_day = 20\n'
    (toy_course / "course.toml").write_text(settings, encoding="utf-8")
    root, work = lay_out("shapes", "--course", toy_course, "--late"), {"shapes.py": toy.WRONG}
    due = {"due_date": "2026-10-02T23:59:00.000000-07:00"}
    late = {"created_at": "2026-10-04T00:10:32.365935-07:00", "assignment": due}
    assert run(root, work, **late)["score"] == 6
    extended = [{"assignment": {"due_date": "2026-10-04T00:10:00.000000-07:00"}}]
    assert run(root, work, **late, users=extended)["score"] == 10
    without_times = run(root, work)
    assert "score" not in without_times and without_times["tests"][0]["max_score"] == 0
