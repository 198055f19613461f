"""What a student learns from the public checks, and what the starter leaves up to them."""

from pathlib import Path

import pytest

from grader.course.course import Course
from grader.grading.grader import Grader
from grader.intake.submission import prepare
from grader.judge.session.options import Options
from grader.scores.result import Person

COURSE = Course.open(Path(__file__).resolve().parents[2])


def edited(name, old, new):
    """The reference's main file, with `old` replaced everywhere."""
    source = (COURSE.exercise(name).folder / f"{name}.py").read_text(encoding="utf-8")
    assert old in source
    return source.replace(old, new)


def grade(name, source):
    exercise = COURSE.exercise(name)
    files = {file: (exercise.folder / file).read_bytes() for file in exercise.manifest.submit}
    files[f"{name}.py"] = source.encode("utf-8")
    with Grader(exercise, Options(sandbox="preferred", locate=False), jobs=1) as grader:
        return grader.grade(prepare(exercise, files), Person("x"))


def public_failures(result):
    return [check.id for check in result.checks if not check.hidden and check.status == "failed"]


@pytest.mark.parametrize(
    "returned, check",
    [
        ("self.amount", "test_price_example"),
        ("self.amount + math.ceil(self.vig * charged_on)", "test_commission_examples"),
    ],
    ids=["Bet", "CommissionBet"],
)
def test_a_price_that_is_printed(returned, check):
    source = edited("bet", f"return {returned}\n", f"print({returned})\n")
    assert check in public_failures(grade("bet", source))


def test_no_straight_from_ace_to_five():
    source = edited("poker_hand", "(ACE, 5, 4, 3, 2)", "()")
    assert public_failures(grade("poker_hand", source)) == ["test_straight_or_not"]


@pytest.mark.parametrize("keeps_stub", [False, True])
def test_the_craps_helper_may_have_another_name(keeps_stub):
    assert "def _tryBet(" in COURSE.exercise("craps_player").stubs["craps_player.py"]
    source = edited("craps_player", "_tryBet", "_wager")
    if keeps_stub:
        stub = "def _tryBet(self, amount, outcome):\n        raise NotImplementedError\n\n    "
        source = source.replace("def _wager", f"{stub}def _wager")
    result = grade("craps_player", source)
    assert result.points == 60
    assert {check.status for check in result.checks} == {"passed"}
