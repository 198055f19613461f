"""Other graders: how to install each, give it the load, run it offline and read its score.

After one untimed student, each peer grades a class, with this command for each student:

- pytest: `python -m pytest --json-report`, with no other plugin or cache
- gradescope-utils: `unittest` with its `JSONTestRunner`
- check50: `check50 --dev -o json`
- otter-grader: `otter run` with a ready zip, without Docker
"""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from typing import Any

from benchmarks import load
from benchmarks.meter import Failed, measure
from grader.base.files import write_tree

REPORT = "results.json"


@dataclass(frozen=True)
class Peer:
    """In commands, {bin} is the peer's environment and {tests} the folder of its tests."""

    name: str
    packages: tuple[str, ...]
    file: str  # the tests: `head`, and then `test` for each
    head: str
    test: str
    command: str  # run in the student's folder; writes REPORT there
    passed: Callable[[Any], float]
    share: int  # it grades one student in this many, so that each peer takes a similar time
    depth: int = 1
    prepare: str = ""
    files: dict[str, bytes] = field(default_factory=dict)

    def install(self, home: Path) -> str:
        return install(home, self.packages)

    def set_up(self, home: Path, tests: Path, hands: Path) -> list[str]:
        """Write the load into the folder `tests`, and return the command that runs it."""
        bodies = (indent("\n".join(body), "    " * self.depth) for body in load.test_bodies(hands))
        functions = (self.test.format(number=n, body=body) for n, body in enumerate(bodies))
        source = "\n\n".join((self.head, *functions))
        write_tree(tests, {self.file: source.encode("utf-8"), **self.files})
        places = {"bin": home / "bin", "tests": tests}
        if self.prepare:
            measure([([word.format(**places) for word in self.prepare.split()], tests)])
        return [word.format(**places) for word in self.command.split()]

    def require_full_marks(self, student: Path) -> None:
        report = student / REPORT
        if (passed := self.passed(json.loads(report.read_bytes()))) != load.EXERCISE.max_points:
            raise Failed(f"{self.name} passed {passed} of {load.EXERCISE.max_points} tests.")


def install(home: Path, packages: tuple[str, ...]) -> str:
    """Give the packages an environment of their own, unless they have one. Return the versions."""
    python, done = home / "bin/python", home / "installed"
    wanted = " ".join((sys.version, *packages))
    if not (done.exists() and done.read_text(encoding="utf-8") == wanted):
        print(f"Installing {packages[0]} into {home}", file=sys.stderr)
        _output(sys.executable, "-m", "venv", "--clear", home)
        _output(python, "-m", "pip", "install", "--quiet", *packages)
        done.write_text(wanted, encoding="utf-8")
    show = "import sys, importlib.metadata as m; print(*map(m.version, sys.argv[1:]))"
    versions = _output(python, "-c", show, *packages).split()
    return ", ".join(map(" ".join, zip(packages, versions, strict=True)))


def _output(*command: object) -> str:
    run = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    if run.returncode:
        raise Failed(f"could not be installed: {run.stderr.strip().splitlines()[-1:]}")
    return run.stdout


def _gradescope_score(report: Any) -> float:
    return sum(test.get("score", 0) for test in report["tests"])


PYTEST = Peer(
    name="pytest",
    packages=("pytest", "pytest-json-report"),
    file="test_load.py",
    head="from poker_hand import PokerHand",
    test="def test_{number}():\n{body}",
    command="{bin}/python -m pytest {tests}/test_load.py -q -c {tests}/pytest.ini "
    f"-p no:cacheprovider -p pytest_jsonreport.plugin --json-report --json-report-file={REPORT}",
    passed=lambda report: report["summary"].get("passed", 0),
    share=5,
    files={"pytest.ini": b""},
)
GRADESCOPE = Peer(
    name="gradescope-utils",
    packages=("gradescope-utils",),
    file="test_load.py",
    head="import unittest\n"
    "from gradescope_utils.autograder_utils.decorators import weight\n"
    "from poker_hand import PokerHand\n"
    "class Load(unittest.TestCase):",
    test="    @weight(1)\n    def test_{number}(self):\n{body}",
    depth=2,
    command="{bin}/python {tests}/run_tests.py",
    passed=_gradescope_score,
    share=3,
    files={
        "run_tests.py": f"""import os, sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
sys.path.append(os.getcwd())
with open("{REPORT}", "w", encoding="utf-8") as report:
    JSONTestRunner(stream=report).run(unittest.defaultTestLoader.loadTestsFromName("test_load"))
""".encode()
    },
)
CHECK50 = Peer(
    name="check50",
    packages=("check50",),
    file="__init__.py",
    head="import check50, check50.py",
    test='@check50.check()\ndef test_{number}():\n    """Test {number}"""\n'
    '    PokerHand = check50.py.import_("poker_hand.py").PokerHand\n{body}',
    command=f"{{bin}}/check50 --dev {{tests}} --log-level error -o json --output-file {REPORT}",
    passed=lambda report: sum(check["passed"] is True for check in report.get("results", [])),
    share=15,
    files={".cs50.yml": b"check50: true\n"},
)
OTTER = Peer(
    name="otter-grader",
    packages=("otter-grader", "ipykernel"),
    file="tests/load.py",
    head='from otter.test_files import test_case\nOK_FORMAT = False\nname = "load"',
    test="@test_case(points=1)\ndef test_{number}(PokerHand):\n{body}",
    prepare="{bin}/otter generate --output-path autograder.zip",
    command="{bin}/otter run --no-logo --autograder {tests}/autograder.zip poker_hand.py",
    passed=_gradescope_score,
    share=50,
)
PEERS = (PYTEST, OTTER, GRADESCOPE, CHECK50)
