"""The handouts show what a beginner needs, and what they show is true."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def handout(name):
    return (ROOT / "starter" / name / "README.md").read_text(encoding="utf-8")


def reference(name):
    return runpy.run_path(str(ROOT / "solutions" / name / f"{name}.py"))


@pytest.mark.parametrize(
    "name, text",
    [
        ("bet", "super().__init__("),
        ("bet", "You may start `vig` as the float `0.05`"),
        ("craps_player", "self.table.game.pointOutcome()"),
        ("craps_player", "len(self.table)"),
        ("hands", "The ace has rank number 0"),
        ("hands", "You need not write `<` or `==`"),
    ],
)
def test_it_is_spelled_out(name, text):
    assert text in " ".join(handout(name).split())


def test_the_craps_handout_soon_gets_to_step_1():
    opening, step, _ = handout("craps_player").partition("## Step 1")
    assert step and len(opening.split()) < 150


def test_the_craps_starter_imports_the_pass_line():
    starter = (ROOT / "starter/craps_player/craps_player.py").read_text(encoding="utf-8")
    assert re.search(r"(?m)^from craps import .*\bPASS_LINE\b", starter)


def test_the_poker_handout_shows_a_right_repr():
    [shown] = re.findall(r"`(PokerHand\(\['.*?)`", handout("poker_hand"))
    assert str(eval(shown, reference("poker_hand"))) == "K♥ 3♣ K♠ 8♦ 3♥ (two pair)"


def test_the_kicker_examples_name_the_winner():
    hand5 = reference("hands")["Hand5"]

    def hand(ranks):
        numbers = ["A23456789TJQK".index(rank) for rank in ranks.split()]
        return hand5([4 * number + place % 4 for place, number in enumerate(numbers)])

    rows = re.findall(r"(?m)^\| `(.{9})` \|.*\| `(.{9})` \|.*\| The (\w+):", handout("hands"))
    assert rows
    for first, second, winner in rows:
        sign = {"first": 1, "second": -1}[winner]
        assert sign * hand(first).compareTo(hand(second)) > 0
