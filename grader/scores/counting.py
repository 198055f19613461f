"""Which of a student's attempts counts."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar


class Work(Protocol):
    @property
    def refusal(self) -> str: ...
    @property
    def way(self) -> str: ...
    @property
    def order(self) -> float: ...
    @property
    def serial(self) -> int: ...


W = TypeVar("W", bound=Work)


def in_the_running(
    attempts: Iterable[W], is_late: Callable[[W], bool], is_best: bool, picked: W | None
) -> list[W]:
    """Those of which the highest score counts, the latest first.

    That is the last one that was on time, and all after it: so late work never lowers a score.
    With `is_best` it is all of them. What staff have `picked` comes before all the `attempts`.
    """
    left, found = list(attempts), list[W]()
    while (attempt := _latest(left)) is not None:
        if attempt.refusal:
            if found or picked:
                break
            return [attempt]
        found.append(attempt)
        if not (is_best or is_late(attempt)):
            return found
        left.remove(attempt)
    return [*found, picked] if picked else found


def _latest(attempts: Iterable[W]) -> W | None:
    """The latest, whichever was read first. Where no time tells, the one that was read last."""
    current = None
    for attempt in attempts:
        if current is None or _replaces(attempt, current):
            current = attempt
    return current


def _replaces(new: Work, current: Work) -> bool:
    if current.refusal:
        return True
    if new.refusal and new.way != "download":  # the student is told, and can hand in again
        return False
    if new.order and current.order:
        return new.order >= current.order
    return not 0 < new.serial < current.serial
