"""How often two hole cards win, tie and lose on a full board. README.md has the rules.

Cards are ints from 0 to 51. To rate seven of them, use `from evaluator import strength`.
"""

from collections.abc import Sequence
from random import Random

from evaluator import strength


def unseen_cards(hole, board):
    """Return the 45 cards that an opponent can hold."""
    cards = []
    for card in range(52):
        if card not in hole and card not in board:
            cards.append(card)
    return cards


def record(counts, mine, theirs):
    """Add one to the wins, the ties or the losses."""
    if mine > theirs:
        counts[0] += 1
    elif mine == theirs:
        counts[1] += 1
    else:
        counts[2] += 1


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
    unseen = unseen_cards(hole, board)
    mine = strength(hole + board)
    pairs = []
    scores = []
    for i in range(len(unseen)):
        for j in range(i + 1, len(unseen)):
            pair = [unseen[i], unseen[j]]
            pairs.append(pair)
            scores.append(strength(pair + board))
    counts = [0, 0, 0]
    if opponents == 1:
        for score in scores:
            record(counts, mine, score)
    else:
        for a in range(len(pairs)):
            for b in range(a + 1, len(pairs)):
                if pairs[a][0] in pairs[b] or pairs[a][1] in pairs[b]:
                    continue
                record(counts, mine, max(scores[a], scores[b]))
    return (counts[0], counts[1], counts[2])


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
    deck = unseen_cards(hole, board)
    my_score = strength(hole + board)
    results = [0, 0, 0]
    for _ in range(trials):
        rng.shuffle(deck)
        best = 0
        for player in range(opponents):
            first = deck[2 * player]
            second = deck[2 * player + 1]
            score = strength([first, second] + board)
            if score > best:
                best = score
        record(results, my_score, best)
    return (results[0], results[1], results[2])
