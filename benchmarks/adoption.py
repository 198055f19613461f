"""Real courses' assignments: does an adopted one give the scores that the course's runner gives?

An assignment is a folder with `old` (the instructor's folder, with a working solution), `right`,
`wrong1` and `wrong2` (only the files that a student hands in), and `about.toml`:

    runner = "gradescope"                 # or "unittest", "pytest", "classroom"
    folder = "."                          # where in `old` the runner is started
    args = ["discover", "-s", "tests"]    # of `python -m unittest`, or of pytest
    packages = ["gradescope-utils"]       # needed in the Python that runs the benchmark
    autograder_paths = true               # only if the tests look under /autograder

The assignments' code runs with no sandbox. Nothing here imports the grader to score it.

Where Classroom gives one bare pytest run no points, or shares them evenly, each test function
counts 1.
"""

import contextlib
import json
import math
import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import click

from benchmarks.lab import GRADER, Lab
from benchmarks.meter import Failed, environment
from benchmarks.table import Row

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

WORK = ("right", "wrong1", "wrong2")
EQUAL, SAID_SO, SILENT = "equal", "said so", "silent difference"
_OWN_SECONDS, _OUR_SECONDS = 120, 900
_BARE_PYTEST = re.compile(r"(?:python3? -m )?pytest((?: [^;&|<>]*)?)")

# Each of these programs takes the file for its results, and then the runner's arguments.
_GRADESCOPE = """
import sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
with open(sys.argv.pop(1), "w", encoding="utf-8") as out:
    unittest.main(None, testRunner=JSONTestRunner(stream=out, visibility="visible"), exit=False)
"""
_UNITTEST = """
import json, sys, unittest
out, seen = sys.argv.pop(1), []
def note(outcome, method):
    def add(self, test, *rest):
        whole = getattr(test, "test_case", test)
        if isinstance(whole, unittest.TestCase):
            seen.append((whole.id(), outcome))
        getattr(unittest.TextTestResult, method)(self, test, *rest)
    return add
class Result(unittest.TextTestResult):
    addSuccess = note("passed", "addSuccess")
    addExpectedFailure = note("passed", "addExpectedFailure")
    addUnexpectedSuccess = note("failed", "addUnexpectedSuccess")
    addFailure = note("failed", "addFailure")
    addError = note("failed", "addError")
    addSkip = note("skipped", "addSkip")
    def addSubTest(self, test, subtest, error):
        seen.append((test.id(), "failed" if error else "passed"))
        super().addSubTest(test, subtest, error)
class Runner(unittest.TextTestRunner):
    resultclass = Result
unittest.main(None, testRunner=Runner, exit=False)
with open(out, "w", encoding="utf-8") as file:
    json.dump(seen, file)
"""
_PYTEST = """
import json, sys, pytest
out, seen = sys.argv.pop(1), []
class Notes:
    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            file, _, name = report.nodeid.partition("::")
            seen.append((file + "::" + name.partition("[")[0], report.outcome))
pytest.main(sys.argv[1:], plugins=[Notes()])
with open(out, "w", encoding="utf-8") as file:
    json.dump(seen, file)
"""
_PROGRAMS = {"gradescope": _GRADESCOPE, "unittest": _UNITTEST, "pytest": _PYTEST}
# For a private mount namespace: a root like the real one, with $1/autograder as /autograder.
_WITH_AUTOGRADER = """
set -e
place=$1 start=$2; shift 2
root=$place/root; mkdir "$root"; mount -t tmpfs none "$root"; mount --make-unbindable "$root"
for top in /* "$place/autograder"; do
    to=$root/${top##*/}
    if [ "$top" = /autograder ]; then continue
    elif [ -L "$top" ]; then cp -P "$top" "$to"
    elif [ -d "$top" ]; then mkdir "$to"; mount --rbind "$top" "$to"
    fi
done
exec unshare --root "$root" --wd "/autograder/source/$start" "$@"
"""


class Score(NamedTuple):
    points: float
    most: float

    def __str__(self) -> str:
        return f"{self.points:g}/{self.most:g}"

    def equals(self, other: "Score | None") -> bool:
        pairs = zip(self, other or (math.nan, math.nan), strict=True)
        return all(math.isclose(a, b, abs_tol=1e-6) for a, b in pairs)


class Ran(NamedTuple):
    code: int | None  # None if it ran out of time
    out: str
    err: str
    seconds: float


@dataclass(frozen=True)
class Trial:
    """One assignment under its own runner, adopted, and under ours."""

    own: list[Score]
    own_seconds: float
    adoption: Ran
    ours: list[Score | None] | None  # None for no exercise, or for work that got no grade

    @property
    def is_equal(self) -> bool:
        return self.ours is not None and all(map(Score.equals, self.own, self.ours))

    @property
    def outcome(self) -> str:
        return SAID_SO if self.adoption.code != 0 else EQUAL if self.is_equal else SILENT

    def __str__(self) -> str:
        outcome, code = self.outcome, self.adoption.code
        if outcome == SAID_SO:
            made = "scores equal anyway" if self.is_equal else "scores differ"
            ended = "out of time" if code is None else f"exit {code}"
            outcome += f" ({ended}, {'no exercise' if self.ours is None else made})"
        ours = " ".join(str(score or "no grade") for score in self.ours or ())
        return (
            f"{outcome}; own {' '.join(map(str, self.own))}{ours and '; ours '}{ours}; "
            f"{self.adoption.seconds:.1f} s against {self.own_seconds:.2f} s"
        )


