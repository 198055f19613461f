"""Hidden checks of CrapsMartingale. A scene sets the stake afresh just before the bet that it is
about, so that a slip in paying or collecting does not spread."""

from fractions import Fraction
from functools import partial

from craps_scenes import MARTINGALE, MINIMUMS, POINTS, Scene, cases, given_the_bets, sessions

from grader import Cases, check

rule = partial(check, category="CrapsMartingale", needs="test_fields")
bets = partial(cases, MARTINGALE, bets=1)

SEAT = (
    "game = CrapsGame(Dice(), CrapsTable())\n"
    "player = CrapsMartingale(game.table)\n"
    "player.stake = 100"
)
RICH = (1000, 5)
LOSSES = range(13)


def after_losses(expect, *more_lines):
    lose = "for loss in range($losses):\n    player.lose(Bet(10, PASS_LINE))"
    setup = "\n".join([SEAT, lose, *more_lines])
    return Cases(setup=setup, inputs={"losses": LOSSES}, expect=expect)


COUNTS = after_losses(
    {"player.lossCount": LOSSES, "player.betMultiple": [2**losses for losses in LOSSES]}
)
RESETS = after_losses(
    {"player.lossCount, player.betMultiple": [(0, 1)] * len(LOSSES)},
    "player.win(Bet(10, PASS_LINE))",
)
LOST_AGAIN = after_losses(
    {"player.lossCount, player.betMultiple": [(1, 2)] * len(LOSSES)},
    "player.win(Bet(10, Outcome('Pass Line Odds', 2)))",
    "player.lose(Bet(10, PASS_LINE))",
)

LINE = [
    Scene(totals, RICH, minimum) for totals in ([], [2], [2, 3], [4, 7]) for minimum in MINIMUMS
]
LINE_EDGES = [Scene([], then) for then in ((10, 1), (9, 5), (100, 0))]
DOUBLED = [
    Scene([2] * losses + [point], RICH, minimum, limit=1000)
    for losses in range(5)
    for minimum in MINIMUMS
    for point in POINTS
]
BACKED = [Scene([point, *more], RICH) for more in ([], [11], [2, 3, 12]) for point in POINTS]
BACKED += [Scene([point] * 3, RICH) for point in POINTS]
LATE_ARRIVAL = [Scene([4], RICH)] + [Scene([point], RICH, stake=0, rounds=0) for point in POINTS]
LAST_ROUND = [Scene([point], (100, rounds)) for point in POINTS for rounds in (2, 1, 0)]
SHORT_STAKE = [
    Scene([2, 2, 4], (stake, 5))
    for stake in (41, 40, 39, 25, 10, Fraction(51, 2), Fraction(199, 5))
]
SHORT_STAKE += [Scene([2, 2, 9], (25, 5), limit=40)]
LOW_LIMIT = [Scene([2, 2, 5], RICH, limit=limit) for limit in (51, 50, 49, 45, 40, 20)]
LOW_LIMIT += [Scene([2] * 5 + [6], RICH), Scene([2, 2, 8], RICH, minimum=25, limit=99)]
LOW_LIMIT += [Scene([2, 2, 9], (35, 5), limit=40)]
TOO_LITTLE = [Scene([4], (stake, 5)) for stake in (10, 9, Fraction(19, 2), 1, 0)]
TOO_LITTLE += [Scene([4], RICH, limit=limit) for limit in (20, 19, 10)]
TOO_LITTLE += [Scene([4], (24, 5), minimum=25)]
CLEAR_CUT = [Scene(totals, RICH) for totals in ([], [4], [2, 5], [3, 12, 6], [4, 11])]
CLEAR_CUT += [Scene([], (100, 0)), Scene([4], (100, 0)), Scene([], (5, 5))]

