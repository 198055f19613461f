"""A student's and an instructor's commands on Windows CPython, under Wine."""

import csv
import json
import shutil
import sys
import zipfile
from email import message_from_bytes, policy

import pytest
from wine import PROGRAMS, ROOT, Windows

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("windows"),
    pytest.mark.skipif(
        sys.platform != "linux" or not all(map(shutil.which, PROGRAMS)),
        reason=f"needs Linux with {', '.join(PROGRAMS)}",
    ),
]
# Under Wine, psutil gives the CPU time of the wrong process, so time limits cannot be tested.
LIMITS = "\n[limits]\ncall_seconds = 90\nimport_seconds = 90\ncheck_seconds = 200\n"
LIMITS += "total_seconds = 600\n"


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    machine = Windows(tmp_path_factory.mktemp("windows"))
    try:
        machine.set_up()
        yield machine
    finally:
        machine.shut_down()


@pytest.fixture(scope="module")
def course(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("course")
    assert cli("copy", "poker_hand", "--course", folder).returncode == 0
    with open(folder / "solutions/poker_hand/exercise.toml", "a", encoding="utf-8") as manifest:
        manifest.write(LIMITS)
    assert cli("build", "--course", folder).returncode == 0
    return folder


@pytest.fixture(scope="module")
def grader(windows):
    """The command of an instructor who has run `pip install`, with no extra."""
    assert windows.run(windows.python, "-m", "venv", "env").returncode == 0
    python = windows.folder / "env/Scripts/python.exe"
    installed = windows.run(python, "-m", "pip", "install", "--no-compile", "cards-and-dice")
    assert installed.returncode == 0, installed.stderr
    return lambda *arguments, cwd: windows.run(python, "-m", "grader", *arguments, cwd=cwd)


def test_a_student_unpacks_checks_and_asks_for_a_hint(windows, course, cli, tmp_path):
    """Python is on drive C and the work on drive Z, in a folder with a space and an accent."""
    bundle = tmp_path / "bundle.zip"
    assert cli("release", "poker_hand", "--course", course, "--to", bundle).returncode == 0
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(tmp_path / "Zoë's work")
    folder = tmp_path / "Zoë's work"

    def run(*arguments):
        return windows.run(windows.python, "-m", "grader", *arguments, cwd=folder)

    first = run("check")
    assert first.returncode == 1 and "First run" in first.stderr, first.stderr
    assert "Traceback" not in first.stdout + first.stderr
    assert not list(folder.glob(".venv/Lib/site-packages/wasmtime*"))
    assert "ready to work on" in run("start", "poker_hand").stderr

    work = (ROOT / "examples/otto_offbyone/poker_hand.py").read_text(encoding="utf-8")
    (folder / "poker_hand.py").write_text(work, encoding="utf-8-sig", newline="\r\n")
    wrong = run("check")
    assert wrong.returncode == 1 and "FAIL" in wrong.stdout and "A♠" in wrong.stdout
    hint = run("hint")
    assert hint.returncode == 0 and "handout" in hint.stdout, hint.stdout
    shutil.copy(ROOT / "solutions/poker_hand/poker_hand.py", folder)
    assert run("check").returncode == 0


def test_a_student_with_the_whole_course_starts_an_exercise(grader, tmp_path):
    assert grader("start", "poker_hand", cwd=tmp_path).returncode == 0
    starter = (ROOT / "starter/poker_hand/poker_hand.py").read_bytes()
    assert (tmp_path / "poker_hand/poker_hand.py").read_bytes() == starter


def test_an_instructor_grades_exports_and_previews_mail(grader, course, cli, tmp_path):
    week = tmp_path / "Week 5 é"
    # Under Wine, each student takes many times as long as on Linux.
    left_out = shutil.ignore_patterns("term", "carl_*", "hal_*", "ivy_*", "sid_*", "zoe_*")
    shutil.copytree(ROOT / "examples", week, ignore=left_out)
    secret = str(course / "solutions/poker_hand/poker_hand.py")
    thief = f"exec(open({'Z:' + secret!r}, encoding='utf-8').read())"
    (week / "class/lou_looper/poker_hand.py").write_text(thief, encoding="utf-8")

    def results(out):
        found = [json.loads(path.read_bytes()) for path in week.glob(f"{out}/students/*/*.json")]
        return {result["student"]["name"]: result for result in found}

    batch = ("batch", "poker_hand", "class", "--course", course, "--no-locate", "--out")
    done = grader(*batch, "out", cwd=week)
    assert done.returncode == 0, done.stdout + done.stderr
    cli(*batch, "linux", cwd=week)
    scores = {name: result["score"] for name, result in results("out").items()}
    assert scores == {name: result["score"] for name, result in results("linux").items()}
    assert (len(scores), scores["Ada Allright"], scores["Lou Looper"]) == (10, 60, 0)
    assert "wasm" in results("out")["Ada Allright"]["protections"]

    exported = grader(
        "export", "out", "--gradebook", "gradebook.csv", "--to", "import.csv", cwd=week
    )
    assert exported.returncode == 0, exported.stderr
    with open(week / "import.csv", encoding="utf-8-sig", newline="") as file:
        [ada] = [row for row in csv.reader(file) if "Allright" in row[0]]
    assert "60" in ada

    previewed = grader("mail", "out", "--eml", "drafts", cwd=week)
    assert previewed.returncode == 0, previewed.stderr
    mails = [message_from_bytes(p.read_bytes(), policy=policy.default) for p in week.rglob("*.eml")]
    assert len(mails) == 4 and any("♠" in m.get_body(["plain"]).get_content() for m in mails)
