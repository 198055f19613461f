"""What the judge takes from `addopts` in a suite's own pytest settings."""

import argparse

_WITH_VALUE = ("-m", "-k", "-W", "--deselect", "--doctest-glob", "--import-mode")


def choosing_options(addopts: list[str]) -> list[str]:
    """Those that decide which tests there are, and how they end. The rest is about output."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for option in _WITH_VALUE:
        parser.add_argument(option, action="append", default=[], dest=option)
    parser.add_argument("--doctest-modules", action="store_true", dest="--doctest-modules")
    found = vars(parser.parse_known_args(addopts)[0])
    kept = [word for option in _WITH_VALUE for value in found[option] for word in (option, value)]
    return [*kept, "--doctest-modules"] if found["--doctest-modules"] else kept
