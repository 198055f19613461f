"""How often two hole cards win, tie and lose on a full board. README.md has the rules.

Cards are ints from 0 to 51. To rate seven of them, use `from evaluator import strength`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from random import Random

from evaluator import strength


def _unseen(hole: Sequence[int], board: Sequence[int]) -> list[int]:
    return sorted(set(range(52)) - {*hole, *board})


def _tally(mine: int, rivals: Iterable[int]) -> tuple[int, int, int]:
    """Count (win, tie, lose), given the strongest opponent of each deal."""
    signs = Counter((mine > rival) - (mine < rival) for rival in rivals)
    return signs[1], signs[0], signs[-1]


def _strongest(deal: list[int], board: Sequence[int]) -> int:
    """Rate the best opponent, where each holds two cards of the deal."""
    return max(strength([*deal[i : i + 2], *board]) for i in range(0, len(deal), 2))


def exact_odds(hole: Sequence[int], board: Sequence[int], opponents: int) -> tuple[int, int, int]:
    """Count every possible deal to one or two opponents, and return (win, tie, lose).

    You win if you beat every opponent. You tie if nobody beats you and someone equals you.
    Two opponents never share a card, and swapping their hands does not make a new deal.

    >>> from notation import parse
    >>> board = parse("K♦ 9♣ 7♥ 4♠ 2♦")
    >>> tuple(exact_odds(parse("A♠ K♥"), board, 1))
    (890, 6, 94)
    >>> tuple(exact_odds(parse("9♠ 9♥"), board, 1))
    (987, 0, 3)
    """
    if opponents > 2:
        raise NotImplementedError("only one or two opponents")
    rated = [({*pair}, strength([*pair, *board])) for pair in combinations(_unseen(hole, board), 2)]
    if opponents == 1:
        rivals = (score for _, score in rated)
    else:
        rivals = (max(x, y) for (a, x), (b, y) in combinations(rated, 2) if a.isdisjoint(b))
    return _tally(strength([*hole, *board]), rivals)


def estimate_odds(
    hole: Sequence[int], board: Sequence[int], opponents: int, trials: int, rng: Random
) -> tuple[int, int, int]:
    """Deal to one to nine opponents `trials` times, and return the counts (win, tie, lose).

    The counts add up to `trials`. Every trial is a fresh, fair deal, and `rng` is the only
    source of random numbers.

    >>> from random import Random
    >>> from notation import parse
    >>> tuple(estimate_odds(parse("A♥ K♥"), parse("Q♥ J♥ T♥ 4♠ 2♦"), 3, 100, Random(1)))
    (100, 0, 0)
    >>> tuple(estimate_odds(parse("4♠ 2♦"), parse("A♥ K♥ Q♥ J♥ T♥"), 9, 50, Random(1)))
    (0, 50, 0)
    """
    deck = _unseen(hole, board)
    deals = (rng.sample(deck, 2 * opponents) for _ in range(trials))
    return _tally(strength([*hole, *board]), (_strongest(deal, board) for deal in deals))
