"""What has changed from one of a student's attempts to another."""

import difflib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grader.scores.result import CheckResult, Result
from grader.text import printable, shorten, source_lines

_MOST_LINES = 3000  # of a file that is compared
_MOST_SHOWN = 400


class DiffLine(NamedTuple):
    kind: str  # "file", "added", "removed" or "same"
    number: int | None  # in the new file
    text: str


def code_changes(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> list[DiffLine]:
    """The lines that differ, with two on each side."""
    found = []
    for name in sorted({*old, *new}):
        if name.endswith(".py") and old.get(name) != new.get(name):
            before, after = (source_lines(files.get(name, b"")) for files in (old, new))
            lines = list(_differences(before[:_MOST_LINES], after[:_MOST_LINES]))
            found += [DiffLine("file", None, name), *lines] if lines else []
    return [one._replace(text=printable(shorten(one.text, 200))) for one in found[:_MOST_SHOWN]]


def check_changes(old: Result, new: Result) -> tuple[list[CheckResult], list[CheckResult]]:
    """The checks that pass only now, and those that no longer do."""
    passed = {check.id: check.status == "passed" for check in old.checks}
    changed = [c for c in new.checks if passed.get(c.id) == (c.status != "passed")]
    return [c for c in changed if not passed[c.id]], [c for c in changed if passed[c.id]]


def followed_line(old: list[str], new: list[str], line: int) -> int | None:
    """Where a line is in the new code. None if it has changed, or if that is in doubt."""
    before, after = ([text.strip() for text in lines[:_MOST_LINES]] for lines in (old, new))
    if not 0 < line <= len(before):
        return None
    text = before[line - 1]
    if before.count(text) == after.count(text) == 1:
        return after.index(text) + 1
    for start, to, size in difflib.SequenceMatcher(None, before, after).get_matching_blocks():
        if start < line <= start + size:
            same = line - start + to
            return same if _definition(old, line) == _definition(new, same) else None
    return None


def _definition(lines: list[str], line: int) -> list[str]:
    """The names of the function and the class that a line is in."""
    names, depth = [], len(lines[line - 1]) - len(lines[line - 1].lstrip())
    for text in reversed(lines[: line - 1]):
        if text.strip() and (indent := len(text) - len(text.lstrip())) < depth:
            depth = indent
            if text.lstrip().startswith(("def ", "async def ", "class ")):
                names.append(text.strip().partition("(")[0])
    return names


def _differences(before: list[str], after: list[str]) -> Iterator[DiffLine]:
    for number, group in enumerate(
        difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(2)
    ):
        if number:
            yield DiffLine("same", None, "…")
        for tag, start, end, first, last in group:
            if tag != "equal":
                yield from (DiffLine("removed", None, text) for text in before[start:end])
            kind = "same" if tag == "equal" else "added"
            yield from (DiffLine(kind, n + 1, after[n]) for n in range(first, last))
