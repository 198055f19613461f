"""The checks that `grader check` runs. The graded ones try the same rules in many more games."""

import pytest

from grader import check


def seat(student, kind, totals=()):
    student.run(
        "table = CrapsTable(minimum=10, limit=300)\n"
        f"game = CrapsGame(Dice.scripted({list(totals)}), table)\n"
        f"player = {kind}(table)"
    )


@check(
    points=1,
    category="CrapsPlayer",
    hint=[
        "CrapsPlayerPass inherits its __init__, so start with those of Player and CrapsPlayer.",
        "In CrapsPlayer.__init__, call super().__init__() and keep the table in self.table.",
    ],
)
def test_fields(student):
    """A craps player has a table, a stake and rounds to go."""
    seat(student, "CrapsPlayerPass")
    student.expect("player.table is table", True)
    student.run("player.stake, player.roundsToGo = 100, 5")
    student.expect("player.stake, player.roundsToGo", (100, 5))


@check(
    points=1,
    category="CrapsPlayer",
    needs="test_fields",
    hint=[
        "A class is abstract while it has an abstract method that it has not overridden.",
        "Give Player a placeBets(self) with only a docstring for a body, and put @abstractmethod "
        "on the line above it. Leave it out of CrapsPlayer.",
    ],
)
@pytest.mark.parametrize("kind", ["Player", "CrapsPlayer"])
def test_abstract(student, kind):
    """Player and CrapsPlayer are abstract."""
    if student.run(f"isabstract({kind})"):
        return
    if student.run(f'hasattr({kind}, "placeBets")'):
        student.run(
            f"player = object.__new__({kind})  # An abstract class would refuse this.\n"
            "player.table = CrapsGame(Dice(), CrapsTable()).table\n"
            "player.stake, player.roundsToGo = 100, 5"
        )
        try:
            student.run("player.placeBets()")
        except NotImplementedError:
            return  # The older way to say that a method is abstract.
    student.expect(f"isabstract({kind})", True)


@check(
    points=1,
    category="CrapsPlayer",
    needs="test_fields",
    hint=[
        "A win adds to the stake all that the bet hands back.",
        "The bet can tell you how much that is: bet.winAmount().",
    ],
)
def test_win_example(student):
    """The example in Player.win() works."""
    student.doctest("Player.win")


@check(
    points=1,
    category="CrapsPlayer",
    needs="test_fields",
    hint=[
        "There are two reasons to stay: a live bet, or both the time and the money for a new one.",
        "list(self.table) holds the live bets, and self.table.minimum is the smallest new one.",
    ],
)
def test_playing_example(student):
    """The example in CrapsPlayer.playing() works."""
    student.doctest("CrapsPlayer.playing")


@check(
    points=1,
    category="CrapsPlayerPass",
    needs="test_fields",
    hint=[
        "A line bet is due if self.table.game.pointOutcome() is None and there is no line bet yet.",
        "Make a Bet, hand it to self.table.placeBet(), take its price from the "
        "stake, and return True.",
    ],
)
def test_line_bet_example(student):
    """The example in CrapsPlayerPass.placeBets() works."""
    student.doctest("CrapsPlayerPass.placeBets")


@check(
    points=1,
    category="CrapsPlayerPass",
    needs="test_fields",
    hint=[
        "Money moves twice: the price goes when a bet is placed, and winAmount() comes if it wins.",
        "Paste these lines into Python, but call game.cycle(player) once at a time, and print "
        "player.stake and the table after each.",
    ],
)
@pytest.mark.parametrize("totals, stake", [([7], 110), ([2], 90), ([4, 9, 4], 110), ([4, 7], 90)])
def test_pass_games(student, totals, stake):
    """A Pass Line player wins or loses $10 on a natural, on craps and on a point."""
    seat(student, "CrapsPlayerPass", totals)
    student.run(f"player.stake, player.roundsToGo = 100, 5\ngame.play(player, {len(totals)})")
    student.expect("player.stake", stake)


@check(
    points=1,
    category="CrapsMartingale",
    needs="test_fields",
    hint=[
        "lose() adds one to lossCount, win() sets it back to 0, and betMultiple follows it.",
        "A @property works betMultiple out whenever it is read, so that it is never out of date.",
    ],
)
def test_count_example(student):
    """The example in the docstring of CrapsMartingale works."""
    student.doctest("CrapsMartingale")


@check(
    points=1,
    category="CrapsMartingale",
    needs="test_fields",
    hint=[
        "On a come-out roll, bet as CrapsPlayerPass does. With a point, think about the odds bet.",
        "The odds bet is self.table.minimum * self.betMultiple, on self.table.game.pointOutcome().",
    ],
)
def test_odds_bet_example(student):
    """The example in CrapsMartingale.placeBets() works."""
    student.doctest("CrapsMartingale.placeBets")


@check(
    points=1,
    category="CrapsMartingale",
    needs="test_fields",
    hint=[
        "The table in step 3 of the handout shows the bets of each of these games.",
        "Both bets cost their price. The Martingale's win() has to call "
        "super().win(bet) to be paid.",
    ],
)
@pytest.mark.parametrize(
    "totals, stake",
    [
        ([7], 110),
        ([2], 90),
        ([4, 4], 130),
        ([5, 5], 125),
        ([6, 6], 122),
        ([4, 7], 80),
        ([4, 7, 4, 4], 170),
    ],
)
def test_martingale_games(student, totals, stake):
    """A Martingale player ends the handout's games with the right stake."""
    seat(student, "CrapsMartingale", totals)
    student.run(f"player.stake, player.roundsToGo = 100, 5\ngame.play(player, {len(totals)})")
    student.expect("player.stake", stake)
