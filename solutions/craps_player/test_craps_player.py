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

from craps import PASS_LINE, Bet, CrapsGame, CrapsTable, Dice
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
    for kind in BOTH_PLAYERS:
        assert play(kind, [7]).stake == 110
        assert play(kind, [11]).stake == 110


def test_craps() -> None:
    """And after a 2, a 3 or a 12?"""
    for kind in BOTH_PLAYERS:
        assert play(kind, [2]).stake == 90
        assert play(kind, [3, 12]).stake == 80


def test_a_point_that_is_made() -> None:
    """Here the two players differ. Let the point wait for a few throws, too."""
    assert play(CrapsPlayerPass, [4, 4]).stake == 110
    assert play(CrapsMartingale, [4, 4]).stake == 130
    assert play(CrapsMartingale, [5, 6, 8, 5]).stake == 125


def test_a_seven_out() -> None:
    """What is left of the stake, and what does the Martingale bet next?"""
    assert play(CrapsPlayerPass, [4, 7]).stake == 90
    assert play(CrapsMartingale, [4, 7]).stake == 80
    assert amounts(play(CrapsMartingale, [4, 7, 5, 6])) == [10, 40]


def test_a_whole_game() -> None:
    """Call game.cycle(player) for as long as a CrapsPlayerPass is playing(). When does it leave?"""
    table = CrapsTable()
    game = CrapsGame(Dice.scripted([7, 2, 6, 5, 6]), table)
    player = CrapsPlayerPass(table)
    player.stake, player.roundsToGo = 100, 3
    stakes = []
    while player.playing():
        game.cycle(player)
        stakes.append(player.stake)
    assert stakes == [110, 100, 90, 90, 110]


def test_the_line_bet_is_the_table_minimum() -> None:
    for kind in BOTH_PLAYERS:
        assert amounts(play(kind, [2, 4], minimum=25)) == [25]


def test_place_bets_says_whether_it_bet() -> None:
    for kind in BOTH_PLAYERS:
        player = play(kind, [])
        assert player.placeBets()
        assert not player.placeBets()
        assert amounts(player) == [10]


def test_no_bet_once_time_is_up() -> None:
    for kind in BOTH_PLAYERS:
        assert play(kind, [7, 7], rounds=1).stake == 110
        assert amounts(play(kind, [4, 5], rounds=1)) == [10]


def test_a_player_bets_the_last_dollar_and_no_more() -> None:
    for kind in BOTH_PLAYERS:
        player = play(kind, [2, 2], stake=10)
        assert player.stake == 0
        assert not player.playing()


def test_a_win_is_exact() -> None:
    assert play(CrapsMartingale, [5, 5], minimum=5).stake == Fraction(225, 2)


def test_losses_double_the_multiple_and_a_win_resets_it() -> None:
    player, bet = CrapsMartingale(CrapsTable()), Bet(10, PASS_LINE)
    player.stake = 100
    for losses, multiple in enumerate([1, 2, 4, 8]):
        assert (player.lossCount, player.betMultiple) == (losses, multiple)
        player.lose(bet)
    player.win(bet)
    assert (player.lossCount, player.betMultiple) == (0, 1)


def test_the_odds_bet_is_cut_to_the_stake() -> None:
    assert amounts(play(CrapsMartingale, [2, 4, 5], stake=35)) == [10, 15]
    assert amounts(play(CrapsMartingale, [2, 4, 5], stake=29)) == [10]


def test_the_odds_bet_is_cut_to_the_limit() -> None:
    assert amounts(play(CrapsMartingale, [2, 4, 5], limit=25)) == [10, 15]
    assert amounts(play(CrapsMartingale, [2, 4, 5], limit=19)) == [10]