SEVEN_OUTS = cases(
    MARTINGALE,
    [Scene(totals) for totals in ([4], [4, 7], [2, 5, 7], [6, 7, 8, 7], [4, 7, 9, 2])],
    "player.lossCount",
)
LINE_BETS = bets(LINE + LINE_EDGES, "str(table)")
LINE_TWICE = cases(MARTINGALE, [Scene()], "str(table)", bets=2)
ODDS_BETS = bets(DOUBLED, "str(table)")
ONE_ODDS_BET = bets(BACKED, "str(table)")
NO_LINE_BET = bets(LATE_ARRIVAL, "str(table)")
OUT_OF_TIME = bets(LAST_ROUND, "str(table)")
CUT_TO_STAKE = bets(SHORT_STAKE, "str(table)")
CUT_TO_LIMIT = bets(LOW_LIMIT, "str(table)")
CUT_TO_NOTHING = bets(TOO_LITTLE, "str(table)")
PRICES = bets(CLEAR_CUT, "player.stake", "str(table)")
RETURNS = bets(CLEAR_CUT, "placed", "str(table)")
# What these cost and return is asked only of a player that places the right bets in them.
EDGES = {
    "test_odds_need_a_line_bet": LATE_ARRIVAL,
    "test_cut_to_the_stake": SHORT_STAKE,
    "test_cut_to_the_limit": LOW_LIMIT,
    "test_cut_below_the_minimum": TOO_LITTLE,
}
EDGE_PRICES = {name: bets(scenes, "player.stake") for name, scenes in EDGES.items()}
EDGE_RETURNS = {name: bets(scenes, "placed") for name, scenes in EDGES.items()}
LEAVES = cases(
    MARTINGALE,
    [
        Scene(totals, then)
        for totals in ([], [2, 3], [4], [4, 5], [2] * 6)
        for then in ((100, 1), (10, 5), (9, 5), (100, 0))
    ],
    "bool(player.playing())",
)
SESSIONS = cases(MARTINGALE, sessions(), "player.stake", "player.lossCount", "str(table)")


@rule(
    points=1,
    hint=[
        "lossCount starts at 0, and each call of lose() adds one. Each player has its own.",
        "Set self.lossCount in __init__, and change self.lossCount, not a local "
        "or a class variable.",
    ],
)
def test_losses_are_counted(student):
    """Each player counts its own losses."""
    student.expect_all(COUNTS.only("player.lossCount"))
    student.run(f"{SEAT}\nother = CrapsMartingale(CrapsGame(Dice(), CrapsTable()).table)")
    student.run("player.lose(Bet(10, PASS_LINE))")
    student.expect("player.lossCount, other.lossCount", (1, 0))


@rule(
    points=1,
    hint=[
        "The multiple goes 1, 2, 4, 8, 16 and on, with no ceiling of its own.",
        "In Python a power is written **. The operator ^ means something else.",
    ],
)
def test_multiple_doubles(student):
    """betMultiple is 2 ** lossCount."""
    student.expect_all(COUNTS.only("player.betMultiple"))


@rule(
    points=1,
    hint=[
        "Any win puts lossCount back to 0 and betMultiple back to 1, however "
        "long the run of losses.",
        "If betMultiple is a field, win() has to reset both. A property needs no resetting.",
    ],
)
def test_win_resets(student):
    """Every win starts the count afresh."""
    student.expect_all(RESETS)
    student.expect_all(LOST_AGAIN)


@rule(
    points=1,
    hint=[
        "Overriding a method replaces it: the superclass's version runs only if you call it.",
        "Call super().win(bet) in CrapsMartingale.win(), and leave the stake alone otherwise.",
    ],
)
def test_martingale_is_paid(student):
    """A Martingale player is paid for a win, and pays nothing more for a loss."""
    student.run(f"{SEAT}\nplayer.lose(Bet(25, PASS_LINE))")
    student.expect("player.stake", 100)
    student.run("player.win(Bet(25, PASS_LINE))")
    student.expect("player.stake", 150)


@rule(
    points=1,
    hint=[
        "The game calls lose() once for each lost bet, and every call counts.",
        "Do not look at which bet it was: the line bet and the odds bet each add one.",
    ],
)
def test_seven_out_counts_twice(student):
    """A seven-out with both bets counts as two losses."""
    student.expect_all(SEVEN_OUTS)


@rule(
    points=1,
    hint=[
        "Only the odds bet doubles. The line bet follows the rules of CrapsPlayerPass.",
        "Share the code: on a come-out roll, call the method that makes that player's line bet.",
    ],
)
def test_same_line_bet(student):
    """The line bet is always the table minimum, even after losses."""
    student.expect_all(LINE_BETS)
    student.expect_all(LINE_TWICE)