def adoption(
    lab: Lab, folder: Path, only: Sequence[str] = (), keep: Path | None = None
) -> Iterator[Row]:
    """`keep` gets each assignment's course, adoption's output and our results."""
    for name, assignments in sets(folder, only).items():
        trials = []
        for assignment in assignments[: 1 if lab.quick else None]:
            what, place = f"Adoption, {name}: {assignment.name}", lab.folder()
            try:
                trials.append(trial := try_assignment(assignment, place))
            except Failed as failure:
                click.echo(f"{assignment.name}: {failure}", err=True)
                yield Row(what, None, detail=str(failure).partition("\n")[0])
                continue
            if keep:
                shutil.copytree(place, keep / name / assignment.name, dirs_exist_ok=True)
            yield Row(what, trial.adoption.seconds, detail=str(trial))
        if trials:
            yield from _totals(name, trials)


def _totals(name: str, trials: list[Trial]) -> Iterator[Row]:
    for outcome in (EQUAL, SAID_SO, SILENT):
        these = [trial for trial in trials if trial.outcome == outcome]
        detail = f"{len(these)} of {len(trials)}"
        if outcome == SAID_SO:
            made = sum(trial.ours is not None for trial in these)
            detail += f"; {made} made, {sum(t.is_equal for t in these)} of them equal anyway"
        share, most = 100 * len(these) / len(trials), 0 if outcome == SILENT else None
        yield Row(f"Adoption, {name}: {outcome}", share, "%", most, detail)
    if adopted := [trial for trial in trials if trial.ours is not None]:
        ratio = statistics.median(t.adoption.seconds / t.own_seconds for t in adopted)
        times = [trial.adoption.seconds for trial in adopted]
        detail = f"{len(times)} made: median {statistics.median(times):.1f} s"
        detail += f", longest {max(times):.1f} s"
        yield Row(f"Adoption, {name}: median time against one own run", ratio, "×", detail=detail)


def sets(folder: Path, only: Sequence[str] = ()) -> dict[str, list[Path]]:
    """The assignments in a folder, or in each of its folders."""
    abouts = sorted(folder.glob("*/about.toml")) or sorted(folder.glob("*/*/about.toml"))
    if not abouts:
        raise Failed(f"{folder} has no assignment with an about.toml.")
    if unknown := set(only) - {about.parent.name for about in abouts}:
        raise Failed(f"{folder} has no {', '.join(sorted(unknown))}.")
    found: dict[str, list[Path]] = {}
    for about in abouts:
        if not only or about.parent.name in only:
            found.setdefault(about.parents[1].name, []).append(about.parent)
    return found


def try_assignment(assignment: Path, place: Path) -> Trial:
    own, own_seconds = own_scores(assignment)
    name, course = assignment.name, place / "course"
    with tempfile.TemporaryDirectory() as scratch:
        old = shutil.copytree(assignment / "old", Path(scratch, "old"))
        new = [*GRADER, "new", "exercise", name, "--course", str(course), "--from", str(old)]
        adopted = _run(new, place, _OUR_SECONDS)
    (place / "adoption.txt").write_text(adopted.out + adopted.err, encoding="utf-8")
    if not (course / "solutions" / name / "exercise.toml").exists():
        return Trial(own, own_seconds, adopted, None)
    return Trial(own, own_seconds, adopted, [_our_score(assignment / w, place) for w in WORK])


def _our_score(work: Path, place: Path) -> Score | None:
    """The checks' points, before any adjustment for style."""
    grade = [*GRADER, "grade", work.parent.name, str(work), "--json", "--no-locate"]
    graded = _run([*grade, "--course", str(place / "course")], place, _OUR_SECONDS)
    (place / f"{work.name}.json").write_text(graded.out or graded.err, encoding="utf-8")
    try:
        result = json.loads(graded.out)
    except ValueError:
        return None
    return Score(result["points"], result["max_points"]) if result["status"] == "graded" else None


def own_scores(assignment: Path) -> tuple[list[Score], float]:
    """What the course's runner gives to each of WORK, and the seconds that it takes on `old`.

    The maximum is that of `old`: tests that a broken file keeps from loading are still worth
    their points.
    """
    about = tomllib.loads((assignment / "about.toml").read_text(encoding="utf-8"))
    for package in about.get("packages", ()):
        try:
            metadata.version(re.split(r"[^\w.-]", package)[0])
        except metadata.PackageNotFoundError:
            raise Failed(f"It needs `pip install {package}`.") from None
    if about["runner"] == "classroom":
        match _commands(assignment / "old" / about.get("folder", ".")):
            # Classroom gives such a course only a tick or a cross, so count pytest's tests.
            case [only] if not only.get("points") and (run := _BARE_PYTEST.fullmatch(only["run"])):
                about |= {"runner": "pytest", "args": shlex.split(run[1])}
    solution, seconds = _own_run(assignment, about, None)
    most, scores = sum(score.most for score in solution.values()), []
    for work in WORK:
        tests = _own_run(assignment, about, work)[0]
        counted = tests if about["runner"] == "gradescope" else tests.keys() & solution.keys()
        scores.append(Score(sum(tests[test].points for test in counted), most))
    full = sum(score.points for score in solution.values())
    right, *wrong = scores
    if not right.equals(Score(full, most)) or any(one.points >= full for one in wrong):
        shown = " ".join(map(str, scores))
        raise Failed(f"Its own runner gives {shown}, and {full:g} to the solution.")
    return scores, seconds


