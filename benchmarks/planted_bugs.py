"""Solutions that models wrote from the handouts, with model-labelled bugs."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.base.tomlfile import read_toml
from grader.course.exercise import Exercise
from grader.judge.session.code import Code
from grader.scores.result import Cause, Result

FOLDER = Path(__file__).with_name("bugs")


@dataclass(frozen=True)
class Bug:
    id: str
    kind: str  # slip, several, method or idea
    what: str
    files: dict[str, bytes]  # the wrong one first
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
            yield Bug(id, bug["kind"], bug["what"], files, changed_lines(right, wrong))


def code_causes(result: Result) -> list[Cause]:
    """These solutions come without tests of their own, which is a cause of its own."""
    return [cause for cause in result.causes if cause.kind != "tests"]


def marked_lines(cause: Cause) -> set[int]:
    return {line.number for line in cause.code if line.marked}


def has_true_line(bug: Bug, result: Result) -> bool:
    """A line at which the code only stopped does not count."""
    return any(c.place == "line" and marked_lines(c) & bug.lines for c in code_causes(result))


def has_true_place(bug: Bug, result: Result) -> bool:
    """A true line, or the function that holds one."""
    file, data = next(iter(bug.files.items()))
    code = Code({file: data})
    functions = {found.name for line in bug.lines if (found := code.function_at(file, line))}
    return has_true_line(bug, result) or any(c.function in functions for c in code_causes(result))


def blames_right_lines(bug: Bug, result: Result) -> bool:
    """Whether a cause marks lines as wrong of which the bug has changed none."""
    marked = (marked_lines(cause) for cause in code_causes(result) if cause.place == "line")
    return any(lines and not lines & bug.lines for lines in marked)


def changed_lines(right: str, wrong: str) -> set[int]:
    matcher = difflib.SequenceMatcher(None, right.split("\n"), wrong.split("\n"), autojunk=False)
    lines: set[int] = set()
    for change, _, _, start, end in matcher.get_opcodes():
        if change != "equal":
            lines |= set(range(start + 1, end + 1)) or {start, start + 1}
    return lines