@rule(
    points=1,
    hint=[
        "The odds bet is this table's minimum times betMultiple, on the outcome for this point.",
        "Ask self.table.game.pointOutcome() each time: the odds differ from point to point.",
    ],
)
def test_odds_bet(student):
    """With a point, the player bets minimum * betMultiple on the odds."""
    student.expect_all(ODDS_BETS)


@rule(
    points=1,
    hint=[
        "An odds bet stays on the table until the point or a 7 is thrown. One is enough.",
        "Look through the table for a bet whose outcome is pointOutcome().",
    ],
)
def test_one_odds_bet(student):
    """Each point gets one odds bet, however long it lasts."""
    student.expect_all(ONE_ODDS_BET)


@rule(
    points=0.5,
    hint=[
        "A player can arrive while there is a point, and then has no line bet to back.",
        "Look for a bet on PASS_LINE before you place the odds bet.",
    ],
)
def test_odds_need_a_line_bet(student):
    """There is no odds bet without a line bet."""
    student.expect_all(NO_LINE_BET)


@rule(
    points=1,
    hint=[
        "Once roundsToGo is zero there is no new bet of any kind, even while a line bet is live.",
        "playing() is the wrong test here, since a live bet keeps it true. Look at roundsToGo.",
    ],
)
def test_no_odds_out_of_time(student):
    """The player takes odds in the last round, and not after it."""
    student.expect_all(OUT_OF_TIME)


@rule(
    points=1,
    hint=[
        "A player who cannot afford the doubled bet bets all the whole dollars that they have.",
        "min() picks the smaller of two amounts, and math.floor() drops a part of a dollar.",
    ],
)
def test_cut_to_the_stake(student):
    """The odds bet is cut to the whole dollars in the stake."""
    student.expect_all(CUT_TO_STAKE)


@rule(
    points=1,
    hint=[
        "The limit is for all the bets together, so the line bet uses up some of it.",
        "The room left is table.limit minus the amounts of the live bets. Bet no more than that.",
    ],
)
def test_cut_to_the_limit(student):
    """The odds bet is cut to the room under the table's limit."""
    student.expect_all(CUT_TO_LIMIT)


@rule(
    points=0.5,
    hint=[
        "Cut the bet first, and only then compare it with the table minimum.",
        "Exactly the minimum is allowed. With less, place nothing and return False.",
    ],
)
def test_cut_below_the_minimum(student):
    """An odds bet that is cut below the minimum is not placed."""
    student.expect_all(CUT_TO_NOTHING)


@rule(
    points=0.5,
    hint=[
        "An odds bet is paid for like any other, and only if it is placed.",
        "Let one helper method place and pay for every bet, so that none is forgotten.",
    ],
)
def test_odds_bet_is_paid_for(student):
    """The price of each Martingale bet leaves the stake when the bet is placed."""
    student.expect_all(PRICES, same=given_the_bets)
    for name in filter(student.passed, EDGES):
        student.expect_all(EDGE_PRICES[name])


@rule(
    points=1,
    hint=[
        "Return True after a line bet or an odds bet, and False on every other path.",
        "If you call super().placeBets(), return its answer too.",
    ],
)
def test_martingale_reports_its_bet(student):
    """The Martingale's placeBets() returns whether it placed a bet."""
    student.expect_all(RETURNS, same=given_the_bets)
    for name in filter(student.passed, EDGES):
        student.expect_all(EDGE_RETURNS[name])


@rule(
    points=0.5,
    hint=[
        "A Martingale player stays or leaves by the same rule as any other, whatever its losses.",
        "It needs no playing() of its own. If the checks of that method fail, fix them first.",
    ],
)
def test_martingale_playing(student):
    """A Martingale player leaves when any other player would."""
    student.expect_all(LEAVES)


@rule(
    points=1,
    hint=[
        "Fix any other failing check first: this one uses all the rules together.",
        "Then replay these lines one game.cycle(player) at a time, and print "
        "the stake and the table.",
    ],
)
def test_martingale_sessions(student):
    """Whole Martingale games end with the right stake, count of losses and bets."""
    student.expect_all(SESSIONS)
