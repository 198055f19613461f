"""show_odds.py, run as a student runs it."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ROOT = Path(__file__).parents[2]
SOLVED = ROOT / "solutions" / "holdem_odds"
STARTER = ROOT / "starter" / "holdem_odds"
KINGS = "As Kh Kd 9c 7h 4s 2d"
notation = runpy.run_path(str(SOLVED / "notation.py"))


def run(line, folder=SOLVED, encoding="utf-8", typed=""):
    return subprocess.run(
        [sys.executable, "-B", str(folder / "show_odds.py"), *line.split()],
        input=typed,
        capture_output=True,
        encoding=encoding,
        env=os.environ | {"PYTHONIOENCODING": encoding},
    )


def test_prints_a_row_for_one_to_nine_opponents():
    title, _, _, *rows = run(f"{KINGS} --trials 500 --seed 1").stdout.splitlines()
    assert title == "A♠ K♥ on K♦ 9♣ 7♥ 4♠ 2♦: one pair"
    assert [row.split()[0] for row in rows] == list("123456789")
    assert rows[0].split()[1:4] == ["89.90%", "0.61%", "9.49%"]
    assert rows[1].endswith("446,985 deals") and rows[8].endswith("500 trials")


def test_asks_for_cards_and_falls_back_to_letters_on_cp1252():
    done = run("-o 3 --exact 3", encoding="cp1252", typed="ah KH 10h, jh qh 2c 3d\n")
    assert "Ah Kh on Th Jh Qh 2c 3d: royal flush" in done.stdout
    assert "100.00%" in done.stdout and "122,175,900 deals" in done.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("As Kh", "You gave 2"),
        ("", "You gave 0"),
        ("As Kh Kd 9c 7h 4s 1d", "'1d' is not a card"),
        ("As Kh Kd 9c 7h 4s A♠", "As is there twice"),
        (f"{KINGS} -o 10", "from 1 to 9"),
        (f"{KINGS} --trials 0", "1 or more"),
        ("As Kh Kd 9c 7h 4s X♠", "is not a card"),
    ],
)
def test_explains_bad_input(line, message):
    done = run(line, encoding="cp1252")
    assert done.returncode != 0
    assert message in done.stderr and "Traceback" not in done.stderr


def test_says_what_to_write_while_odds_is_a_stub():
    done = run(KINGS, STARTER)
    assert done.returncode == 0
    assert "Write exact_odds() in odds.py" in done.stdout
    assert "Write estimate_odds() in odds.py" in done.stdout


@pytest.mark.parametrize(
    ("answer", "message"), [(None, "returned None"), ((890, 6, 94), "up to 990, not to 446,985")]
)
def test_points_out_an_answer_that_cannot_be_right(tmp_path, answer, message):
    folder = shutil.copytree(STARTER, tmp_path / "work")
    (folder / "odds.py").write_text(f"def exact_odds(*args): return {answer}", encoding="utf-8")
    assert message in run(f"{KINGS} -o 2", folder).stdout


@settings(derandomize=True)
@given(
    st.lists(st.integers(0, 51)),
    st.sampled_from(["♠♣♥♦", "schd", "SCHD", "♤♧♡♢", [suit + "\ufe0f" for suit in "♠♣♥♦"]]),
    st.sampled_from([" ", ", ", ""]),
    st.sampled_from(["T", "t", "10"]),
)
def test_cards_read_back_however_they_are_typed(cards, suits, gap, ten):
    text = notation["show"](cards, suits).replace(" ", gap).replace("T", ten)
    assert notation["parse"](text) == cards
