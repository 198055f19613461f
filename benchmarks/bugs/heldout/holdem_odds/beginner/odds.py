"""How often two hole cards win, tie and lose on a full board. README.md has the rules.

Cards are ints from 0 to 51. To rate seven of them, use `from evaluator import strength`.
"""

from collections.abc import Sequence
from random import Random

from evaluator import strength


def unseen_cards(hole, board):
    left = []
    for card in range(52):
        if card not in hole and card not in board:
            left.append(card)
    return left


def outcome(mine, theirs):
    """0 is a win, 1 a tie and 2 a loss."""
    if mine > theirs:
        return 0
    elif mine == theirs:
        return 1
    else:
        return 2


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
    mine = strength(list(hole) + list(board))
    deck = unseen_cards(hole, board)
    hands = []
    for i in range(len(deck)):
        for j in range(i + 1, len(deck)):
            score = strength([deck[i], deck[j]] + list(board))
            hands.append((deck[i], deck[j], score))

    results = [0, 0, 0]
    if opponents == 1:
        for hand in hands:
            results[outcome(mine, hand[2])] += 1
    else:
        for first in range(len(hands)):
            a, b, score1 = hands[first]
            for c, d, score2 in hands[first + 1:]:
                if a == c or a == d or b == c or b == d:
                    continue
                results[outcome(mine, max(score1, score2))] += 1
    return results[0], results[1], results[2]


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
    my_score = strength(list(hole) + list(board))
    cards = unseen_cards(hole, board)
    tally = [0, 0, 0]
    for trial in range(trials):
        rng.shuffle(cards)
        best = -1
        for player in range(opponents):
            two = cards[2 * player:2 * player + 2]
            their_score = strength(two + list(board))
            if their_score > best:
                best = their_score
        tally[outcome(my_score, best)] += 1
    return tuple(tally)
