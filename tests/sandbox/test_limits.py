"""Code that loops, crashes or floods costs only the checks that reach it."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import toy

from grader.report.render import render_text
from grader.sandbox import scratch
from grader.sandbox.watchdog import usage_from_proc, usage_from_psutil

AREA_LINE = 10


def with_area(body):
    return toy.RIGHT.replace("return width * height", body.replace("\n", "\n    "))


@pytest.mark.parametrize(
    ("body", "status", "words", "line"),
    [
        ("n = 0\nwhile True:\n    n += 1\n    n -= 1", "timeout", "loop that never ends", 1),
        pytest.param(
            "import time\nwhile True:\n    try:\n        time.sleep(1)\n    except:\n        pass",
            "timeout",
            "loop that never ends",
            1,
            marks=pytest.mark.slow,
        ),
        ("while True:\n    print('x' * 999)", "timeout", "printed over a million", 0),
        pytest.param("return 9**9**9", "timeout", "was stopped", None, marks=pytest.mark.slow),
        ("hog = []\nwhile True:\n    hog.append(bytes(10**8))", "error", "out of memory", 2),
        ("return area(width, height)", "error", "more calls deep", 0),
        ("import os\nos.abort()", "error", "crashed Python", None),
        ("import os\nos._exit(0)", "error", "ended Python", None),
        ("exit()", "error", "end the program", 0),
        ("return input('Area? ')", "error", "waits for input()", 0),
        (
            "import time\nfor n in range(20):\n    open(str(n), 'wb').write(bytes(10**6))\n"
            "time.sleep(9)",
            "error",
            "wrote more than 16 MB",
            None,
        ),
        (
            "import tempfile, time\nkept = [tempfile.TemporaryFile() for _ in range(3)]\n"
            "[file.write(bytes(10**7)) for file in kept]\ntime.sleep(9)",
            "error",
            "wrote more than 16 MB",
            None,
        ),
    ],
)
def test_trouble_costs_only_its_own_check(grade_in_each, body, status, words, line):
    require_own_cost(grade_in_each, body, status, words, line)


@pytest.mark.parametrize(
    ("body", "status", "words", "line"),
    [
        ("import ctypes\nctypes.string_at(0)", "error", "crashed Python", 1),
        (
            "import threading, time\nthreading.stack_size(2**17)\nfor _ in range(99):\n"
            "    threading.Thread(target=time.sleep, args=[9]).start()\ntime.sleep(9)",
            "error",
            "too many threads",
            None,
        ),
    ],
)
def test_trouble_that_only_native_code_can_make(grader_for, body, status, words, line):
    require_own_cost(grader_for(locate=False), body, status, words, line)


def require_own_cost(grade, body, status, words, line):
    area, perimeter = grade(with_area(body)).checks
    assert (area.status, perimeter.status) == (status, "passed")
    assert words in area.failure.reason
    if line is not None:
        assert f"shapes.py, line {AREA_LINE + line}, in area" in area.failure.traceback


@pytest.mark.parametrize(
    "fate",
    [
        "import os; os._exit(0)",
        pytest.param("while True: pass", marks=pytest.mark.slow),
        pytest.param("9**9**9", marks=pytest.mark.slow),
    ],
)
def test_the_input_that_kills_a_bulk_run_is_named(grade, fate):
    source = toy.RIGHT.replace("return 2", f"if width == 77:\n        {fate}\n    return 2")
    assert grade(source).checks[1].failure.call[-1] == "perimeter(77, 7)"


@pytest.mark.parametrize(
    "tail",
    [
        "input('Sides: ')",
        "import sys\nsys.exit(0)",
        "print(area(1))",
        "import os\nos._exit(0)",
        "import unittest\nunittest.main()",
        "while True:\n    try:\n        input()\n    except ValueError:\n        pass",
        "def main():\n    while True:\n        pass\nmain()",
    ],
)
def test_what_was_defined_before_a_failing_import_is_graded(grade, tail):
    result = grade(f"{toy.RIGHT}\n{tail}\n")
    assert result.points == 10
    assert 'if __name__ == "__main__":' in result.notes[0]


@pytest.mark.parametrize(
    ("head", "words"),
    [
        ("def f(:", "SyntaxError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import not_installed; not_installed.x", "ModuleNotFoundError"),
        ("while True: pass", "never ends"),
    ],
)
def test_a_file_that_cannot_load_is_one_message(grade, head, words):
    result = grade(f"{head}\n{toy.RIGHT}")
    assert (result.status, result.points, result.max_points) == ("graded", 0, 10)
    assert [check.status for check in result.checks] == ["not_run", "not_run"]
    report = render_text(result)
    assert (
        report.count(words)
        == len(re.findall(r"One cause: shapes.py, (stopped at )?line 1", report))
        == 1
    )


@pytest.mark.parametrize(
    "head",
    [
        "import sys; sys.stdout.reconfigure(encoding='utf-8'); sys.stdin.reconfigure()",
        "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')",
        "import sys; sys.stdout.close()",
        "open('log.txt', 'w', encoding='utf-8').write('7♦')",
        "import decimal, hashlib, statistics, zlib, logging, doctest, unittest, importlib\n"
        "importlib.invalidate_caches(); import csv",
        "list = repr = print = None",
        "import os, sys; os.write(1, b'x'); print(1, file=sys.__stdout__, flush=True)",
        "import os; print(1, file=open(os.devnull, 'w'))",
        "import asyncio; asyncio.run(asyncio.sleep(0.001))",
        "import zoneinfo; zoneinfo.ZoneInfo('Europe/Oslo')",
        "chain = ()\nfor _ in range(50_000): chain = (chain,)\ndel chain",
    ],
)
def test_harmless_habits_cost_nothing(grade_in_each, head):
    result = grade_in_each(f"{head}\n{toy.RIGHT}")
    assert (result.points, result.notes) == (10, ())


def test_printing_on_the_side_costs_nothing(grade):
    assert grade(toy.RIGHT.replace("    return", "    print('7♦' * 9999)\n    return")).points == 10


def test_the_standard_library_and_given_code_win_a_clash(grader_for):
    manifest = toy.MANIFEST.replace("submit =", 'given = ["units.py"]\nsubmit =')
    grade = grader_for({"exercise.toml": manifest, "units.py": "TWO = 2"})
    source = toy.RIGHT.replace("return 2", "import colorsys, mine, units\n    return units.TWO")
    assert grade(source, units="TWO = 3", colorsys="1 / 0", mine="").points == 10


@pytest.mark.slow
def test_one_budget_bounds_the_submission_and_keeps_time_for_later_checks(grader_for):
    manifest = toy.MANIFEST.replace("call_seconds = 0.6", "call_seconds = 99\ntotal_seconds = 2")
    area, perimeter = grader_for({"exercise.toml": manifest})(with_area("while True: pass")).checks
    assert "used up the time allowed" in area.message and perimeter.status == "passed"


def test_a_shared_run_that_is_too_slow_does_not_fail_a_check_of_a_few_rows(grader_for):
    files = {
        "exercise.toml": toy.MANIFEST + "check_seconds = 1\n",
        "checks/test_hidden.py": toy.HIDDEN.replace("(OUTLINES)", "(OUTLINES.only(rows=[0, 1]))"),
    }
    slow = toy.RIGHT.replace("return 2", "import time; time.sleep(0.02)\n    return 2")
    assert grader_for(files)(slow).points == 10


def test_memory_that_one_check_fills_is_free_again_for_the_next(grade):
    source = with_area("while True:\n    HOG.append(bytes(10**7))") + "HOG = []"
    assert grade(source.replace("return 2", "bytes(10**8)\n    return 2")).points == 4


def test_slow_rows_are_limited_one_by_one_not_together(grade):
    slow = toy.RIGHT.replace("return 2", "import time; time.sleep(0.005)\n    return 2")
    assert grade(slow).points == 10


def test_both_ways_of_measuring_agree():
    proc, portable = usage_from_proc(os.getpid()), usage_from_psutil(os.getpid())
    assert proc.cpu_seconds == pytest.approx(portable.cpu_seconds, abs=0.5)
    assert proc.memory == pytest.approx(portable.memory, rel=0.1)


def test_a_scratch_folder_of_any_depth_is_removed(tmp_path):
    (tmp_path / "scratch").mkdir()
    here = os.open(tmp_path / "scratch", os.O_RDONLY)
    for _ in range(3000):
        os.mkdir("deep", dir_fd=here)
        here, above = os.open("deep", os.O_RDONLY, dir_fd=here), here
        os.close(above)
    os.close(here)
    assert scratch.is_overfull(tmp_path / "scratch", os.getpid(), 10**9)
    scratch.remove(tmp_path / "scratch")
    assert not list(tmp_path.iterdir())


def test_closing_the_grader_in_mid_job_leaves_nothing(grader_for, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    grade = grader_for({"exercise.toml": toy.MANIFEST.replace("0.6", "40")})
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(grade, with_area("open('started', 'w')\nwhile True: pass"))
        while not (result.done() or list(tmp_path.glob("*/*/started"))):
            time.sleep(0.01)
        grade.grader.close()
    assert result.result().status == "grader_error" and not list(tmp_path.iterdir())
