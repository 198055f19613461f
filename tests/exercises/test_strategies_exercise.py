"""The craps_strategies exercise: what students get, and how work unlike ours is graded."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STARTER = ROOT / "starter/craps_strategies"
REFERENCE = (ROOT / "solutions/craps_strategies/craps_strategies.py").read_text(encoding="utf-8")
CONSTANT = """
from craps_player import CrapsPlayerPass

class OneThreeTwoSix:
    def __init__(self, numbers=None): pass
    def multiple(self): return {0}
    def win(self): pass
    def lose(self): pass

Fibonacci = Cancellation = OneThreeTwoSix

class StrategyPlayer(CrapsPlayerPass):
    def __init__(self, table, strategy):
        super().__init__(table)
        self.strategy = strategy
"""
MARTINGALE = """

class Martingale(BettingStrategy):
    size = 1
    def multiple(self): return self.size
    def win(self): self.size = 1
    def lose(self): self.size *= 2
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "my work")


def python(folder, source, *arguments):
    if source is not None:
        (folder / "craps_strategies.py").write_text(source, encoding="utf-8")
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="ascii", timeout=300)


def edited(old, new):
    assert REFERENCE.count(old) == 1
    return REFERENCE.replace(old, new)


def points(cli, tmp_path, source):
    (tmp_path / "craps_strategies.py").write_text(source, encoding="utf-8")
    done = cli(
        "grade", "craps_strategies", tmp_path / "craps_strategies.py", "--json", "--no-locate"
    )
    return json.loads(done.stdout)["points"]


def test_students_get_the_game_and_the_players_but_nothing_else_of_that_exercise():
    shipped = {path.relative_to(STARTER).as_posix() for path in STARTER.rglob("*.py")}
    game = {f"craps/{path.name}" for path in (ROOT / "solutions/craps_player/craps").glob("*.py")}
    own = {
        "betting.py",
        "compare.py",
        "craps_strategies.py",
        "conftest.py",
        "checks/test_public.py",
    }
    assert shipped == {*game, "craps_player.py", *own}
    for name in [*game, "craps_player.py"]:
        assert (STARTER / name).read_bytes() == (
            ROOT / "solutions/craps_player" / name
        ).read_bytes()


def test_the_examples_in_the_handout_and_the_given_file_are_true(folder):
    done = python(folder, REFERENCE, "-m", "doctest", "-v", "README.md", "betting.py")
    assert done.returncode == 0, done.stdout
    assert "trace(Cancellation(), " in done.stdout


@pytest.mark.parametrize("answer", [1, 5])
def test_a_constant_answer_earns_nothing(cli, tmp_path, answer):
    assert points(cli, tmp_path, CONSTANT.format(answer)) == 0


@pytest.mark.parametrize(
    ("old", "new", "earned"),
    [
        ("        return current\n", "        return int(float(current))\n", 39),
        ("self.strategy = strategy", "self.strategy = __import__('copy').copy(strategy)", 37),
        ("self._numbers = list(numbers)", "self._numbers = sorted(numbers)", 37),
    ],
)
def test_one_slip_costs_only_the_checks_about_it(cli, tmp_path, old, new, earned):
    assert points(cli, tmp_path, edited(old, new)) == earned


def test_compare_repeats_itself_and_takes_in_a_new_strategy(folder):
    flags = ["--sessions", 100, "--rounds", 30, "--seed", 1]
    done = python(folder, REFERENCE + MARTINGALE, "compare.py", *flags)
    assert done.returncode == 0, done.stderr
    assert done.stdout == python(folder, None, "compare.py", *flags).stdout
    rows = [line.split()[0] for line in done.stdout.splitlines() if " +/-$" in line[40:]]
    assert rows == ["Flat", "OneThreeTwoSix", "Fibonacci", "Cancellation", "Martingale"]
    assert "does not show that it is better" in done.stdout
    assert max(map(len, done.stdout.splitlines())) < 80


def test_compare_gives_the_theory_and_the_noise_of_a_single_line_bet(folder):
    """One round allows one line bet and no odds: a gain of +/-$990, with a mean of -$14."""
    flags = ["--rounds", 1, "--minimum", 990, "--stake", 5000, "--limit", 5000, "--seed", 1]
    done = python(folder, REFERENCE, "compare.py", *flags)
    row = next(line.split() for line in done.stdout.splitlines() if line.startswith("Flat "))
    assert [row[1], row[3], row[5], row[6]] == ["-$990", "+$990", "+/-$99", "-$14"]


def test_compare_draws_no_conclusion_from_one_session(folder):
    done = python(folder, REFERENCE, "compare.py", "--sessions", 1)
    assert "Too few sessions" in done.stdout
    assert "best mean" not in done.stdout


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "StrategyPlayer is not written yet"),
        ("def (", "Loading craps_strategies.py stopped"),
        (edited("return current\n", "return 1 // 0\n"), "Fibonacci stopped (multiple, line"),
    ],
    ids=["starter", "syntax error", "one broken strategy"],
)
def test_compare_explains_unfinished_work(folder, source, message):
    done = python(folder, source, "compare.py", "--sessions", 2, "--seed", 1)
    assert (done.returncode, done.stderr) == (1, "")
    assert message in done.stdout
