"""The handout's rules once more, on plain numbers. It shares no code with the game or a player."""

from dataclasses import dataclass
from fractions import Fraction

ODDS = {4: (2, 1), 5: (3, 2), 6: (6, 5), 8: (6, 5), 9: (3, 2), 10: (2, 1)}


@dataclass
class Model:
    martingale: bool
    minimum: int
    limit: int
    money: int | Fraction
    rounds: int
    point: int = 0
    line: int = 0
    odds: int = 0
    losses: int = 0
    placed: bool = False

    def bet(self) -> None:
        before = self.line + self.odds
        if self.rounds and not self.point and not self.line and self.money >= self.minimum:
            self.line = self.minimum
        elif self.rounds and self.martingale and self.point and self.line and not self.odds:
            amount = min(self.minimum << self.losses, self.money // 1, self.limit - self.line)
            self.odds = amount if amount >= self.minimum else 0
        self.money -= self.line + self.odds - before
        self.placed = self.line + self.odds > before

    def throw(self, total: int) -> None:
        self.bet()
        self.rounds -= self.rounds > 0
        if total in ((self.point,) if self.point else (7, 11)):
            wins, to = ODDS.get(self.point, (0, 1))
            self.money += 2 * self.line + Fraction(self.odds * (wins + to), to)
            self.losses = 0 if self.line else self.losses
        elif total in ((7,) if self.point else (2, 3, 12)):
            self.losses += bool(self.line) + bool(self.odds)
        else:
            self.point = self.point or total
            return
        self.point = self.line = self.odds = 0

    @property
    def stake(self) -> int | Fraction:
        return int(self.money) if self.money.denominator == 1 else self.money

    @property
    def playing(self) -> bool:
        return bool(self.line) or (self.rounds > 0 and self.money >= self.minimum)

    @property
    def table(self) -> str:
        bets = [f"${self.line} on Pass Line (1:1)"] if self.line else []
        if self.odds:
            wins, to = ODDS[self.point]
            bets.append(f"${self.odds} on Pass Line Odds ({wins}:{to})")
        return ", ".join(bets) or "no bets"
