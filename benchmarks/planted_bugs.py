"""Solutions that models wrote from the handouts, each with one model-labelled bug."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.base.tomlfile import read_toml
from grader.course.exercise import Exercise
from grader.scores.result import Cause, Result

FOLDER = Path(__file__).with_name("bugs")


@dataclass(frozen=True)
class Bug:
    id: str
    is_slip: bool
    what: str
    files: dict[str, bytes]
    lines: set[int]  # those that differ from the right solution, or lie on either side of a gap


def bugs_in(folder: Path, exercise: Exercise) -> Iterator[Bug]:
    """`folder` has EXERCISE/SOLUTION/, with the right solution and its bugs.toml."""
    [file] = exercise.solution_files
    for listing in sorted(folder.glob(f"{exercise.name}/*/bugs.toml")):
        right = listing.with_name(file).read_text(encoding="utf-8")
        for bug in read_toml(listing)["bug"]:
            wrong = right
            for old, new in bug["edits"]:
                wrong = wrong.replace(old, new)
            id, files = f"{listing.parent.name}-{bug['id']}", {file: wrong.encode("utf-8")}
            yield Bug(id, bug["kind"] == "slip", bug["what"], files, _changed_lines(right, wrong))


def code_causes(result: Result) -> list[Cause]:
    """These solutions come without tests of their own, which is a cause of its own."""
    return [cause for cause in result.causes if cause.kind != "tests"]


def marked_lines(cause: Cause) -> set[int]:
    return {line.number for line in cause.code if line.marked}


def _changed_lines(right: str, wrong: str) -> set[int]:
    matcher = difflib.SequenceMatcher(None, right.split("\n"), wrong.split("\n"), autojunk=False)
    lines: set[int] = set()
    for change, _, _, start, end in matcher.get_opcodes():
        if change != "equal":
            lines |= set(range(start + 1, end + 1)) or {start, start + 1}
    return lines
