"""What a betting strategy is, and tools for trying one. Read this file, but leave it as it is."""

from abc import ABC, abstractmethod


class BettingStrategy(ABC):
    """Decides how much to bet, from past wins and losses. It knows nothing of craps or money."""

    @abstractmethod
    def multiple(self) -> int:
        """Return how many times the table minimum the next bet should be. Change nothing."""

    @abstractmethod
    def win(self) -> None:
        """Hear that a bet has won."""

    @abstractmethod
    def lose(self) -> None:
        """Hear that a bet has lost."""


class Flat(BettingStrategy):
    """No system at all: the same bet, whatever happens.

    >>> trace(Flat(2), "WL")
    [2, 2, 2]
    """

    def __init__(self, size: int = 1) -> None:
        self.size = size

    def multiple(self) -> int:
        return self.size

    def win(self) -> None:
        """A win changes nothing."""

    def lose(self) -> None:
        """Nor does a loss."""


class Spy(BettingStrategy):
    """For testing a player. It writes down what it hears, and asks for the multiples in turn.

    >>> spy = Spy([5, 2])
    >>> trace(spy, "WLL")
    [5, 2, 5, 2]
    >>> spy.heard
    'WLL'
    """

    def __init__(self, multiples: list[int]) -> None:
        self.multiples = multiples
        self.heard = ""

    def multiple(self) -> int:
        return self.multiples[len(self.heard) % len(self.multiples)]

    def win(self) -> None:
        self.heard += "W"

    def lose(self) -> None:
        self.heard += "L"


def trace(strategy: BettingStrategy, results: str) -> list[int]:
    """Return a strategy's multiple now, and after each result: W is a win and L is a loss."""
    if set(results) - {"W", "L"}:
        raise ValueError(f"Write the results with W and L only, such as 'WLL', not {results!r}.")
    multiples = [strategy.multiple()]
    for result in results:
        if result == "W":
            strategy.win()
        else:
            strategy.lose()
        multiples.append(strategy.multiple())
    return multiples
