"""The student's path without fork, `resource`, Unix signals or UTF-8, in any process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOLUTIONS = Path(__file__).resolve().parents[2] / "solutions"

TAKE_AWAY = """
import _signal, os, posix, signal, sys
for module in (os, posix):
    for name in "fork forkpty killpg setsid getuid geteuid chown O_NOFOLLOW O_NONBLOCK".split():
        vars(module).pop(name, None)
os.supports_dir_fd.clear()  # or shutil would look for O_NONBLOCK
for module in (signal, _signal):
    for name in "SIGALRM SIGKILL SIGHUP SIGCHLD SIGUSR1 SIGPIPE alarm setitimer".split():
        vars(module).pop(name, None)
sys.modules.update(resource=None, pwd=None, grp=None, fcntl=None, termios=None)
sys._base_executable = {wrapper!r}
with open({log!r}, "a", encoding="utf-8") as log:
    log.write(f"no_site={{sys.flags.no_site}}\\n")
"""
# Student processes start with -S and no environment, so they would never see sitecustomize.
WRAPPER = """#!{python} -S
import os, sys
arguments = sys.argv[1:]
arguments[arguments.index("-c") + 1] = {code!r} + arguments[arguments.index("-c") + 1]
os.execv(sys.executable, [sys.executable, *arguments])
"""


@pytest.fixture
def run(tmp_path):
    """Runs Python in the student's folder, and reads its output as a cp1252 console would."""
    site, folder = tmp_path / "site", tmp_path / "Mes exercices d'été"
    site.mkdir(), folder.mkdir()
    wrapper, log = site / "python", site / "log"
    code = TAKE_AWAY.format(wrapper=str(wrapper), log=str(log))
    (site / "sitecustomize.py").write_text(code, encoding="utf-8")
    wrapper.write_text(WRAPPER.format(python=sys._base_executable, code=code), encoding="utf-8")
    wrapper.chmod(0o755)
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONIOENCODING": "cp1252"}
    environment |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="cp1252",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    run.folder = folder
    yield run
    assert "no_site=1" in log.read_text(encoding="utf-8")  # it reached student processes too


def test_suits_come_out_as_escapes_that_paste(run):
    assert run("-m", "grader", "start", "poker_hand", ".").returncode == 0
    reference = (SOLUTIONS / "poker_hand" / "poker_hand.py").read_text(encoding="utf-8")
    wrong = reference + "\nPokerHand.describe = lambda self: '♠ Á'\n"
    (run.folder / "poker_hand.py").write_text(wrong, encoding="utf-8")

    done = run("-m", "grader", "check")
    assert done.returncode == 1 and "got       '\\u2660 Á'" in done.stdout
    lines = [line.partition(">>> ")[2] for line in done.stdout.splitlines() if ">>> " in line]
    assert "\\u266" in lines[1]
    pasted = run("-c", "\n".join([*lines[:-1], f"print(ascii({lines[-1]}))"]))
    assert pasted.stdout.splitlines()[-1] == ascii("♠ Á")
    assert "Hint  (1 of" in run("-m", "grader", "hint").stdout
    tested = run("-m", "pytest", "-x")
    assert tested.returncode == 1 and "\\u2660" in tested.stdout and "Hint: " in tested.stdout

    (run.folder / "poker_hand.py").write_text(reference, encoding="utf-8")
    assert run("-m", "doctest", "poker_hand.py").returncode == 0
    (run.folder / "poker_hand.py").write_text(reference + "print('7♦')", encoding="utf-8")
    assert run("-m", "pytest").returncode == 0


@pytest.mark.slow
def test_a_loop_is_stopped_and_the_students_own_tests_run(run):
    run("-m", "grader", "start", "bet", ".")
    for name in ("bet.py", "test_bet.py"):
        shutil.copy(SOLUTIONS / "bet" / name, run.folder)
    with open(run.folder / "bet.py", "a", encoding="utf-8") as file:
        file.write("\ndef loop(self):\n    while True: pass\n\nBet.loseAmount = loop\n")
    (run.folder / "test_bet.py").write_text("def test_sum():\n    assert 1 + 1", encoding="utf-8")
    found = json.loads(run("-m", "grader", "check", "--json").stdout)
    assert {c["id"]: c["status"] for c in found["checks"] if c["status"] != "passed"} == {
        "test_lose_example": "timeout"
    }
    assert found["checks"][-1]["id"] == "your_tests"
    assert "landlock" not in found["protections"] and "rlimits" not in found["protections"]
