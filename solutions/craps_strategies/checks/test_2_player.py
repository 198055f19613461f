"""The player. A Spy advises it, so that a mistake in a system costs nothing more here."""

import random
from fractions import Fraction

import pytest
import rules
from rules import Visit

from grader import Cases, check

SETUP = """\
table = CrapsTable(minimum=$minimum, limit=$limit)
game = CrapsGame(Dice.scripted($totals), table)
spy = Spy($multiples)
player = StrategyPlayer(table, spy)
player.stake, player.roundsToGo = $stake, $rounds
game.play(player, $throws)"""
QUESTIONS = {
    "amounts": "[bet.amount for bet in table]",
    "heard": "spy.heard",
    "stake": "player.stake",
    "playing": "bool(player.playing())",
}


def cases(visits, *questions):
    inputs = dict(zip(Visit._fields, zip(*visits, strict=True), strict=True))
    endings = [rules.play(visit) for visit in visits]
    return Cases(
        setup=SETUP,
        inputs={**inputs, "throws": [len(visit.totals) for visit in visits]},
        expect={QUESTIONS[name]: [getattr(end, name) for end in endings] for name in questions},
    )


def throws(rng, count):
    return [rng.randint(1, 6) + rng.randint(1, 6) for _ in range(count)]


def random_visit(rng, count):
    minimum = rng.choice([1, 5, 10, 25])
    limit, stake = minimum * rng.randint(2, 12), minimum * rng.randint(2, 30) + rng.randint(0, 4)
    multiples = [rng.randint(1, 9) for _ in range(3)]
    return Visit(throws(rng, count), multiples, minimum, limit, stake, rng.randint(1, 2 * count))


def seat(student, totals, strategy, stake=500, rounds=99):
    student.run(
        "table = CrapsTable(minimum=10, limit=300)\n"
        f"game = CrapsGame(Dice.scripted({totals}), table)\n"
        f"player = StrategyPlayer(table, {strategy})\n"
        f"player.stake, player.roundsToGo = {stake}, {rounds}"
    )


SIZES = cases(
    [Visit([point, 3], [size]) for size in (3, 1) for point in rules.ODDS]
    + [Visit([4, 3], [4], minimum=5), Visit([6, 3], [2], minimum=25), Visit([9], [3])]
    + [Visit([4, 3, 11, 5], [2]), Visit([4, 4, 5, 3], [2, 6]), Visit([4, 7, 5, 3], [5, 2])],
    "amounts",
)
NEWS = cases(
    [Visit(totals, [2]) for totals in ([4, 4], [4, 7], [7], [2], [4, 3], [6, 6, 12, 11, 9, 7])]
    + [Visit([4, end], [1]) for end in (4, 7)]  # The odds bet is as large as the line bet.
    + [Visit([4, end], [9], stake=stake) for end in (4, 7) for stake in (35, 15)]
    + [Visit([4, 4], [2], rounds=1), Visit([4, 7], [2], limit=15)],
    "heard",
)
LIMITS = cases(
    [Visit([4, 3], [9], limit=limit) for limit in (50, 101, 100, 99, 20, 19, 10)]
    + [Visit([8, 3], [50], minimum=25, limit=1000, stake=5000)],
    "amounts",
)
STAKES = cases(
    [Visit([4, 3], [5], stake=stake) for stake in (45, 61, 60, 59, 20, 19, 10, 9)]
    + [Visit([4, 3], [5], stake=Fraction(fifths, 5)) for fifths in (161, 164, 99)],
    "amounts",
)
RNG = random.Random(6)
SESSIONS = cases(
    [Visit(totals, [3]) for totals in ([7], [2], [4, 4], [4, 7], [5, 5], [6, 6])]
    + [Visit([4, 3], [3], rounds=rounds) for rounds in (0, 1, 2)]
    + [random_visit(RNG, count) for count in range(3, 33)],
    "stake",
    "playing",
)
LONG_VISIT = Visit(throws(RNG, 60), [], stake=2000)


@check(
    points=2,
    category="StrategyPlayer",
    hint=[
        "Ask the strategy again for each odds bet, and place only one for each point.",
        "The amount is self.table.minimum * self.strategy.multiple().",
    ],
)
def test_odds_size(student):
    """The odds bet is the table minimum times the strategy's multiple."""
    student.expect_all(SIZES)