def _own_run(
    assignment: Path, about: dict[str, Any], work: str | None
) -> tuple[dict[str, Score], float]:
    """The score of each test that was not skipped, with this work laid over `old`."""
    with tempfile.TemporaryDirectory() as scratch:
        place, start = Path(scratch), about.get("folder", ".")
        source = shutil.copytree(assignment / "old", place / "autograder/source")
        if work:
            shutil.copytree(assignment / work, source, dirs_exist_ok=True)
        if about["runner"] == "classroom":
            return _classroom(source / start, place)
        out = place / "results.json"
        command = [sys.executable, "-c", _PROGRAMS[about["runner"]], str(out), *about["args"]]
        if about.get("autograder_paths"):
            handed_in = shutil.copytree(
                assignment / (work or "right"), source.parent / "submission"
            )
            for file in filter(Path.is_file, handed_in.rglob("*")):
                shutil.copy(source / file.relative_to(handed_in), file)
            (source.parent / "results").mkdir()
            private = ["unshare", "--map-root-user", "--mount", "sh", "-c", _WITH_AUTOGRADER, "sh"]
            command = [*private, scratch, start, *command]
        ran = _run(command, source / start, _OWN_SECONDS)
        try:
            results = json.loads(out.read_bytes())
        except (OSError, ValueError):
            which = work or "old"
            raise Failed(f"Its own runner gave no results on {which}.\n{ran.err[-1500:]}") from None
    if about["runner"] == "gradescope":
        scores = (Score(t.get("score", 0), t.get("max_score", 0)) for t in results["tests"])
        return {str(number): score for number, score in enumerate(scores)}, ran.seconds
    failed = {test for test, outcome in results if outcome == "failed"}
    tests = {test for test, outcome in results if outcome != "skipped"}
    return {test: Score(int(test not in failed), 1) for test in tests}, ran.seconds


def _classroom(folder: Path, place: Path) -> tuple[dict[str, Score], float]:
    """GitHub Classroom's commands in order, without `setup`, and with this Python as theirs."""
    tools = place / "bin"
    tools.mkdir()
    scripts = dict.fromkeys(("python", "python3"), '#!/bin/sh\nexec "$OWN_PYTHON" "$@"\n')
    scripts |= dict.fromkeys(("pip", "pip3"), "#!/bin/sh\n")
    for name, script in scripts.items():
        (tools / name).write_text(script, encoding="utf-8")
        (tools / name).chmod(0o755)
    path = os.pathsep.join([str(tools), _environment()["PATH"]])
    tests = _commands(folder)
    unweighted = not any(test.get("points") for test in tests)
    scores, seconds = {}, 0.0
    for number, test in enumerate(tests):
        # The packages are installed already, and nothing may be installed into this Python.
        line = re.sub(r"(?<!\S)(?:\./)?\.?venv/bin/", "", test["run"])
        line = re.sub(r"\bpython3? -m pip\b", "pip", line)
        shell, given = ["bash", "-c", line], test.get("input") or ""
        ran = _run(shell, folder, _OWN_SECONDS, given, PATH=path, OWN_PYTHON=sys.executable)
        points = float(test.get("points") or unweighted)
        passed = ran.code == 0 and _matches(test, ran.out)
        scores[str(number)], seconds = Score(points * passed, points), seconds + ran.seconds
    return scores, seconds


def _commands(folder: Path) -> list[dict[str, Any]]:
    return list(json.loads((folder / ".github/classroom/autograding.json").read_bytes())["tests"])


def _matches(test: dict[str, Any], output: str) -> bool:
    if not test.get("input") and not test.get("output"):
        return True
    expected, actual = (t.replace("\r\n", "\n").strip() for t in (test.get("output") or "", output))
    if test.get("comparison") == "regex":
        return bool(re.search(test.get("output") or "", actual))
    return actual == expected if test.get("comparison") == "exact" else expected in actual


def _environment() -> dict[str, str]:
    """Tests that start `python` get this one, and plots open no window."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    return environment() | {"PATH": path, "MPLBACKEND": "Agg"}


def _run(command: list[str], folder: Path, limit: float, given: str = "", **more: str) -> Ran:
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        command,
        cwd=folder,
        env=_environment() | more,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            out, err = process.communicate(given, limit)
        except subprocess.TimeoutExpired:
            return Ran(None, "", f"Stopped after {limit} s.", limit)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return Ran(process.returncode, out, err, time.perf_counter() - started)
