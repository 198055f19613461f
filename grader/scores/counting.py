"""Which of a student's attempts counts."""

from collections.abc import Iterable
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


def counting(attempts: Iterable[W]) -> W | None:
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
