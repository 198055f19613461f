"""Compare your craps players over many sessions, and draw one session of each."""

import argparse
import importlib
import inspect
import io
import random
import sys
import traceback
from pathlib import Path

from craps.display import charts, comparison, luck
from craps.simulator import Simulator, Summary


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"use a whole number above zero, not {text!r}")
    return int(text)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m craps", description=__doc__)
    parser.add_argument(
        "file", nargs="?", default="craps_player.py", help="your players (default: %(default)s)"
    )
    for flag, default, meaning in [
        ("--sessions", 200, "visits to the table"),
        ("--stake", 100, "dollars that a player arrives with"),
        ("--rounds", 250, "throws on which a player may bet"),
        ("--minimum", 10, "the smallest bet"),
        ("--limit", 300, "the most that may be on the table"),
    ]:
        parser.add_argument(
            flag,
            type=positive,
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )
    parser.add_argument(
        "--seed",
        type=int,
        default=random.randrange(10_000),
        metavar="N",
        help="repeat a run's dice",
    )
    options = parser.parse_args()
    if options.minimum > min(options.stake, options.limit):
        parser.error(f"nobody could bet: make --stake and --limit at least {options.minimum}")
    options.file = Path(options.file).with_suffix(".py") if Path(options.file).name else Path()
    if not options.file.is_file():
        parser.error(f"there is no file {options.file}. Run this in the folder that holds it")
    return options


def find_players(file: Path) -> list[type]:
    """Return the file's classes that can place bets, without the abstract ones."""
    sys.path.insert(0, str(file.resolve().parent))
    module = importlib.import_module(file.stem)
    return [
        value
        for name, value in vars(module).items()
        if inspect.isclass(value)
        and all(hasattr(value, method) for method in ("placeBets", "playing"))
        and not (inspect.isabstract(value) or name in ("Player", "CrapsPlayer") or name[0] == "_")
    ]


def explain(who: str, error: Exception, file: Path) -> str:
    """Say what went wrong, and at which line of the student's file."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).name == file.name]
    where = f" ({own[-1].name}, line {own[-1].lineno} of {file.name})" if own else ""
    if isinstance(error, NotImplementedError):
        return f"{who} is not written yet{where}."
    return f"{who} stopped{where}.\n  {type(error).__name__}: {error}"


def show(summaries: dict[str, Summary], options: argparse.Namespace) -> None:
    print(
        f"The table takes bets from ${options.minimum:,} to ${options.limit:,}.\n"
        f"Each player arrives with ${options.stake:,} and may bet on {options.rounds:,} throws.\n"
        "A player with a live bet stays on until it is settled.\n"
        f"Sessions: {options.sessions:,}. Figures are the mean +/- the standard deviation.\n"
    )
    print(comparison(summaries))
    if options.sessions >= 30:  # With fewer, the margin itself is mostly luck.
        print("", *(luck(name, summary) for name, summary in summaries.items()), sep="\n")
    print("\nThe first session, with the same dice for everyone:\n")
    print(charts({name: summary.sessions[0] for name, summary in summaries.items()}))
    print(f"\nTo see these dice again, add --seed {options.seed}. For more to try, add --help.")


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A student's names need not be ASCII.
    options = read_options()
    try:
        players = find_players(options.file)
    except Exception as error:
        print(explain(f"Loading {options.file.name}", error, options.file))
        return 1
    summaries = {}
    problems = [] if players else [f"{options.file.name} has no player that is ready to bet."]
    for player in players:
        simulator = Simulator(
            player, options.stake, options.rounds, options.minimum, options.limit, options.seed
        )
        try:
            summaries[player.__name__] = simulator.run(options.sessions)
        except Exception as error:
            problems.append(explain(player.__name__, error, options.file))
    if summaries:
        show(summaries, options)
    if problems:
        print("", *problems, sep="\n")
        print("\nThe table will wait for you. `grader check` shows what to work on next.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
