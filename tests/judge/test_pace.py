"""Core rows, stated speeds and the student's clock, on the toy exercise."""

import json
import os
import subprocess
import sys

import pytest
import toy

from grader.sandbox import watchdog
from grader.sandbox.limits import Limits

TIGHT = {"exercise.toml": toy.MANIFEST + "total_seconds = 1.5\n"}
SLOW = "import time\n" + toy.RIGHT.replace("    return 2 *", "    time.sleep(0.02)\n    return 2 *")
RARE = """
[[mistake]]
id = "rare"
explanation = "One side is wrong."
edits = [["2 * (width + height)", "2 * (width + height) + (width == 77)"]]
"""


def test_a_slow_solution_runs_the_core_rows_and_a_slow_mistake_is_caught(cli, tmp_path):
    course = toy.write_course(tmp_path / "course", TIGHT | {"mistakes.toml": RARE})
    assert cli("build", "--course", course).returncode == 0

    def grade(source):
        (tmp_path / "shapes.py").write_text(source, encoding="utf-8")
        flags = ("--course", course, "--json", "--no-locate")
        return json.loads(cli("grade", "shapes", tmp_path / "shapes.py", *flags).stdout)

    right = grade(SLOW)
    assert right["points"] == 10 and 4 < right["rows_run"] < right["rows_total"] == 199
    assert (
        grade(SLOW.replace("(width + height)", "(width + height) + (width == 77)"))["points"] == 6
    )
    assert grade(toy.RIGHT)["rows_run"] == 199

    core = course / "solutions/shapes/core_rows.json"
    core.write_bytes(b'{"format": 1, "tables": {}}')
    done = cli("verify", "--course", course)
    assert done.returncode == 1 and "lacks a row for rare" in done.stdout
    core.unlink()  # as in a course from the first release, where every row has to run
    assert grade(SLOW)["points"] == 6


@pytest.mark.parametrize(
    ("answer", "status", "said"),
    [("width * height", "timeout", "right but too slow"), ("width + height", "failed", "expected")],
)
def test_a_stated_speed(grader_for, answer, status, said):
    public = toy.PUBLIC.replace("points=6,", "points=6, speed=True,")
    source = toy.RIGHT.replace("return width * height", f"return think() and {answer}")
    source += "def think():\n    import time\n    time.sleep(0.5)\n    return True\n"
    check = grader_for({"checks/test_public.py": public}, locate=False)(source).checks[0]
    assert check.status == status and said in check.message
    is_explained = "allows 0.6 s. More time went into think() in shapes.py" in check.message
    assert is_explained == (status == "timeout")


@pytest.fixture
def crowded_core():
    """Six busy processes on the one core that everything started from here may use."""
    if not hasattr(os, "sched_setaffinity"):
        pytest.skip("needs Linux")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    command = [sys.executable, "-c", "while True: pass"]
    hogs = [subprocess.Popen(command, start_new_session=True) for _ in range(6)]
    yield
    os.sched_setaffinity(0, cores)
    for hog in hogs:
        hog.kill()
        hog.wait()


@pytest.mark.slow
def test_a_thread_that_waits_for_a_core_is_not_charged(grader_for, request):
    source = toy.RIGHT.replace("return width * height", "return threaded() or width * height")
    source += """
import threading, time
def work():
    while time.thread_time() < 0.15:
        pass
def threaded():
    thread = threading.Thread(target=work)
    thread.start(), thread.join()
"""
    request.getfixturevalue("crowded_core")
    assert grader_for(locate=False)(source).points == 10


@pytest.mark.parametrize(
    ("code", "least", "most"),
    [("while time.process_time() < start + 0.3: pass", 0.2, 0.45), ("time.sleep(2)", 0.9, 2.6)],
)
def test_the_clock_of_other_systems(monkeypatch, tmp_path, request, code, least, most):
    monkeypatch.setattr(watchdog, "usage_from_proc", watchdog.usage_from_psutil)
    start_up = "import time\nwhile (start := time.process_time()) < 0.3: pass\nprint(flush=True)"
    script = f"{start_up}\ninput()\n{code}\nprint(flush=True)\ninput()"
    request.getfixturevalue("crowded_core")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        clock = watchdog.Watchdog(child.pid, child.kill, tmp_path, Limits())
        child.stdout.readline()
        clock.start_clock()
        clock.request = 1
        child.stdin.write(b"\n")
        child.stdout.readline()
        clock.stop()
        child.kill()
    assert least < clock.seconds < most


CHANCE = {
    "a set of objects": "class Side:\n    def __init__(self, n):\n        self.n = n\n"
    "def luck():\n    return {Side(n) for n in range(9)}.pop().n < 5\n",
    "reseeding": "import random\ndef luck():\n    random.seed()\n"
    "    return random.random() + random.Random().random() < 1\n",
}
LUCKY = toy.RIGHT.replace(
    "return width * height", "return width * height + (width == 2 and luck())"
)


@pytest.mark.parametrize("kind", CHANCE)
def test_chance_is_pinned(grader_for, kind):
    grade = grader_for(locate=False)
    results = [grade(f"{LUCKY}{CHANCE[kind]}pad = [[] for _ in range({n})]") for n in range(12)]
    assert len({result.points for result in results}) == 1
    assert not any(result.attention for result in results)


def test_chance_that_cannot_be_pinned_is_flagged(grader_for):
    grade = grader_for(locate=False)
    source = LUCKY + "import os\ndef luck():\n    return os.urandom(1)[0] % 2\n"
    flags = (grade(source).attention for _ in range(10))  # each run is flagged 31 times in 32
    assert any("Line 18 of shapes.py depends on the system's random numbers" in f for f in flags)
    assert not grade(toy.RIGHT + "import time\nBEGAN = time.time()\n").attention


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit")
def test_the_machines_stack_size_and_cores_do_not_matter(built_toy_course, tmp_path):
    source = "import ctypes\nassert ctypes.CDLL(None).getenv(b'OPENBLAS_NUM_THREADS')\n" + toy.RIGHT
    (tmp_path / "shapes.py").write_text(source, encoding="utf-8")
    command = ["sh", "-c", 'ulimit -s 524288 && exec "$@"', "sh", sys.executable, "-m", "grader"]
    command += ["grade", "shapes", tmp_path, "--json", "--course", built_toy_course]
    assert json.loads(subprocess.run(command, capture_output=True).stdout)["points"] == 10
