"""How many hints a student has asked for, kept in a hidden file in their folder."""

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


def hints_shown(folder: Path, exercise: str, check: CheckResult) -> tuple[str, ...]:
    return check.hints[: max(0, _load(folder).get(f"{exercise}/{check.id}", 0))]


def ask_for_hint(folder: Path, exercise: str, check: CheckResult) -> tuple[str, ...]:
    """The hints so far and one more. Where nothing can be remembered, all of them."""
    hints = check.hints[: len(hints_shown(folder, exercise, check)) + 1]
    shown = _load(folder) | {f"{exercise}/{check.id}": len(hints)}
    try:
        write_file(folder / FILE, msgspec.json.encode(_Stored(FORMAT, shown)) + b"\n")
    except OSError:
        return check.hints
    return hints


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
