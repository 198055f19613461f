"""Hidden checks of CrapsPlayerPass. Each has a scene in which a bet is due, so idling fails."""

from fractions import Fraction
from functools import partial

from craps_scenes import MINIMUMS, PASS, POINTS, Scene, cases, given_the_bets, sessions

from grader import check

rule = partial(check, category="CrapsPlayerPass", needs="test_fields")
bets = partial(cases, PASS, bets=1)

FIRST = [Scene(minimum=minimum, stake=stake) for stake in (100, 37) for minimum in MINIMUMS]
LATER = [Scene(totals) for totals in ([7], [2], [3, 12], [4, 4], [9, 7], [11, 6, 8, 7])]
POINT_ON = [Scene([7], (100, 5))] + [
    Scene([point], (100, 5), stake=stake, rounds=rounds)
    for stake, rounds in ((100, 5), (0, 0))
    for point in POINTS
]
LAST_ROUND = [Scene(stake=100, rounds=rounds) for rounds in (5, 1, 0, 2)]
LAST_DOLLARS = [Scene(stake=stake) for stake in (11, 10, 9, 0, Fraction(19, 2), Fraction(21, 2))]
LAST_DOLLARS += [Scene(stake=stake, minimum=25) for stake in (24, 10)]
CLEAR_CUT = [
    Scene(totals, then)
    for totals in ([], [7], [4])
    for then in ((100, 5), (37, 5), (100, 0), (5, 5))
]

AMOUNTS = bets(FIRST, "str(table)"), bets(LATER, "str(table)")
PRICES = bets(CLEAR_CUT, "player.stake", "str(table)")
TWICE = cases(PASS, [Scene(stake=100), Scene(stake=0, rounds=0)], "str(table)", bets=2)
WITH_POINT = bets(POINT_ON, "str(table)")
OUT_OF_TIME = bets(LAST_ROUND, "str(table)")
OUT_OF_MONEY = bets(LAST_DOLLARS, "str(table)")
RETURNS = bets(CLEAR_CUT, "placed", "str(table)")
RETURNS_WITH_POINT = bets(POINT_ON, "placed")
SESSIONS = cases(PASS, sessions(), "player.stake", "player.roundsToGo", "str(table)")


@rule(
    points=2,
    hint=[
        "The bet is the minimum of this table, which is not always 10, on every come-out roll.",
        "Place Bet(self.table.minimum, PASS_LINE) with self.table.placeBet().",
    ],
)
def test_line_bet(student):
    """On each come-out roll, the player bets the table minimum on the Pass Line."""
    for amounts in AMOUNTS:
        student.expect_all(amounts)


@rule(
    points=1,
    hint=[
        "placeBets() can be called twice before a throw. The second call has nothing to do.",
        "Look through the table for a bet whose outcome is PASS_LINE.",
    ],
)
def test_one_line_bet(student):
    """There is never a second line bet."""
    student.expect_all(TWICE)


@rule(
    points=1,
    hint=[
        "A line bet is made on a come-out roll only, and this player makes no other bet.",
        "An empty table does not prove that it is a come-out roll. Ask table.game.pointOutcome().",
    ],
)
def test_no_bet_with_a_point(student):
    """While there is a point, the player makes no new bet."""
    student.expect_all(WITH_POINT)


@rule(
    points=1,
    hint=[
        "placeBets() has to look at roundsToGo itself: the game calls it even when time is up.",
        "With one round to go, a player still bets.",
    ],
)
def test_no_line_bet_out_of_time(student):
    """The player bets in the last round, and not after it."""
    student.expect_all(OUT_OF_TIME)


@rule(
    points=1,
    hint=[
        "The table does not know the stake, so placeBets() has to check it before it bets.",
        "A stake of exactly the table minimum is enough. With less, place "
        "nothing and return False.",
    ],
)
def test_no_line_bet_out_of_money(student):
    """The player bets only if the stake covers the bet."""
    student.expect_all(OUT_OF_MONEY)


@rule(
    points=2,
    hint=[
        "table.placeBet() takes no money. The player pays, once, and only for a "
        "bet that is placed.",
        "Subtract bet.price() from self.stake right after placing the bet.",
    ],
)
def test_line_bet_is_paid_for(student):
    """The price of a line bet leaves the stake when the bet is placed."""
    student.expect_all(PRICES, same=given_the_bets)


@rule(
    points=1,
    hint=[
        "Every path through placeBets() has to end in True or False.",
        "A method that reaches its end without a return statement returns None.",
    ],
)
def test_pass_reports_its_bet(student):
    """placeBets() returns whether it placed a bet."""
    student.expect_all(RETURNS, same=given_the_bets)
    if student.passed("test_no_bet_with_a_point"):
        student.expect_all(RETURNS_WITH_POINT)


@rule(
    points=1,
    hint=[
        "Fix any other failing check first: this one uses all the rules together.",
        "Then replay these lines one game.cycle(player) at a time. Only the "
        "game lowers roundsToGo.",
    ],
)
def test_pass_sessions(student):
    """Whole games end with the right stake, rounds and bets."""
    student.expect_all(SESSIONS)
