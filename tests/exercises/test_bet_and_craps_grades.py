"""What the first two exercises' checks make of work that `grader verify` does not try."""

import json

import pytest

IDLE = {
    "bet": """
from fractions import Fraction
class Bet:
    def __init__(self, *args): pass
    def price(self): return 21
    def winAmount(self): return 30
    def loseAmount(self): return 10
    def setOutcome(self, outcome): pass
class CommissionBet(Bet): pass
""",
    "craps_player": """
class Player:
    lossCount, betMultiple = 0, 1
    def __init__(self, *args): pass
    def playing(self): return True
    def placeBets(self): return False
    def win(self, bet): pass
    def lose(self, bet): pass
class CrapsPlayer(Player): pass
class CrapsPlayerPass(CrapsPlayer): pass
class CrapsMartingale(CrapsPlayer): pass
""",
}

# These are right, but stay out of correct/, where they would set aside students' sensible tests
# that pass arguments by name or put a bet on the table themselves.
UNUSUAL = {
    "bet": """
from decimal import Decimal
from fractions import Fraction
class Bet:
    __slots__ = ("amount", "_on")
    def __init__(self, dollars, on, /): self.amount, self._on = dollars, on
    outcome = property(lambda self: self._on)
    def setOutcome(self, target, /): self._on = target
    def price(self): return self.amount
    loseAmount = price
    def winAmount(self): return self.amount * (self._on.odds + 1)
class CommissionBet(Bet):
    vig = Decimal("0.05")
    def price(self):
        fee = round(float(self.vig) * self.amount * min(1.0, float(self._on.odds)), 9)
        return self.amount + int(fee) + (fee % 1 > 0)
""",
    "craps_player": """
import abc
from craps import *
class Player(abc.ABC):
    @abc.abstractmethod
    def placeBets(self): pass
class CrapsPlayer(Player):
    def __init__(self, t, /): self.table, self.game, self.mine = t, t.game, set()
    def playing(self): return self.mine or self.roundsToGo and self.stake >= self.table.minimum
    def lose(self, b, /): self.mine.discard(b)
    def win(self, b, /):
        self.mine.discard(b)
        self.stake += b.winAmount()
    def put(self, units, outcome):
        room = self.table.limit - sum(b.amount for b in self.mine)
        bet = Bet(min(units * self.table.minimum, int(self.stake), room), outcome)
        if not self.roundsToGo or bet.amount < self.table.minimum: return False
        self.table.placeBet(bet)
        self.mine.add(bet)
        self.stake -= bet.price()
        return True
class CrapsPlayerPass(CrapsPlayer):
    def placeBets(self):
        return not self.mine and not self.game.pointOutcome() and self.put(1, PASS_LINE)
class CrapsMartingale(CrapsPlayerPass):
    lossCount = 0
    betMultiple = property(lambda self: 2 ** self.lossCount)
    def placeBets(self):
        point = self.game.pointOutcome()
        if point and len(self.mine) == 1: return self.put(self.betMultiple, point)
        return super().placeBets()
    def win(self, b, /): super().win(b); self.lossCount = 0
    def lose(self, b, /): super().lose(b); self.lossCount += 1
""",
}


@pytest.fixture
def grade(cli, tmp_path):
    def run(exercise, source):
        (tmp_path / f"{exercise}.py").write_text(source, encoding="utf-8")
        result = json.loads(cli("grade", exercise, str(tmp_path), "--json", "--no-locate").stdout)
        assert result["status"] == "graded"
        return result

    return run


@pytest.mark.parametrize("exercise", IDLE)
def test_constant_answers_earn_nothing(grade, exercise):
    assert grade(exercise, IDLE[exercise])["points"] == 0


@pytest.mark.parametrize("exercise, points", [("bet", 28), ("craps_player", 44)])
def test_an_unusual_solution_without_tests_earns_all_the_rest(grade, exercise, points):
    assert grade(exercise, UNUSUAL[exercise])["points"] == points
