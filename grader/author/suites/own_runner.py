"""Running a suite as its instructor does: under pytest or unittest, in one process, in a copy.

Only programs made from the instructor's own code are run this way, so there is no sandbox.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.base.files import write_tree
from grader.base.installation import PACKAGE
from grader.course.suite import Adopted
from grader.sandbox.inside import NO_SETTINGS

MOST_SECONDS = 900
_START = (
    "import sys; home = sys.argv.pop(); sys.path[:] = [home, *filter(None, sys.path)]; "
    "import grader; del sys.path[0]; from grader.author.suites.own_main import main; main()"
)
_KEPT_OUT = ("GRADER_", "PYTEST_", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTHONINSPECT")

# "ours" is a test that uses the `student` fixture, which its own runner does not have.
Outcome = Literal["passed", "failed", "skipped", "ours"]


class OwnTest(Struct, frozen=True):
    cases: dict[str, Outcome]
    seconds: float
    message: str = ""
    score: float = 0  # with `weight`: as Gradescope would show them
    weight: float = 0


class OwnRun(Struct, frozen=True):
    tests: dict[str, OwnTest] = {}
    errors: dict[str, str] = {}  # by test file, or by "" for the whole run: why it did not load
    deselected: tuple[str, ...] = ()
    read: tuple[tuple[str, str], ...] = ()  # a file of the folder, and one that its code read
    imported: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()  # that the tests started
    written: tuple[str, ...] = ()  # files that were there before, and were written again
    seconds: float = 0
    megabytes: int = 0
    has_ended: bool = True

    @property
    def failed(self) -> list[str]:
        return [name for name, test in self.tests.items() if "failed" in test.cases.values()]

    @property
    def passed(self) -> list[str]:
        return [name for name, test in self.tests.items() if {*test.cases.values()} == {"passed"}]


def run_own(
    suite: Adopted,
    files: Mapping[str, bytes],
    run: Sequence[str] = (),
    seed: int = 0,
    seconds: float = MOST_SECONDS,
) -> OwnRun:
    """Run `suite.files`, or else the command `run`, in a folder of these files."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary).resolve()
        folder = home / "tests_folder"
        write_tree(folder, suite.with_notebooks(suite.moved_to(folder, files)))
        for name in (name for name, data in files.items() if data.startswith(b"#!")):
            (folder / name).chmod(0o700)
        for place in ("tmp", suite.start):
            (folder / place).mkdir(parents=True, exist_ok=True)
        for name in files:
            os.utime(folder / name, (10**9, 10**9))
        tests = [name.removeprefix("checks/") for name in suite.files]
        uses_gradescope = any(b"gradescope_utils" in files[n] for n in files if n[-3:] == ".py")
        order = {
            "folder": str(folder),
            "run": run or [suite.runner, *(str(folder / name) for name in tests)],
            "by_file": not run,
            "files": [name for name in tests if name in files],
            "settings": str(folder / suite.settings) if suite.settings else NO_SETTINGS,
            "import_folders": suite.import_folders(folder),
            "submission": str(folder / suite.root) if uses_gradescope else "",
            "seed": seed,
            "to": str(home / "found.json"),
        }
        command = [sys.executable, "-c", _START, str(PACKAGE.parent)]
        typed = json.dumps(order).encode("ascii")
        printed = run_command(command, typed, folder / suite.start, home, seconds)
        if printed is None:
            return OwnRun(errors={"": f"It had not ended after {seconds:g} s."}, has_ended=False)
        printed = printed.replace(f"{folder}{os.sep}", "")[-1500:]
        if not (home / "found.json").is_file():
            return OwnRun(errors={"": printed or "It ended without a result."})
        text = (home / "found.json").read_text(encoding="utf-8")
        found = msgspec.json.decode(
            text.replace(json.dumps(f"{folder}{os.sep}")[1:-1], ""), type=OwnRun
        )
        paths = {name: folder / name for name in files}
        written = [
            n for n, path in paths.items() if not path.exists() or path.stat().st_mtime > 10**9
        ]
        errors = {file: why or printed for file, why in found.errors.items()}
        return replace(found, errors=errors, written=tuple(written))


def run_command(
    command: Sequence[str], typed: bytes, start: Path, home: Path, seconds: float
) -> str | None:
    """The end of what it printed, or None if it had to be stopped."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_KEPT_OUT)}
    environment |= {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
    environment |= {"MPLBACKEND": "Agg", "TMPDIR": str(home), "TEMP": str(home)}
    environment["PATH"] = os.pathsep.join([os.path.dirname(command[0]), *os.get_exec_path()])
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=start,
            env=environment,
            start_new_session=True,
        )
        try:
            process.communicate(typed, timeout=seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            _end(process)
        output.seek(max(0, output.seek(0, os.SEEK_END) - 20_000))
        return output.read().decode("utf-8", "replace")


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With any program that a test has started, since a mutant may loop for ever."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # its group outlasts it while such a program runs
            os.killpg(process.pid, 9)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()
