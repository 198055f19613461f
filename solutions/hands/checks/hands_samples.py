"""Seeded hands and decks, sorted by the trap that they set, so that a mistake costs few checks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement, permutations
from random import Random

from hands_oracle import NAME, RANK, RUNS, Worth, flush_ranks, run_tops, worth

Cards = tuple[int, ...]

ACE, CROWDED, RUN, SUITED = "ace", "crowded", "run", "suited"
SUIT_ORDERS = list(permutations(range(4)))

# Too rare to leave to chance.
RARE_SEVENS = """
    9♥ T♥ J♥ Q♥ K♥ A♠ 2♣
    4♦ 5♦ 6♦ 7♦ 8♦ A♦ K♦
    T♠ J♣ Q♣ K♣ A♣ 3♣ 7♦
    A♣ 2♣ 3♣ 4♣ 5♣ 6♦ 7♥
    A♥ 2♠ 3♦ 4♣ 5♥ 6♠ J♦
    A♠ 2♠ 3♠ 4♠ 5♠ 6♠ K♠
    A♦ 2♦ 3♦ 4♦ 5♦ K♦ Q♦
    8♠ 9♠ T♠ J♠ Q♠ K♠ A♠
    J♥ Q♥ K♥ A♥ 2♥ 3♥ 4♥
    A♠ A♥ A♦ 2♣ 3♠ 4♥ 5♦
"""


def shuffled(cards: Iterable[int], rng: Random) -> Cards:
    return tuple(sorted(cards, key=lambda _: rng.random()))


def disguised(cards: Iterable[int], rng: Random) -> Cards:
    """An equal hand, with its suits swapped about and its cards in another order."""
    suits = rng.choice(SUIT_ORDERS)
    return shuffled([card - card % 4 + suits[card % 4] for card in cards], rng)


def has_ace(*hands: Cards) -> bool:
    return any(min(hand) < 4 for hand in hands)


@cache
def fives() -> dict[Cards, Worth]:
    """One hand for each of the 7,462 things that five cards can be worth, weakest first."""
    rng = Random(5)
    hands = []
    for ranks in combinations_with_replacement(range(13), 5):
        if ranks[0] != ranks[4]:
            hands.append([4 * rank + place % 4 for place, rank in enumerate(ranks)])
        if len(set(ranks)) == 5:
            hands.append([4 * rank for rank in ranks])
    rated = sorted((worth(hand), disguised(hand, rng)) for hand in hands)
    return {hand: value for value, hand in rated}


@cache
def fives_by_category() -> list[list[Cards]]:
    return [[hand for hand, value in fives().items() if value[0] == n] for n in range(10)]


def near_flushes() -> list[Cards]:
    """Hands with all but one card in a suit, that card in each place, and no ace."""
    rng = Random(4)
    flushes = [hand for hand in fives_by_category()[5] if not has_ace(hand)]
    hands = rng.sample(flushes, 40) + fives_by_category()[8][1:]
    return [
        (*hand[:place], hand[place] ^ rng.randint(1, 3), *hand[place + 1 :])
        for hand in hands
        for place in range(5)
    ]


def traps(hand: Sequence[int]) -> frozenset[str]:
    """What makes seven cards harder to rate than five."""
    ranks = [RANK[card] for card in hand]
    tops, suited = run_tops(ranks), flush_ranks(hand)
    paired_run = tops and sum(rank in RUNS[tops[0]] for rank in ranks) > 5
    kind = worth(hand)[0]
    found = {
        ACE: 14 in ranks,
        CROWDED: len(set(ranks)) < 4 or sorted(map(ranks.count, set(ranks))) == [1, 2, 2, 2],
        RUN: len(tops) > 1 or paired_run,
        SUITED: len(suited) > 5 or (tops and kind == 5),
    }
    return frozenset(trap for trap in found if found[trap])


def one_more(cards: Sequence[int], rng: Random) -> int:
    """Draw another card, often one that pairs, extends or suits those already there."""
    while True:
        near = rng.choice(cards)
        rank = (near // 4 + rng.choice([0, -1, 1, *rng.choices(range(13), k=3)])) % 13
        card = 4 * rank + rng.choice([near % 4, rng.randrange(4), rng.randrange(4)])
        if card not in cards:
            return card


def grown(cards: Sequence[int], size: int, rng: Random) -> Cards:
    more = list(cards)
    while len(more) < size:
        more.append(one_more(more, rng))
    return shuffled(more, rng)


@cache
def sevens() -> dict[Cards, frozenset[str]]:
    """Hands of every category with every mix of traps, those with the fewest traps first."""
    rng = Random(7)
    groups: defaultdict[tuple[frozenset[str], int], list[Cards]] = defaultdict(list)
    for hands in fives_by_category():
        for hand in rng.choices(hands, k=min(350, 60 * len(hands))):
            seven = grown(disguised(hand, rng), 7, rng)
            groups[traps(seven), worth(seven)[0]].append(seven)
    found = {
        hand: kinds
        for (kinds, _), hands in sorted(
            groups.items(), key=lambda item: (len(item[0][0]), item[0][1])
        )
        for hand in hands[: 30 if len(kinds) < 2 else 10]
    }
    rare = [tuple(map(NAME.index, line.split())) for line in RARE_SEVENS.strip().splitlines()]
    return found | {hand: traps(hand) for hand in rare}


def sevens_with(*kinds: str) -> list[Cards]:
    """The hands that set exactly these traps."""
    return [hand for hand, found in sevens().items() if found == set(kinds)]


def rival(hand: Cards, rng: Random) -> Cards:
    """A hand that differs by one card or two, as two players' hands do on one board."""
    return grown(rng.sample(hand, rng.choice([5, 6, 6])), 7, rng)


def twin(hand: Cards, rng: Random) -> Cards:
    """An equal hand: the same best five cards, beside two that set as few traps as possible."""
    value = worth(hand)
    five = next(five for five in combinations(hand, 5) if worth(five) == value)
    spare = sorted(set(range(52)) - set(five))
    tries = [(*five, *rng.sample(spare, 2)) for _ in range(4)]
    equal = [seven for seven in tries if worth(seven) == value]
    return disguised(min(equal, key=lambda seven: len(traps(seven)), default=hand), rng)


def plain_deck(hand: Cards, size: int, rng: Random) -> Cards:
    """Grow a hand towards `size` cards without letting any seven of them set a trap."""
    deck = hand
    for card in shuffled(set(range(4, 52)) - set(hand), rng):
        if len(deck) < size and not any(traps((*six, card)) for six in combinations(deck, 6)):
            deck = (*deck, card)
    return shuffled(deck, rng)
