"""Hints, one step at a time. The last step is the line that is wrong.

How many a student has asked for is kept in a hidden file in their folder:
`{"format": 1, "shown": {"bet/test_fields": 2}}`.
"""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.scores.result import CheckResult

FORMAT = 1
FILE = ".grader-hints.json"


class _Version(Struct):
    format: int


class _Stored(_Version):
    shown: dict[str, int]  # "exercise/check id": the number of hints


@dataclass(frozen=True)
class Help:
    """What a student has been given so far on one check."""

    hints: tuple[str, ...] = ()
    total: int = 0  # how many hints the check has
    line: bool = False  # whether they have come to the last step


def help_given(folder: Path, exercise: str, check: CheckResult) -> Help:
    return _help(check, _load(folder).get(f"{exercise}/{check.id}", 0))


def ask_for_help(folder: Path, exercise: str, check: CheckResult) -> Help:
    """Go one step further. Where that cannot be remembered, go all the way."""
    given = help_given(folder, exercise, check)
    steps = len(given.hints) + 1
    shown = _load(folder) | {f"{exercise}/{check.id}": steps}
    try:
        write_file(folder / FILE, msgspec.json.encode(_Stored(FORMAT, shown)) + b"\n")
    except OSError:
        steps = given.total + 1
    return _help(check, steps)


def _help(check: CheckResult, steps: int) -> Help:
    hints = () if check.failure and check.failure.about_python else check.hints
    return Help(hints[: max(0, steps)], len(hints), line=steps > len(hints))


def _load(folder: Path) -> dict[str, int]:
    try:
        data = (folder / FILE).read_bytes()
        if msgspec.json.decode(data, type=_Version).format > FORMAT:
            raise UserError(
                f"{folder / FILE} is from a later release. Upgrade the grader, or delete that file."
            )
        return msgspec.json.decode(data, type=_Stored).shown
    except (OSError, ValueError, msgspec.DecodeError):  # at worst, the hints start again
        return {}
