"""Time for the rows of tables that are not core rows. Running out of it costs no points."""

from collections.abc import Callable
from dataclasses import dataclass

_GLANCE_SECONDS = 0.07  # before a run's speed is judged


@dataclass
class Pace:
    seconds: float  # for all tables together
    extra: float = 0  # for a large dataset, which may have all of it
    spent: float = 0
    rows_run: int = 0
    rows_total: int = 0

    @property
    def left(self) -> float:
        return self.seconds + self.extra - self.spent

    def allowance(self) -> float:
        """What the next run may take. Half is kept for the tables that come after it."""
        return self.left - min(self.left, self.seconds) / 2


class Timer:
    """Decides, at each pause of one table's run, whether it goes on."""

    def __init__(self, pace: Pace, rows: int, clock: Callable[[], float]) -> None:
        self._pace, self._rows_left, self._clock = pace, rows, clock
        self._last = clock()
        self._deadline = self._last + pace.allowance()
        self._first: tuple[float, int] | None = None  # the time and the rows left, at a first pause
        self.go_on = pace.left > 0

    def count(self, rows: int) -> None:
        """The first rows say nothing about speed: they may have built tables for the rest."""
        now, pace = self._clock(), self._pace
        pace.spent += min(now - self._last, max(pace.left, 0))
        self._last, self._rows_left = now, self._rows_left - rows
        self._first = since, rows_then = self._first or (now, self._rows_left)
        needed = 0.0
        if now - since >= _GLANCE_SECONDS:
            needed = (now - since) * self._rows_left / (rows_then - self._rows_left)
        self.go_on = now + needed <= self._deadline
