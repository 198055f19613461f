"""Your tests of craps_player.py. Run them with `grader check`.

A test is a function whose name starts with `test_`. It scripts the dice, plays, and asserts
what the handout says has to happen, with a number that you worked out yourself:

    def test_the_game_counts_down_the_rounds() -> None:
        player = play(CrapsPlayerPass, [4, 5], rounds=10)
        assert player.roundsToGo == 8

Fill in the tests below, then add your own until every rule of the handout has one.
If you prefer `unittest.TestCase` classes, replace them with those.
"""

from fractions import Fraction

import pytest
from craps import PASS_LINE, Bet, CrapsGame, CrapsTable, Dice
from craps_player import CrapsMartingale, CrapsPlayer, CrapsPlayerPass, Player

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
    for kind in BOTH_PLAYERS:
        for total in (7, 11):
            assert play(kind, [total]).stake == 110


def test_craps() -> None:
    """And after a 2, a 3 or a 12?"""
    for kind in BOTH_PLAYERS:
        for total in (2, 3, 12):
            assert play(kind, [total]).stake == 90


def test_a_point_that_is_made() -> None:
    """Here the two players differ. Let the point wait for a few throws, too."""
    for point, stake in [(4, 130), (5, 125), (6, 122), (8, 122), (9, 125), (10, 130)]:
        assert play(CrapsPlayerPass, [point, 2, 11, point]).stake == 110
        assert play(CrapsMartingale, [point, 2, 11, point]).stake == stake


def test_a_seven_out() -> None:
    """What is left of the stake, and what does the Martingale bet next?"""
    assert play(CrapsPlayerPass, [4, 7]).stake == 90
    player = play(CrapsMartingale, [4, 7])
    assert (player.stake, player.lossCount, player.betMultiple) == (80, 2, 4)
    assert amounts(play(CrapsMartingale, [4, 7, 4, 5])) == [10, 40]


def test_a_whole_game() -> None:
    """Call game.cycle(player) for as long as a CrapsPlayerPass is playing(). When does it leave?"""
    table = CrapsTable()
    game = CrapsGame(Dice.scripted([7, 2, 4, 9, 4]), table)
    player = CrapsPlayerPass(table)
    player.stake, player.roundsToGo = 100, 3
    stakes = []
    while player.playing():
        game.cycle(player)
        stakes.append(player.stake)
    assert stakes == [110, 100, 90, 90, 110]


def test_the_classes() -> None:
    """The top two are abstract, and the players descend from them."""
    assert issubclass(CrapsPlayer, Player)
    assert "placeBets" in Player.__abstractmethods__
    with pytest.raises(TypeError):
        CrapsPlayer(CrapsTable())
    for kind in BOTH_PLAYERS:
        assert issubclass(kind, CrapsPlayer)


@pytest.mark.parametrize("kind", BOTH_PLAYERS)
@pytest.mark.parametrize(
    "stake, rounds, expected", [(25, 1, True), (24, 1, False), (100, 0, False), (0, 5, False)]
)
def test_playing_and_betting(kind, stake, rounds, expected) -> None:
    """A player needs both a round and the minimum."""
    player = play(kind, [], stake=stake, rounds=rounds, minimum=25)
    assert bool(player.playing()) == expected
    assert player.placeBets() is expected
    assert player.stake == (stake - 25 if expected else stake)
    assert amounts(player) == ([25] if expected else [])
    assert player.placeBets() is False
    assert player.roundsToGo == rounds


@pytest.mark.parametrize("kind", BOTH_PLAYERS)
def test_one_line_bet_and_staying_for_it(kind) -> None:
    """There is just one line bet, and the player waits until it is settled."""
    player = play(kind, [])
    player.placeBets()
    assert player.placeBets() is False
    assert amounts(player) == [10]
    assert play(kind, [4], stake=10).playing()
    assert play(kind, [4], rounds=1).playing()
    assert amounts(play(kind, [4, 5], rounds=1)) == [10]
    assert play(kind, [7, 2, 4, 4]).roundsToGo == 6


def test_the_odds_bet_is_made_once() -> None:
    """placeBets() says True for the odds bet, and then False."""
    player = play(CrapsMartingale, [4])
    assert player.placeBets() is True
    assert player.placeBets() is False
    assert amounts(player) == [10, 10]
    assert player.stake == 80
    assert play(CrapsPlayerPass, [4]).placeBets() is False


def test_exact_winnings() -> None:
    """Parts of a dollar are kept."""
    assert play(CrapsMartingale, [6, 6], minimum=7).stake == Fraction(577, 5)


@pytest.mark.parametrize(
    "stake, limit, expected",
    [
        (500, 300, [10, 80]),
        (500, 55, [10, 45]),
        (500, 20, [10, 10]),
        (500, 19, [10]),
        (75, 300, [10, 35]),
        (Fraction(303, 4), 300, [10, 35]),
        (50, 300, [10, 10]),
        (49, 300, [10]),
    ],
)
def test_cutting_the_odds_bet(stake, limit, expected) -> None:
    """After three losses the Martingale wants to bet 80."""
    player = play(CrapsMartingale, [2, 2, 2, 4, 5], stake=stake, limit=limit)
    assert amounts(player) == expected
    assert player.stake == stake - 30 - sum(expected)
    assert (player.lossCount, player.betMultiple) == (3, 8)


def test_counting_losses() -> None:
    """Each player counts its own losses, and any win clears them."""
    player, other = play(CrapsMartingale, []), play(CrapsMartingale, [])
    for count in range(1, 13):
        player.lose(Bet(10, PASS_LINE))
        assert (player.lossCount, player.betMultiple, player.stake) == (count, 2**count, 100)
    assert (other.lossCount, other.betMultiple) == (0, 1)
    player.win(Bet(10, PASS_LINE))
    assert (player.lossCount, player.betMultiple, player.stake) == (0, 1, 120)


def test_another_table() -> None:
    """The odds bet follows the table's minimum and limit."""
    player = play(CrapsMartingale, [2, 2, 2, 2, 4, 5], stake=2000, minimum=25, limit=1000)
    assert amounts(player) == [25, 400]
