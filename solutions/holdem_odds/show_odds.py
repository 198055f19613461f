"""Given code: print how often your hand holds up, using the functions in your odds.py."""

import argparse
import io
import sys
from math import comb, factorial, prod
from random import Random

import odds
from evaluator import category
from notation import LETTERS, SUITS, parse, show

EXAMPLE = "python show_odds.py As Kh  Kd 9c 7h 4s 2d"
CATEGORIES = (
    *("high card", "one pair", "two pair", "three of a kind", "straight"),
    *("flush", "full house", "four of a kind", "straight flush", "royal flush"),
)
MOST_OPPONENTS = 9
BAR_WIDTH = 20


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    options = read_options()
    try:
        cards = read_cards(options.cards)
    except ValueError as error:
        sys.exit(f"{error}\nFor example: {EXAMPLE}")
    hole, board = cards[:2], cards[2:]
    suits = printable_suits()
    print(f"{show(hole, suits)} on {show(board, suits)}: {CATEGORIES[category(cards)]}\n")
    print("Opponents      Win      Tie     Lose")
    rng = Random(options.seed)
    for opponents in options.opponents or range(1, MOST_OPPONENTS + 1):
        print(f"{opponents:9}  {row(hole, board, opponents, options, rng)}", flush=True)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Print how often a hold 'em hand holds up.", epilog=f"Example: {EXAMPLE}"
    )
    add = parser.add_argument
    add("cards", nargs="*", help="your two hole cards, then the five on the board")
    add("-o", "--opponents", type=int, action="append", metavar="N", help="1 to 9 (default: each)")
    add("--trials", type=int, default=10_000, metavar="N", help="for an estimate (default: 10000)")
    add("--exact", type=int, default=2, metavar="N", help="count up to N opponents (default: 2)")
    add("--seed", type=int, metavar="N", help="makes the estimates repeatable")
    options = parser.parse_intermixed_args()
    if any(not 1 <= count <= MOST_OPPONENTS for count in options.opponents or ()):
        parser.error(f"--opponents must be from 1 to {MOST_OPPONENTS}")
    if options.trials < 1:
        parser.error("--trials must be 1 or more")
    return options


def read_cards(words: list[str]) -> list[int]:
    """Return the seven cards on the command line or, if there are none, ask for them."""
    try:
        cards = parse(" ".join(words) or input("Your two cards, then the five on the board: "))
    except EOFError:
        cards = []
    if len(cards) != 7:
        raise ValueError(f"Give 7 cards, your two and then the board. You gave {len(cards)}.")
    for card in cards:
        if cards.count(card) > 1:
            raise ValueError(f"{show([card], LETTERS)} is there twice, and a deck has only one.")
    return cards


def printable_suits() -> str:
    """Return the suit symbols, or letters if the output cannot show symbols."""
    try:
        SUITS.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return LETTERS
    return SUITS


def every_deal(opponents: int) -> int:
    """Return the number of deals: each opponent takes two cards, and seats do not matter."""
    return prod(comb(45 - 2 * seat, 2) for seat in range(opponents)) // factorial(opponents)


def row(
    hole: list[int], board: list[int], opponents: int, options: argparse.Namespace, rng: Random
) -> str:
    """Return one line of the table, or say why there is none yet."""
    exact = opponents <= options.exact
    name = "exact_odds" if exact else "estimate_odds"
    extra = () if exact else (options.trials, rng)
    try:
        counts = getattr(odds, name)(list(hole), list(board), opponents, *extra)
    except NotImplementedError as error:
        return str(error) or f"Write {name}() in odds.py, and this row will fill in."
    if not (isinstance(counts, tuple | list) and len(counts) == 3):
        return f"{name}() returned {counts!r}, not three counts. Try: grader check"
    deals = every_deal(opponents) if exact else options.trials
    if sum(counts) != deals:
        return f"The counts from {name}() add up to {sum(counts):,}, not to {deals:,}."
    shares = "  ".join(f"{count / deals:7.2%}" for count in counts)
    bar = "#" * round(BAR_WIDTH * counts[0] / deals)
    return f"{shares}  {bar:.<{BAR_WIDTH}}  {deals:,} {'deals' if exact else 'trials'}"


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nStopped.")
