"""Hidden checks of what all craps players share. A CrapsPlayerPass stands in for them."""

from fractions import Fraction
from functools import partial

from craps_scenes import MINIMUMS, PASS, POINTS, Scene, cases

from grader import Cases, check

rule = partial(check, category="CrapsPlayer", needs="test_fields")

SEAT = "game = CrapsGame(Dice(), CrapsTable())\nplayer = CrapsPlayerPass(game.table)"
PLAYING = "bool(player.playing())"


def wins(amounts, all_odds):
    rows = [(100 + 3 * amount, amount, odds) for amount in amounts for odds in all_odds]
    totals = [stake + amount + amount * odds for stake, amount, odds in rows]
    return Cases(
        setup=f"{SEAT}\nplayer.stake = $stake\nplayer.win(Bet($amount, Outcome('Point', $odds)))",
        inputs=dict(zip(("stake", "amount", "odds"), zip(*rows, strict=True), strict=True)),
        expect={"player.stake": totals},
    )


WHOLE_WINS = wins(range(10, 200, 10), (1, 2))
BROKEN_WINS = wins(range(11, 100, 10), (Fraction(3, 2), Fraction(6, 5)))
ROUNDS = cases(PASS, [Scene(stake=100, rounds=rounds) for rounds in (5, 1, 0, 2, 250)], PLAYING)
STAKES = cases(
    PASS,
    [
        Scene(minimum=minimum, stake=stake)
        for minimum in MINIMUMS
        for stake in (100, minimum, minimum - 1, minimum - Fraction(1, 2), 0)
    ],
    PLAYING,
)
LIVE = cases(
    PASS,
    [
        Scene(totals, then)
        for point in POINTS
        for totals in ([point], [point, 7], [point, 11, 2], [point, point])
        for then in ((100, 0), (0, 5), (0, 0))
    ]
    + [Scene([point], (0, 0), stake=0, rounds=0) for point in POINTS],
    PLAYING,
)


@rule(
    points=1,
    hint=[
        "Both players descend from CrapsPlayer, and CrapsPlayer from Player.",
        "Write win(), lose() and playing() in those two classes, and do not "
        "leave them abstract there.",
    ],
)
def test_family(student):
    """Both players inherit win(), lose() and playing() from CrapsPlayer."""
    student.expect("issubclass(CrapsPlayer, Player)", True)
    student.expect("issubclass(CrapsPlayerPass, CrapsPlayer)", True)
    student.expect("issubclass(CrapsMartingale, CrapsPlayer)", True)
    student.run(f"{SEAT}\nplayer.stake, player.roundsToGo = 100, 5")
    student.expect("bool(CrapsPlayer.playing(player))", True)
    student.run("CrapsPlayer.win(player, Bet(10, PASS_LINE))")
    student.expect("player.stake > 100", True)
    student.run("CrapsPlayer.lose(player, Bet(10, PASS_LINE))")


@rule(
    points=2,
    hint=[
        "The price left the stake when the bet was placed, so a win brings back "
        "more than the profit.",
        "Add bet.winAmount() to the stake. bet.outcome.winAmount() is only the profit.",
    ],
)
def test_win(student):
    """win() adds the bet's amount and its profit to the stake."""
    student.expect_all(WHOLE_WINS)


@rule(
    points=1, hint="The stake may be a Fraction. Do not pass it through int(), round() or float()."
)
def test_win_is_exact(student):
    """win() keeps any part of a dollar."""
    student.expect_all(BROKEN_WINS)


@rule(
    points=1,
    hint=[
        "A bet is paid for when it is placed. Losing it costs nothing more.",
        "For a plain player, lose() has nothing at all to do.",
    ],
)
def test_lose(student):
    """A win moves money, and a loss does not."""
    student.run(f"{SEAT}\nplayer.stake = 100\nplayer.lose(Bet(25, PASS_LINE))")
    student.expect("player.stake", 100)
    student.run("player.win(Bet(25, PASS_LINE))")
    student.expect("player.stake > 100", True)


@rule(points=1, hint="One round to go is enough for one more bet, and none is not.")
def test_playing_needs_rounds(student):
    """With no live bet, a player stays only while rounds remain."""
    student.expect_all(ROUNDS)


@rule(
    points=2,
    hint=[
        "A player needs enough for the smallest bet at this table. Exactly that much is enough.",
        "Compare the stake with self.table.minimum, which is not always 10.",
    ],
)
def test_playing_needs_money(student):
    """With no live bet, a player stays only while the stake covers the minimum."""
    student.expect_all(STAKES)


@rule(
    points=2,
    hint=[
        "Nobody walks away from money on the table, even with no time or stake left.",
        "Look at the bets on the table, not at the point: there can be one without the other.",
    ],
)
def test_playing_with_a_live_bet(student):
    """A player stays until every live bet is settled."""
    student.expect_all(LIVE)
    student.run(f"{SEAT}\nplayer.stake, player.roundsToGo = 100, 5\nplayer.placeBets()")
    student.run("player.roundsToGo = 0")
    student.expect(PLAYING, True)
