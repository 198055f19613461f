"""What has changed from one of a student's attempts to another."""

import difflib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grader.base.ipynb import Spot, is_ipynb, numbered_lines
from grader.scores.result import CheckResult, Result
from grader.text import printable, shorten

_MOST_LINES = 3000  # of a file that is compared
_MOST_SHOWN = 400


class DiffLine(NamedTuple):
    kind: str  # "file", "added", "removed" or "same"
    number: int | None  # in the new file
    text: str


def code_changes(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> list[DiffLine]:
    """The lines that differ, with two on each side."""
    found, names = list[DiffLine](), new_names(old, new)
    old = {names.get(name, name): data for name, data in old.items()}
    for name in sorted({*old, *new}):
        if (name.endswith(".py") or is_ipynb(name)) and old.get(name) != new.get(name):
            before, after = (numbered_lines(name, files.get(name, b"")) for files in (old, new))
            found += _differences(name, before, after)
    return [one._replace(text=printable(shorten(one.text, 200))) for one in found[:_MOST_SHOWN]]


def new_names(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, str]:
    """A notebook may come back under another name, such as `hw (1).ipynb`."""
    gone = [name for name in old if is_ipynb(name) and name not in new]
    return dict(zip(gone, (n for n in new if is_ipynb(n) and n not in old), strict=False))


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


def _differences(name: str, old: dict[Spot, str], new: dict[Spot, str]) -> Iterator[DiffLine]:
    """A file's name stands above its lines, and so does each cell's."""
    spots, heading = list(new), ""
    before, after = ([*lines.values()][:_MOST_LINES] for lines in (old, new))
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(2):
        if heading:
            yield DiffLine("same", None, "…")
        for tag, start, end, first, last in group:
            kind = "same" if tag == "equal" else "added"
            removed = before[start:end] if tag != "equal" else []
            lines = [(first, DiffLine("removed", None, text)) for text in removed]
            lines += [(n, DiffLine(kind, spots[n][1], after[n])) for n in range(first, last)]
            for index, line in lines:
                cell = spots[min(index, len(spots) - 1)][0] if spots else None
                if (title := f"{name}, cell {cell}" if cell else name) != heading:
                    yield DiffLine("file", None, heading := title)
                yield line
