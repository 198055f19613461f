"""The estimates that are checked. In each, one way of dealing unfairly shifts the counts a lot."""

from typing import NamedTuple


class Spot(NamedTuple):
    hole: str
    board: str
    opponents: int
    trials: int


# A queen beats this straight, and another seven ties it.
LOW_STRAIGHT = ("7♠ 3♦", "J♦ T♣ 9♥ 8♠ 2♣")

# Nothing is left to chance here. Another A♠ would tie the first hand, and another K♦ the second.
CERTAIN = [
    Spot("A♠ 3♦", "K♠ 9♠ 7♠ 4♠ 2♥", 9, 400),
    Spot("2♣ K♦", "A♦ Q♦ J♦ T♦ 5♥", 8, 401),
    Spot("7♥ 2♣", "A♣ K♦ Q♠ J♥ T♣", 1, 1),
    Spot("9♥ 9♦", "A♣ K♦ Q♠ J♥ T♣", 4, 37),
]
ONE_OPPONENT = [
    Spot("8♠ 7♦", "K♦ J♣ 7♥ 4♠ 2♦", 1, 2500),
    Spot(*LOW_STRAIGHT, 1, 1500),
]
# One card beats each of these hands: the deck's first, then its last. If each opponent draws from
# all 45 cards, nine of them find it in 34% of deals instead of 40%.
ONE_CARD = [
    Spot("K♠ 3♦", "Q♠ 9♠ 7♠ 4♠ 2♥", 9, 12000),
    Spot("Q♦ 3♣", "A♦ 9♦ 7♦ 4♦ 2♥", 2, 2000),
]
# Few trials, so that a small bias in dealing does not fail the check on ties as well.
TIES = [Spot(*LOW_STRAIGHT, 3, 800), Spot(*LOW_STRAIGHT, 5, 800)]
# Three single cards beat the flush. Only a pocket pair beats the sevens, and only J T the straight.
TABLES = [
    *(Spot("J♥ 3♣", "9♥ 7♥ 4♥ 2♥ K♠", opponents, 2000) for opponents in range(4, 9)),
    Spot("7♠ 7♦", "K♦ 9♣ 7♥ 4♠ 2♦", 9, 2000),
    Spot("T♠ 2♦", "9♦ 8♣ 7♥ 6♠ 2♣", 6, 2000),
    Spot(*LOW_STRAIGHT, 2, 5000),
]
# A shuffle that never leaves a card in its place deals the card at that end half as often.
ENDS = [Spot(hole, board, 1, 8000) for hole, board, _, _ in ONE_CARD]
EVERY = CERTAIN + ONE_OPPONENT + ONE_CARD + TIES + TABLES + ENDS

# Estimates of two trials each, which show whether the second depends on the first. One deck holds
# two deals for nine, and the one card that beats you cannot be in both.
REPEATED = [ONE_CARD[0]._replace(trials=2), ONE_OPPONENT[0]._replace(trials=2)]
REPEATS = 150
