"""Odds of two hole cards holding up."""

from evaluator import strength


def remaining_cards(hole, board):
    deck = []
    for card in range(52):
        if card not in hole and card not in board:
            deck.append(card)
    return deck


def exact_odds(hole, board, opponents):
    mine = strength(list(hole) + list(board))
    deck = remaining_cards(hole, board)

    # every pair an opponent could have, with its strength
    pairs = []
    for i in range(len(deck)):
        for j in range(i + 1, len(deck)):
            score = strength([deck[i], deck[j]] + list(board))
            pairs.append((deck[i], deck[j], score))

    win = 0
    tie = 0
    lose = 0
    if opponents == 1:
        for a, b, score in pairs:
            if mine > score:
                win += 1
            elif mine == score:
                tie += 1
            else:
                lose += 1
    elif opponents == 2:
        for x in range(len(pairs)):
            a, b, first = pairs[x]
            for y in range(x + 1, len(pairs)):
                c, d, second = pairs[y]
                if a == c or a == d or b == c or b == d:
                    continue
                if first > mine or second > mine:
                    lose += 1
                elif first == mine or second == mine:
                    tie += 1
                else:
                    win += 1
    else:
        raise NotImplementedError
    return (win, tie, lose)


def estimate_odds(hole, board, opponents, trials, rng):
    my_score = strength(list(hole) + list(board))
    deck = remaining_cards(hole, board)
    wins = 0
    ties = 0
    losses = 0
    for t in range(trials):
        rng.shuffle(deck)
        best = 0
        for n in range(opponents):
            their_cards = deck[2 * n:2 * n + 2]
            their_score = strength(their_cards + list(board))
            if their_score > best:
                best = their_score
        if my_score > best:
            wins += 1
        elif my_score == best:
            ties += 1
        else:
            losses += 1
    return (wins, ties, losses)
