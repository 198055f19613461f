"""How often two hole cards win, tie and lose on a full board. README.md has the rules.

Cards are ints from 0 to 51. To rate seven of them, use `from evaluator import strength`.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import comb
from random import Random

from evaluator import strength

Pair = tuple[int, int]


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
    mine = strength([*hole, *board])
    theirs = {pair: strength([*pair, *board]) for pair in combinations(_unseen(hole, board), 2)}
    weaker = [pair for pair in theirs if theirs[pair] < mine]
    no_stronger = [pair for pair in theirs if theirs[pair] <= mine]
    win = _count_deals(weaker, opponents)
    unbeaten = _count_deals(no_stronger, opponents)
    total = _count_deals(list(theirs), opponents)
    return win, unbeaten - win, total - unbeaten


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
    ours = strength([*hole, *board])
    deck = _unseen(hole, board)
    wins = ties = losses = 0
    for _ in range(trials):
        dealt = rng.sample(deck, 2 * opponents)
        hands = [dealt[first : first + 2] for first in range(0, len(dealt), 2)]
        best = max(strength([*hand, *board]) for hand in hands)
        if ours > best:
            wins += 1
        elif ours == best:
            ties += 1
        else:
            losses += 1
    return wins, ties, losses


def _unseen(hole: Sequence[int], board: Sequence[int]) -> list[int]:
    seen = {*hole, *board}
    return [card for card in range(52) if card not in seen]


def _count_deals(pairs: list[Pair], opponents: int) -> int:
    """Count the ways to choose one of `pairs` for each opponent with no card used twice.

    Rather than list the choices, count them all and take away those that clash.

    >>> _count_deals([(0, 1), (1, 2), (2, 3)], 2)
    1
    """
    if opponents == 1:
        return len(pairs)
    partners: defaultdict[int, set[int]] = defaultdict(set)
    for a, b in pairs:
        partners[a].add(b)
        partners[b].add(a)
    clashes = sum(comb(len(cards), 2) for cards in partners.values())  # two pairs, one card
    if opponents == 2:
        return comb(len(pairs), 2) - clashes
    if opponents == 3:
        return comb(len(pairs), 3) - clashes * (len(pairs) - 2) + _overcounted(pairs, partners)
    raise NotImplementedError("Exact odds are for one, two or three opponents.")


def _overcounted(pairs: list[Pair], partners: dict[int, set[int]]) -> int:
    """Count what must be put back, since three pairs were taken away once for each clash.

    A chain (ab, bc, cd) has two clashes. A star (ab, ac, ad) and a ring (ab, bc, ca) have three.
    """
    stars = sum(comb(len(cards), 3) for cards in partners.values())
    rings = sum(len(partners[a] & partners[b]) for a, b in pairs) // 3
    chains = sum((len(partners[a]) - 1) * (len(partners[b]) - 1) for a, b in pairs) - 3 * rings
    return chains + 2 * (stars + rings)
