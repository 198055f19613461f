"""Ordered deals counted from tallies and then halved, and a deck that is only partly shuffled."""

from collections import Counter
from random import Random

from evaluator import strength


def ordered_deals(hands: list[tuple[int, int]], players: int) -> int:
    if players == 1:
        return len(hands)
    uses = Counter(card for hand in hands for card in hand)
    return sum(len(hands) - uses[a] - uses[b] + 1 for a, b in hands)


def exact_odds(hole: list[int], board: list[int], players: int) -> list[int]:
    me = strength(board + hole)
    free = [card for card in range(52) if card not in hole and card not in board]
    rated = [(strength(board + [a, b]), (a, b)) for a in free for b in free if a < b]
    below, up_to, everything = (
        ordered_deals([hand for score, hand in rated if score < limit], players) // players
        for limit in (me, me + 1, float("inf"))
    )
    return [below, up_to - below, everything - up_to]


def estimate_odds(
    hole: list[int], board: list[int], players: int, trials: int, rng: Random
) -> list[int]:
    me = strength(board + hole)
    pack = [card for card in range(51, -1, -1) if card not in hole + board]
    result = [0, 0, 0]
    while sum(result) < trials:
        for place in range(2 * players):
            swap = rng.randrange(place, len(pack))
            pack[place], pack[swap] = pack[swap], pack[place]
        # One card to each player, then a second round, as a dealer does it.
        top = max(strength(board + [pack[seat], pack[players + seat]]) for seat in range(players))
        result[0 if me > top else 1 if me == top else 2] += 1
    return result
