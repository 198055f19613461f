"""How often two hole cards hold up, once all five board cards are out. README.md has the rules.

Cards are ints from 0 to 51. To rate seven of them, use `from evaluator import strength`.
"""

from collections.abc import Sequence
from itertools import combinations
from random import Random

from evaluator import strength


def unseen_cards(hole: Sequence[int], board: Sequence[int]) -> list[int]:
    """Return the 45 cards that an opponent might hold."""
    return [card for card in range(52) if card not in hole and card not in board]


def result(mine: int, others: list[int]) -> str:
    """Say how my strength does against the strengths of the opponents."""
    if max(others) > mine:
        return "lose"
    if mine in others:
        return "tie"
    return "win"


def exact_odds(hole: Sequence[int], board: Sequence[int], opponents: int) -> tuple[int, int, int]:
    """Count every possible deal to one or two opponents, and return (win, tie, lose).

    A win beats every opponent. A tie is beaten by none and equalled by one or more.
    Two opponents never share a card, and swapping their hands does not make a new deal.

    >>> from notation import parse
    >>> board = parse("K♦ 9♣ 7♥ 4♠ 2♦")
    >>> tuple(exact_odds(parse("A♠ K♥"), board, 1))
    (890, 6, 94)
    >>> tuple(exact_odds(parse("9♠ 9♥"), board, 1))
    (987, 0, 3)
    """
    mine = strength([*hole, *board])
    pairs = []
    for pair in combinations(unseen_cards(hole, board), 2):
        pairs.append((set(pair), strength([*pair, *board])))
    results = []
    if opponents == 1:
        for _, theirs in pairs:
            results.append(result(mine, [theirs]))
    else:
        for (cards1, first), (cards2, second) in combinations(pairs, 2):
            if not cards1 & cards2:
                results.append(result(mine, [first, second]))
    return results.count("win"), results.count("tie"), results.count("lose")


def estimate_odds(
    hole: Sequence[int], board: Sequence[int], opponents: int, trials: int, rng: Random
) -> tuple[int, int, int]:
    """Deal to one to nine opponents `trials` times, and return the counts (win, tie, lose).

    The counts add up to `trials`. Every trial is a fresh, fair deal, and `rng` is the only
    source of chance.

    >>> from random import Random
    >>> from notation import parse
    >>> tuple(estimate_odds(parse("A♥ K♥"), parse("Q♥ J♥ T♥ 4♠ 2♦"), 3, 100, Random(1)))
    (100, 0, 0)
    >>> tuple(estimate_odds(parse("4♠ 2♦"), parse("A♥ K♥ Q♥ J♥ T♥"), 9, 50, Random(1)))
    (0, 50, 0)
    """
    mine = strength([*hole, *board])
    counts = {"win": 0, "tie": 0, "lose": 0}
    for _ in range(trials):
        deck = unseen_cards(hole, board)
        others = []
        for _ in range(opponents):
            first = deck.pop(rng.randrange(len(deck)))
            second = deck.pop(rng.randrange(len(deck)))
            others.append(strength([first, second, *board]))
        counts[result(mine, others)] += 1
    return counts["win"], counts["tie"], counts["lose"]
