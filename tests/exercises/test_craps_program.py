"""`python -m craps`, run as a student would, on a Windows console's encoding."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "solutions/craps_player/craps_player.py").read_text(encoding="utf-8")


@pytest.fixture
def craps(tmp_path):
    shutil.copytree(ROOT / "starter/craps_player", tmp_path, dirs_exist_ok=True)

    def run(*args, source=None):
        if source is not None:
            (tmp_path / "craps_player.py").write_text(source, encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "-B", "-m", "craps", "--sessions", "5", *args],
            cwd=tmp_path,
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
            capture_output=True,
            encoding="cp1252",
        )
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    return run


def test_it_compares_the_players_and_tells_how_to_repeat_a_run(craps):
    status, text = craps(source=REFERENCE)
    assert status == 0 and text.isascii()
    assert max(map(len, text.splitlines())) < 80
    assert "CrapsPlayerPass leaves with" in text and "CrapsMartingale leaves with" in text
    seed = text.partition("--seed ")[2].partition(".")[0]
    assert craps("--seed", seed) == (0, text)


def test_it_says_how_much_of_a_mean_may_be_luck(craps):
    # One $10 bet has a deviation of $10, so two standard errors over 100 sessions are $2.
    _, text = craps("--sessions", "100", "--rounds", "1", "--seed", "1", source=REFERENCE)
    assert "mean final stake of CrapsPlayerPass by $2 either way" in text


def test_the_starter_gets_a_kind_word(craps):
    status, text = craps()
    assert status == 1
    assert "CrapsPlayerPass is not written yet" in text and "grader check" in text


def test_a_player_of_ones_own_joins_in_and_a_broken_one_spoils_nothing(craps):
    source = REFERENCE + (
        "\nclass Ωmega(CrapsPlayerPass): pass\n"
        "class Stayer(CrapsPlayerPass):\n    def playing(self): return True\n"
        "class Broken(CrapsPlayerPass):\n    def lose(self, bet): raise KeyError('♠')\n"
    )
    status, text = craps(source=source)
    assert status == 1
    assert "\\u03a9mega leaves with" in text and "CrapsMartingale leaves with" in text
    assert "playing() is still true with no rounds left" in text
    assert f"Broken stopped (lose, line {len(source.splitlines())} of craps_player.py)" in text


@pytest.mark.parametrize(
    "args, source, message",
    [
        (["--rounds", "0"], None, "a whole number above zero"),
        (["--stake", "5"], None, "at least 10"),
        (["mine.py"], None, "there is no file mine.py"),
        ([], "class Player(:\n", "SyntaxError"),
        ([], "", "has no player"),
    ],
)
def test_bad_input_is_explained(craps, args, source, message):
    status, text = craps(*args, source=source)
    assert status != 0 and message in text
