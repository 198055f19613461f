"""Your tests of craps_player.py. Run them with `grader check`.

A test is a function whose name starts with `test_`. It scripts the dice, plays, and asserts
what the handout says has to happen, with a number that you worked out yourself:

    def test_the_game_counts_down_the_rounds() -> None:
        player = play(CrapsPlayerPass, [4, 5], rounds=10)
        assert player.roundsToGo == 8

Fill in the tests below, then add your own until every rule of the handout has one.
If you prefer `unittest.TestCase` classes, replace them with those.
"""

from craps import CrapsGame, CrapsTable, Dice
from craps_player import CrapsMartingale, CrapsPlayer, CrapsPlayerPass

BOTH_PLAYERS = (CrapsPlayerPass, CrapsMartingale)


def play(
    kind: type[CrapsPlayer],
    totals: list[int],
    stake: int = 100,
    rounds: int = 10,
    minimum: int = 10,
    limit: int = 300,
) -> CrapsPlayer:
    """Seat a new player of this kind, play one round for each total, and return the player."""
    table = CrapsTable(minimum, limit)
    game = CrapsGame(Dice.scripted(totals), table)
    player = kind(table)
    player.stake, player.roundsToGo = stake, rounds
    game.play(player, len(totals))
    return player


def amounts(player: CrapsPlayer) -> list[int]:
    """Return the amounts of the player's live bets, the line bet first."""
    return [bet.amount for bet in player.table]


def test_a_natural() -> None:
    """What is the stake of each of BOTH_PLAYERS after a 7 or an 11 on the come-out roll?"""
    raise NotImplementedError


def test_craps() -> None:
    """And after a 2, a 3 or a 12?"""
    raise NotImplementedError


def test_a_point_that_is_made() -> None:
    """Here the two players differ. Let the point wait for a few throws, too."""
    raise NotImplementedError


def test_a_seven_out() -> None:
    """What is left of the stake, and what does the Martingale bet next?"""
    raise NotImplementedError


def test_a_whole_game() -> None:
    """Call game.cycle(player) for as long as a CrapsPlayerPass is playing(). When does it leave?"""
    raise NotImplementedError
