"""How often two hole cards hold up, once all five board cards are out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from random import Random

from evaluator import strength

Counts = tuple[int, int, int]


def _unseen(hole: Sequence[int], board: Sequence[int]) -> list[int]:
    return sorted(set(range(52)) - {*hole, *board})


def _tally(mine: int, rivals: Iterable[int]) -> Counts:
    """Count the results, given the strongest opponent in each deal."""
    signs = Counter((mine > rival) - (mine < rival) for rival in rivals)
    return signs[1], signs[0], signs[-1]


def exact_odds(hole: Sequence[int], board: Sequence[int], opponents: int) -> Counts:
    """Count every deal to one or two opponents."""
    if opponents > 2:
        raise NotImplementedError("one or two opponents only")
    rated = {
        frozenset(pair): strength([*pair, *board])
        for pair in combinations(_unseen(hole, board), 2)
    }
    if opponents == 1:
        rivals = rated.values()
    else:
        rivals = (max(rated[p], rated[q]) for p, q in combinations(rated, 2) if p.isdisjoint(q))
    return _tally(strength([*hole, *board]), rivals)


def estimate_odds(
    hole: Sequence[int], board: Sequence[int], opponents: int, trials: int, rng: Random
) -> Counts:
    """Deal at random `trials` times."""
    deck = _unseen(hole, board)

    def strongest_rival() -> int:
        dealt = rng.sample(deck, 2 * opponents)
        holdings = zip(dealt[::2], dealt[1::2])
        return max(strength([*held, *board]) for held in holdings)

    return _tally(strength([*hole, *board]), (strongest_rival() for _ in range(trials)))