@check(
    points=2,
    category="StrategyPlayer",
    hint=[
        "A settled point calls win() or lose() twice: for the line bet, then for the odds bet.",
        "Tell the strategy only if bet.outcome != PASS_LINE. pointOutcome() is None by then.",
    ],
)
def test_news(student):
    """The strategy hears once of each odds bet, and of nothing else."""
    student.expect_all(NEWS)


@check(
    points=1,
    category="StrategyPlayer",
    hint=["The line bet is on the table too.", "The room is the limit less the live bets."],
)
def test_cut_to_limit(student):
    """The odds bet is cut to fit the table's limit."""
    student.expect_all(LIMITS)


@check(
    points=1,
    category="StrategyPlayer",
    hint=[
        "A player who cannot afford the whole bet still bets what they can.",
        "The stake can be a Fraction. math.floor() gives its whole dollars.",
    ],
)
def test_cut_to_stake(student):
    """The odds bet is cut to the whole dollars of the stake."""
    student.expect_all(STAKES)


@check(
    points=1,
    category="StrategyPlayer",
    hint=[
        "Every path through placeBets() has to return True or False.",
        "Pass on what super().placeBets() or _tryBet() returns. An odds bet needs a line bet.",
    ],
)
@pytest.mark.parametrize(
    ("stake", "throws", "then", "placed"),
    [
        (500, 0, 500, [True, False]),
        (500, 1, 490, [True, False]),
        (500, 1, 9, [False, False]),
        (0, 1, 500, [False, False]),
    ],
)
def test_returns(student, stake, throws, then, placed):
    """placeBets() returns whether it placed a bet."""
    seat(student, [4], "Flat(2)", stake)
    student.run(f"game.play(player, {throws})\nplayer.stake = {then}")
    student.expect("[player.placeBets(), player.placeBets()]", placed)


@check(
    points=2,
    category="StrategyPlayer",
    hint=[
        "Money and time work as for any craps player, so let the superclass see to them.",
        "win() needs super().win(bet) for both kinds of bet. _tryBet() pays and checks the rounds.",
    ],
)
def test_sessions(student):
    """Over a session, the player pays, collects and stops as any craps player does."""
    student.expect_all(SESSIONS)


@check(
    points=1,
    category="StrategyPlayer",
    hint=[
        "The player must not care what class its strategy has.",
        "Call multiple(), win() and lose() only. Leave out isinstance() and `if strategy`.",
    ],
)
def test_stranger(student):
    """The player follows a strategy that it has never seen."""
    student.run(
        "class Ladder:\n"
        "    rung = 4\n"
        "    def multiple(self): return self.rung\n"
        "    def win(self): self.rung -= 1\n"
        "    def lose(self): self.rung += 3\n"
        "    def __bool__(self): return False\n"
    )
    seat(student, [4, 7, 5, 5, 6, 3], "Ladder()")
    student.run("game.play(player, 6)")
    student.expect(QUESTIONS["amounts"], [10, 60])


@check(
    points=1,
    category="StrategyPlayer",
    hint=[
        "The caller may set player.strategy at any time.",
        "Keep the object itself in self.strategy, and go through that field every time.",
    ],
)
def test_swap(student):
    """The player asks and tells whichever strategy is in its field now."""
    student.run("old, new = Spy([2]), Spy([7, 5])")
    seat(student, [4, 4, 6, 3, 7, 8, 3], "old")
    student.expect("player.strategy is old", True)
    student.run("game.play(player, 4)\nplayer.strategy = new\ngame.play(player, 3)")
    student.expect(f"old.heard, new.heard, {QUESTIONS['amounts']}", ("W", "L", [10, 50]))


@check(
    points=1,
    category="StrategyPlayer",
    needs=[
        "test_1326_wins",
        "test_1326_losses",
        "test_fibonacci_wins",
        "test_cancellation_wins",
        "test_sessions",
    ],
    hint=[
        "The parts work alone. Does the player treat one of your systems in a special way?",
        "The player needs no code for any one system.",
    ],
)
@pytest.mark.parametrize("name", rules.SYSTEMS)
def test_together(student, name):
    """The player follows each of your three systems through a long session."""
    seat(student, LONG_VISIT.totals, f"{name}()", LONG_VISIT.stake)
    student.run(f"game.play(player, {len(LONG_VISIT.totals)})")
    student.expect("player.stake", rules.play(LONG_VISIT, rules.SYSTEMS[name]).stake)
