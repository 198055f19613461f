"""The parts that time one submission, or one command.

- `full`: wall time, median of 3. `grade --full` has two student processes. The loop reads the
  hands from a file.
- `course`: medians of 3. `census` runs in a fresh interpreter. `exact_odds` has its tables built,
  and is a median of 21. A single `grade` adds about a second of start-up. A student's own tests
  run about twenty times, each in a new fork of pytest.
- `student`: `--help` is a median of 11. `check --watch` runs on a pseudo-terminal, until a new
  wrong answer is shown.
"""

import os
import pty
import select
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import load
from benchmarks.lab import GRADER, Lab, require_grade
from benchmarks.meter import Command, Failed, Usage, environment, measure
from benchmarks.table import Row
from grader.course.course import Course
from grader.course.exercise import Exercise

# Each prints its seconds. All 133,784,560 hands of seven cards hold 4,324 royal flushes.
_CENSUS = """
import time, fast_census
counts = fast_census.census(range(52))
assert (sum(counts), counts[9]) == (133_784_560, 4_324), counts
print(time.process_time())
"""
_ODDS = """
import timeit
from notation import parse
from odds import exact_odds
deal = parse("A♠ K♥"), parse("K♦ 9♣ 7♥ 4♠ 2♦"), 3
assert sum(exact_odds(*deal)) == 990 * 903 * 820 // 6
print(sorted(timeit.repeat(lambda: exact_odds(*deal), number=1, repeat=21))[10])
"""
_DESCRIBE = b'return category.name.lower().replace("_", " ")'


def full(lab: Lab) -> Iterator[Row]:
    exercise = Course.open().exercise("poker_hand")
    load.write_hands(hands := lab.scratch / "million.txt", full=not lab.quick)
    solutions = {"the reference": exercise.reference()}
    solutions["a plain solution"] = exercise.correct_solutions()["plain"]
    for kind, files in solutions.items():
        [folder] = lab.write_class([files], 1)
        bare = _typical(lab, (load.bare([load.hands_loop(hands)]), folder), 3)
        ours = _grade(lab, exercise, folder, 3, *["--full"] * (not lab.quick))
        detail = f"{ours.wall:.2f} s against {bare.wall:.2f} s; CPU {ours.cpu / bare.cpu:.2f} ×"
        what = f"`grade --full` against the bare loop, {kind}"
        yield Row(what, ours.wall / bare.wall, "×", 1.3, detail)


def course(lab: Lab) -> Iterator[Row]:
    bundled = Course.open()
    for exercise in bundled.exercises():
        [folder] = lab.write_class([exercise.reference()], 1)
        usage = _grade(lab, exercise, folder, 3)
        yield Row(f"`grade {exercise.name}`, CPU", usage.cpu, "s", 5, f"wall {usage.wall:.2f} s")
    yield Row(
        "The fast `census(range(52))`, CPU", _printed(bundled.exercise("hands"), _CENSUS), most=5
    )
    seconds = _printed(bundled.exercise("holdem_odds"), _ODDS)
    yield Row("`exact_odds`, three opponents", 1000 * seconds, "ms", 20)


def student(lab: Lab) -> Iterator[Row]:
    bare = _typical(lab, ([sys.executable, "-c", "pass"], lab.scratch), 11)
    yield Row("A bare interpreter start", bare.wall)
    usage = _typical(lab, ([*GRADER, "--help"], lab.scratch), 11)
    yield Row("`grader --help`", usage.wall, most=0.15)
    delays = list(_watch(lab.folder(), 2 if lab.quick else 9))
    detail = f"`poker_hand`; slowest of {len(delays)}: {max(delays):.2f} s"
    yield Row("`check --watch`, from save to result", median(delays), "s", 0.5, detail)


def _typical(lab: Lab, command: Command, repeats: int) -> Usage:
    runs = [measure([command]) for _ in range(1 if lab.quick else repeats)]
    return Usage(*map(median, zip(*runs, strict=True)))


def _grade(lab: Lab, exercise: Exercise, folder: Path, repeats: int, *flags: str) -> Usage:
    out = lab.folder()
    arguments = [*GRADER, "grade", exercise.name, str(folder), "--out", str(out), *flags]
    usage = _typical(lab, (arguments, lab.scratch), repeats)
    require_grade(out)
    return usage


def _printed(exercise: Exercise, source: str) -> float:
    command = [sys.executable, "-c", source]
    run = subprocess.run(command, cwd=exercise.folder, capture_output=True, encoding="utf-8")
    if run.returncode:
        raise Failed(run.stderr)
    return float(run.stdout)


def _watch(folder: Path, saves: int) -> Iterator[float]:
    """Each save gives one wrong answer of its own, and is timed until a terminal shows it."""
    reference = Course.open().exercise("poker_hand").reference()["poker_hand.py"]
    measure([([*GRADER, "start", "poker_hand", str(folder)], folder.parent)])
    if _DESCRIBE not in reference:
        raise Failed("The reference's describe() has changed. Change _DESCRIBE to match.")

    def save(number: int) -> bytes:
        answer = b"'save_%d'" % number
        (folder / "poker_hand.py").write_bytes(reference.replace(_DESCRIBE, b"return " + answer))
        return answer.strip(b"'")

    screen, terminal = pty.openpty()
    answer = save(0)
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    variables = environment() | {"TERM": "xterm", "COLUMNS": "120", "LINES": "50"}
    watcher = subprocess.Popen([*GRADER, "check", "--watch"], cwd=folder, env=variables, **streams)
    try:
        _read_until(screen, answer)
        for number in range(1, saves + 1):
            time.sleep(1)
            started = time.perf_counter()
            _read_until(screen, save(number))
            yield time.perf_counter() - started
    finally:
        watcher.terminate()
        watcher.wait()
        os.close(screen)
        os.close(terminal)


def _read_until(screen: int, text: bytes) -> None:
    shown, deadline = b"", time.monotonic() + 60
    while text not in shown:
        if not select.select([screen], [], [], max(deadline - time.monotonic(), 0))[0]:
            raise Failed(f"`check --watch` did not show {text!r}, but {shown[-500:]!r}")
        shown += os.read(screen, 65536)
