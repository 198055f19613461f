from evaluator import strength


def unseen_cards(hole, board):
    cards = []
    for card in range(52):
        if card not in hole and card not in board:
            cards.append(card)
    return cards


def exact_odds(hole, board, opponents):
    mine = strength(list(hole) + list(board))
    deck = unseen_cards(hole, board)

    pairs = []
    scores = []
    for i in range(len(deck)):
        for j in range(i + 1, len(deck)):
            pair = [deck[i], deck[j]]
            pairs.append(pair)
            scores.append(strength(pair + list(board)))

    win = 0
    tie = 0
    lose = 0
    if opponents == 1:
        for score in scores:
            if mine > score:
                win += 1
            elif mine == score:
                tie += 1
            else:
                lose += 1
    elif opponents == 2:
        for a in range(len(pairs)):
            for b in range(a + 1, len(pairs)):
                if pairs[a][0] in pairs[b] or pairs[a][1] in pairs[b]:
                    continue
                if scores[a] > mine or scores[b] > mine:
                    lose += 1
                elif scores[a] == mine or scores[b] == mine:
                    tie += 1
                else:
                    win += 1
    else:
        raise NotImplementedError
    return (win, tie, lose)


def estimate_odds(hole, board, opponents, trials, rng):
    mine = strength(list(hole) + list(board))
    wins = 0
    ties = 0
    losses = 0
    for trial in range(trials):
        deck = unseen_cards(hole, board)
        rng.shuffle(deck)
        best = 0
        for player in range(opponents):
            first = deck.pop()
            second = deck.pop()
            theirs = strength([first, second] + list(board))
            if theirs > best:
                best = theirs
        if mine > best:
            wins += 1
        elif mine == best:
            ties += 1
        else:
            losses += 1
    return (wins, ties, losses)
