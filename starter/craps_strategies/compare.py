"""Compare your betting strategies over many sessions, with the same dice for each."""

import argparse
import bisect
import importlib
import inspect
import io
import math
import random
import statistics
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from betting import Flat
from craps import PASS_LINE, Bet, CrapsTable, Simulator
from craps.__main__ import explain, positive
from craps.game import Gambler

FILE = Path("craps_strategies.py")
HOUSE_EDGE = 7 / 495  # A line bet wins 244 times in 495 and loses 251. Odds bets are fair.
ENOUGH = 100  # With fewer sessions, an estimate of the noise is itself mostly noise.
BANDS = ["broke", "lost over half", "lost up to half", "even or ahead", "doubled or more"]
BAR = 40


class Record(NamedTuple):
    """What one strategy won in each session, and what the house edge predicts on average."""

    name: str
    gains: list[float]
    theory: float

    @property
    def mean(self) -> float:
        return statistics.fmean(self.gains)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--sessions", type=positive, default=400, help="visits to the table")
    add("--stake", type=positive, default=500, help="dollars that the player arrives with")
    add("--rounds", type=positive, default=150, help="throws on which the player may bet")
    add("--minimum", type=positive, default=10, help="the smallest bet")
    add("--limit", type=positive, default=500, help="the most that may be on the table")
    add("--seed", type=int, default=random.randrange(10_000), help="repeat a run's dice")
    options = parser.parse_args()
    if 2 * options.minimum > min(options.stake, options.limit):
        parser.error(f"no odds bet fits: make --stake and --limit at least {2 * options.minimum}")
    return options


def find_strategies(module: ModuleType) -> list[type]:
    """Return Flat and the file's own strategy classes."""
    own = [
        value
        for value in vars(module).values()
        if inspect.isclass(value)
        and value.__module__ == module.__name__
        and all(hasattr(value, method) for method in ("multiple", "win", "lose"))
        and not (inspect.isabstract(value) or hasattr(value, "placeBets"))
    ]
    return [Flat, *own]


def play(module: ModuleType, strategy: type, options: argparse.Namespace) -> Record:
    """Run the simulator with a new strategy object for each session."""
    on_the_line = []

    def seat(table: CrapsTable) -> Gambler:
        def placeAndCount(bet: Bet) -> None:
            CrapsTable.placeBet(table, bet)
            if bet.outcome == PASS_LINE:
                on_the_line.append(bet.amount)

        table.placeBet = placeAndCount  # type: ignore[method-assign]
        player: Gambler = module.StrategyPlayer(table, strategy())
        return player

    rules = options.stake, options.rounds, options.minimum, options.limit, options.seed
    sessions = Simulator(seat, *rules).run(options.sessions).sessions
    gains = [float(session.final - options.stake) for session in sessions]
    return Record(strategy.__name__, gains, -HOUSE_EDGE * sum(on_the_line) / len(gains))


def noise(values: list[float]) -> float:
    """Return two standard errors: about 19 times in 20, luck moves a mean by less than this."""
    return 2 * statistics.stdev(values) / math.sqrt(len(values))


def dollars(gain: float) -> str:
    return f"{'-' if round(gain) < 0 else '+'}${abs(gain):,.0f}" if round(gain) else "$0"


def endings(record: Record, options: argparse.Namespace) -> str:
    """Draw how one strategy's sessions ended."""
    stake = options.stake
    edges = [options.minimum, stake / 2, stake, 2 * stake]
    bands = [bisect.bisect_right(edges, stake + gain) for gain in record.gains]
    lines = [record.name]
    for band, label in reversed(list(enumerate(BANDS))):
        share = bands.count(band) / len(bands)
        percent = "<1%" if 0 < share <= 0.005 else f"{share:.0%}"
        lines.append(f"{label:>17} {percent:>4} |{'#' * math.ceil(share * BAR)}")
    return "\n".join(lines)


def scores(records: list[Record]) -> str:
    """Return a table of what each strategy gained in a session."""
    width = max(len("Gain"), *(len(record.name) for record in records))
    rows = [["Gain", "Worst", "Median", "Best", "Mean", "Noise", "Theory"]]
    for record in records:
        gains = record.gains
        figures = map(dollars, [min(gains), statistics.median(gains), max(gains), record.mean])
        margin = f"+/-${noise(gains):,.0f}" if len(gains) >= ENOUGH else "?"
        rows.append([record.name, *figures, margin, dollars(record.theory)])
    return "\n".join(
        name.ljust(width) + "".join(f" {cell:>9}" for cell in cells) for name, *cells in rows
    )


def verdict(records: list[Record]) -> str:
    """Say whether the best mean leads the next by more than luck explains."""
    best, second = sorted(records, key=lambda record: record.mean, reverse=True)[:2]
    if len(best.gains) < ENOUGH:
        return f"Too few sessions to tell a system from luck. Try --sessions {ENOUGH} or more."
    leads = [ours - theirs for ours, theirs in zip(best.gains, second.gains, strict=True)]
    lead, margin = best.mean - second.mean, noise(leads)
    meaning = (
        "So this run does not show that it is better."
        if lead <= margin
        else "Luck gives such a lead only now and then. Does it last with new dice?"
    )
    return (
        f"{best.name} has the best mean, ${lead:,.2f} above {second.name}.\n"
        f"The noise in that lead is +/-${margin:,.2f}.\n{meaning}"
    )


def show(records: list[Record], options: argparse.Namespace) -> None:
    for record in records:
        print(f"\n{endings(record, options)}")
    print(f"\n{scores(records)}")
    print(
        "\nNoise:  about 19 times in 20, luck moves the mean by less than this.\n"
        "Theory: the mean without luck. The house keeps 7/495 of the line bets made."
    )
    if len(records) > 1:
        print(f"\n{verdict(records)}")
    print(f"\nTo see these dice again, add --seed {options.seed}. For more to try, add --help.")


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A student's names need not be ASCII.
    options = read_options()
    try:
        module = importlib.import_module(FILE.stem)
    except Exception as error:
        print(explain(f"Loading {FILE}", error, FILE))
        return 1
    print(
        f"Sessions: {options.sessions:,}, each with ${options.stake:,} and {options.rounds:,}"
        f" rounds. Bets: ${options.minimum:,} to ${options.limit:,}.",
        flush=True,
    )
    records, problems = [], []
    for strategy in find_strategies(module):
        try:
            records.append(play(module, strategy, options))
        except Exception as error:
            if strategy is Flat:  # Flat is given, so the player is at fault, and would be again.
                problems.append(explain("StrategyPlayer", error, FILE))
                break
            if not strategy.__subclasses__():  # A shared superclass need not work alone.
                problems.append(explain(strategy.__name__, error, FILE))
    if records:
        show(records, options)
    if problems:
        print("", *problems, "`grader check` shows what to work on next.", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Stopped. Fewer --sessions take less time.")
