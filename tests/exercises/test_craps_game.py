"""The game that the craps_player exercise gives out, against exact figures and against crapssim."""

import importlib
from fractions import Fraction
from itertools import product
from pathlib import Path
from random import Random

import pytest

FOLDER = Path(__file__).parents[2] / "solutions" / "craps_player"
TOTALS = [first + second for first, second in product(range(1, 7), repeat=2)]
POINTS = (4, 5, 6, 8, 9, 10)

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(FOLDER)
    craps = importlib.import_module("craps")
    players = importlib.import_module("craps_player")
Pass, Martingale = players.CrapsPlayerPass, players.CrapsMartingale


def seat(kind, totals, stake=100, rounds=10, **limits):
    game = craps.CrapsGame(craps.Dice.scripted(totals), craps.CrapsTable(**limits))
    player = kind(game.table)
    player.stake, player.roundsToGo = stake, rounds
    return game, player


def play(kind, totals, **settings):
    game, player = seat(kind, totals, **settings)
    game.play(player, len(totals))
    return player


def decision(kind, start=()):
    """The exact mean profit and mean throws until the bets are settled, by playing every throw."""
    profit, throws, repeats = 0, 0, 0
    for total in TOTALS:
        player = play(kind, [*start, total])
        if player.table.game.point is None:
            profit += player.stake - 100
        elif start:
            assert player.table.game.point == start[0]
            repeats += 1
        else:
            later_profit, later_throws = decision(kind, [total])
            profit, throws = profit + later_profit, throws + later_throws
    return Fraction(profit, 36 - repeats), Fraction(36 + throws, 36 - repeats)


def test_the_pass_line_wins_244_in_495_and_takes_557_165_throws():
    profit, throws = decision(Pass)
    edge = -profit / 10
    assert (edge, (1 - edge) / 2) == (Fraction(7, 495), Fraction(244, 495))
    assert throws == Fraction(557, 165)


@pytest.mark.parametrize("point", POINTS)
def test_odds_bets_have_no_edge(point):
    assert len(play(Martingale, [point, 11]).table) == 2
    assert decision(Martingale, [point]) == decision(Pass, [point])


@pytest.mark.parametrize(
    "totals, stake",
    [([7], 110), ([2], 90), ([4, 4], 130), ([4, 7], 80), ([5, 5], 125), ([6, 6], 122)],
)
def test_scripted_martingale_games(totals, stake):
    assert play(Martingale, totals).stake == stake


@pytest.mark.parametrize("kind", [Pass, Martingale])
def test_every_throw_agrees_with_crapssim(kind):
    crapssim = pytest.importorskip("crapssim")
    from crapssim.bet import Odds, PassLine
    from crapssim.strategy.tools import NullStrategy
    from crapssim.table import TableUpdate

    dice = craps.Dice(Random(5))
    throws = [dice.roll() for _ in range(3000)]
    game, ours = seat(kind, [throw.total for throw in throws], stake=10**6, rounds=len(throws))
    table = crapssim.Table()
    table.settings["max_odds"] = dict.fromkeys(POINTS, 100)
    table.add_player(10**6, NullStrategy())
    theirs, losses = table.players[0], 0
    for throw in throws:
        if table.point.number is None:
            theirs.add_bet(PassLine(10))
        elif kind is Martingale and not theirs.has_bets(Odds):
            theirs.add_bet(Odds(PassLine, table.point.number, min(10 * 2**losses, 290)))
        live, before = len(theirs.bets), theirs.bankroll
        TableUpdate().run(table, throw)
        losses = 0 if theirs.bankroll > before else losses + live - len(theirs.bets)
        game.cycle(ours)
        assert game.point == table.point.number
        assert [bet.amount for bet in game.table] == [bet.amount for bet in theirs.bets]
        assert float(ours.stake) == pytest.approx(theirs.bankroll, abs=1e-6)


def test_a_cycle_bets_then_counts_down_then_settles_the_line_bet_first():
    events = []

    class Witness(Martingale):
        def placeBets(self):
            events.append(("bet", self.roundsToGo))
            return super().placeBets()

        def lose(self, bet):
            events.append((bet.outcome.name, self.roundsToGo, len(self.table)))

    assert play(Witness, [4, 7, 7], rounds=2).roundsToGo == 0
    assert events == [
        ("bet", 2),
        ("bet", 1),
        ("Pass Line", 0, 0),
        ("Pass Line Odds", 0, 0),
        ("bet", 0),
    ]


@pytest.mark.parametrize(
    "totals, rounds, amount, odds, reason",
    [
        ([], 5, 9, 1, "below the table minimum"),
        ([], 5, 301, 1, "over the limit"),
        ([4], 5, 291, 2, r"makes \$301 in all"),
        ([], 5, 10, 2, "line bets only"),
        ([4], 5, 10, 1, "the point is 4"),
        ([5], 5, 10, 2, "the point is 5"),
        ([4], 0, 10, 2, "needs a line bet"),
    ],
)
def test_the_table_says_why_it_refuses_a_bet(totals, rounds, amount, odds, reason):
    table = play(Pass, totals, rounds=rounds).table
    before = list(table)
    outcome = craps.PASS_LINE if odds == 1 else craps.Outcome("Pass Line Odds", odds)
    with pytest.raises(craps.InvalidBet, match=reason):
        table.placeBet(craps.Bet(amount, outcome))
    assert list(table) == before


def test_slips_in_a_students_test_are_explained():
    with pytest.raises(ValueError, match="cannot throw 13"):
        craps.Dice.scripted([4, 13])
    with pytest.raises(IndexError, match=r"run out after \[\]"):
        craps.Dice.scripted([]).roll()
    with pytest.raises(AttributeError, match="no game yet"):
        Pass(craps.CrapsTable()).placeBets()
    with pytest.raises(TypeError, match="int or a Fraction"):
        craps.Outcome("Lay 5", 2 / 3)


def test_a_session_records_the_stake_until_the_last_bet_is_settled():
    session = craps.Simulator(Martingale, rounds=3).session(craps.Dice.scripted([7, 4, 5, 7]))
    assert session.stakes == [100, 110, 100, 90, 90]
    assert (session.duration, session.highest, session.final) == (4, 110, 90)


def test_the_simulator_takes_any_factory_and_repeats_a_seed():
    summary = craps.Simulator(lambda table: Pass(table), rounds=1, seed=1).run(2000)
    assert summary == craps.Simulator(Pass, rounds=1, seed=1).run(2000)
    # Four standard errors: the deviation of a decision's length is the root of 245672/27225.
    assert summary.duration.mean == pytest.approx(557 / 165, abs=0.27)
    assert summary.duration.deviation == pytest.approx(3.004, abs=0.4)
    assert summary.highest.mean == pytest.approx(100 + 10 * 244 / 495, abs=0.45)


def test_both_exercises_give_out_the_same_outcome():
    first = FOLDER.with_name("bet") / "outcome.py"
    assert first.read_bytes() == (FOLDER / "craps" / "outcome.py").read_bytes()
