"""Plain and slow: list every deal, and shuffle a new deck for every trial."""

import itertools
import random

import evaluator


def remaining(hole: list[int], board: list[int]) -> list[int]:
    deck = list(range(52))
    for card in hole + board:
        deck.remove(card)
    return deck


def judge(mine: int, others: list[int]) -> str:
    if any(other > mine for other in others):
        return "lose"
    if any(other == mine for other in others):
        return "tie"
    return "win"


def exact_odds(hole: list[int], board: list[int], opponents: int) -> tuple[int, int, int]:
    mine = evaluator.strength(hole + board)
    scores = {}
    for pair in itertools.combinations(remaining(hole, board), 2):
        scores[pair] = evaluator.strength(list(pair) + board)
    tally = {"win": 0, "tie": 0, "lose": 0}
    for deal in itertools.combinations(scores, opponents):
        if opponents == 1 or set(deal[0]).isdisjoint(deal[1]):
            best = max([scores[pair] for pair in deal])
            tally["win" if mine > best else "tie" if mine == best else "lose"] += 1
    return tally["win"], tally["tie"], tally["lose"]


def estimate_odds(
    hole: list[int], board: list[int], opponents: int, trials: int, rng: random.Random
) -> tuple[int, int, int]:
    results = []
    for _ in range(trials):
        deck = remaining(hole, board)
        rng.shuffle(deck)
        others = []
        for _ in range(opponents):
            others.append(evaluator.strength([deck.pop(), deck.pop()] + board))
        results.append(judge(evaluator.strength(hole + board), others))
    return results.count("win"), results.count("tie"), results.count("lose")
