"""The benchmark's load and its meter. Nothing here asserts a speed."""

import json
import shutil
import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("the benchmarks need Linux", allow_module_level=True)

from benchmarks import load, table
from benchmarks.lab import Lab, require_grade
from benchmarks.meter import Failed, measure
from benchmarks.peers import PYTEST
from grader.course.mistakes import load_mistakes, make_mistake

# The grandchild leaves its session, and begins only when the command has ended.
DETACHED = """
import os, time
alive, held = os.pipe()
if not os.fork():
    os.setsid()
    if not os.fork():
        os.close(held)
        os.read(alive, 1)
        while time.process_time() < 0.5:
            pass
"""
TWO_HOLDERS = """
import os, time
child = os.fork()
held = b"x" * 60_000_000
time.sleep(2)
if child:
    os.wait()
"""
WRONG = make_mistake(load.EXERCISE, load_mistakes(load.EXERCISE).mistake[0])


def test_a_detached_grandchild_is_counted(tmp_path):
    assert measure([([sys.executable, "-c", DETACHED], tmp_path)]).cpu >= 0.49


def test_memory_is_summed_over_the_tree(tmp_path):
    assert measure([([sys.executable, "-c", TWO_HOLDERS], tmp_path)], memory=True).megabytes > 120


def test_a_failed_command_gives_no_figure(tmp_path):
    with pytest.raises(Failed, match="no good"):
        measure([([sys.executable, "-c", "raise SystemExit('no ' + 'good')"], tmp_path)])


def test_the_exercise_verifies(cli, tmp_path):
    course = shutil.copytree(load.COURSE.folder, tmp_path / "course")
    for command in ("build", "verify"):
        run = cli(command, "--course", course, "--jobs", 1)
        assert run.returncode == 0, run.stdout + run.stderr


def test_we_and_pytest_run_the_same_load_and_only_full_marks_count(tmp_path):
    lab = Lab(tmp_path, tmp_path, quick=True)
    solutions = [load.EXERCISE.reference(), WRONG]
    _, (arguments, _) = lab.batch(load.EXERCISE, solutions, 2)
    ours = Path(arguments[arguments.index("--out") + 1], "students/s1")
    with pytest.raises(Failed, match="with 39 points"):
        require_grade(ours)

    command = PYTEST.set_up(Path(sys.prefix), lab.folder(), lab.hands)
    right, wrong = lab.write_class(solutions, 2)
    measure([(command, right)])
    PYTEST.require_full_marks(right)
    with pytest.raises(Failed):
        measure([(command, wrong)])
    with pytest.raises(Failed, match="passed 39 of 41"):
        PYTEST.require_full_marks(wrong)

    checks = json.loads((ours / "result.json").read_bytes())["checks"]
    tests = json.loads((wrong / "results.json").read_bytes())["tests"]
    assert [check["status"] for check in checks] == [test["outcome"] for test in tests]
    assert len(lab.hands.read_bytes().splitlines()) == 10_000


def test_the_table_replaces_only_the_marked_place(tmp_path):
    page = shutil.copy(table.PAGE, tmp_path / "page.md")
    rows = [table.Row("a", 0.5, most=1), table.Row("b", 2, "×", 1.5), table.Row("c", None)]
    table.write_page("| part | stale |\n", page)
    table.write_page(table.markdown([("part", row) for row in rows], ["A note."]), page)

    text = page.read_text(encoding="utf-8")
    assert "| a | 0.5 s | at most 1 s |" in text
    assert "| b | 2 × | at most 1.5 ×: **missed** |" in text
    assert "| c | not run |" in text
    assert "stale" not in text and "| peers |" in text
    assert text.endswith(table.PAGE.read_text(encoding="utf-8").partition(table.END)[2])
