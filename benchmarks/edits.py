"""Applying the edits that a result stores to the files that were graded."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from grader.scores.result import Edit

_Lines = list[tuple[int, str]]  # each with its number in the file as handed in


def applied(files: Mapping[str, bytes], edits: Sequence[Edit]) -> dict[str, bytes]:
    """The files after the edits, made in order. Raises `ValueError` if they do not fit."""
    for reading in readings(files, edits):
        return reading
    raise ValueError(f"These edits do not fit the files: {edits}")


def readings(files: Mapping[str, bytes], edits: Sequence[Edit]) -> Iterator[dict[str, bytes]]:
    """Each way to make the edits that gives valid Python.

    There can be several only if an edit has no `before`: it does not say on which side of its line
    it belongs. Above comes first.
    """
    texts = {edit.file: files[edit.file].decode("utf-8") for edit in edits}
    start = {name: list(enumerate(text.split("\n"), 1)) for name, text in texts.items()}
    for edited in _versions(start, edits):
        new = {name: "\n".join(t for _, t in lines).encode() for name, lines in edited.items()}
        if all(_parses(data) for name, data in new.items() if name.endswith(".py")):
            yield {**files, **new}


def _versions(files: dict[str, _Lines], edits: Sequence[Edit]) -> Iterator[dict[str, _Lines]]:
    if not edits:
        yield files
        return
    edit, lines = edits[0], files[edits[0].file]
    old, new = (text.split("\n") if text else [] for text in (edit.before, edit.after))
    for start in _places(lines, old, edit.line):
        end = start + len(old)
        numbers = [number for number, _ in lines[start:end]] or [edit.line]
        middle = [(numbers[min(n, len(numbers) - 1)], text) for n, text in enumerate(new)]
        yield from _versions(files | {edit.file: lines[:start] + middle + lines[end:]}, edits[1:])


def _places(lines: _Lines, old: list[str], line: int) -> list[int]:
    """Where `old` may start. An edit's line is the one to point at, which need not be its first."""
    distances = [abs(number - line) for number, _ in lines]
    if not old:
        least = min(distances)
        nearest = [n for n, distance in enumerate(distances) if distance == least]
        return list(range(nearest[0], nearest[-1] + 2))
    texts, wanted = [t.rstrip("\r") for _, t in lines], [t.rstrip("\r") for t in old]
    starts = [n for n in range(len(lines)) if texts[n : n + len(old)] == wanted]
    return sorted(starts, key=lambda n: min(distances[n : n + len(old)]))[:1]


def _parses(data: bytes) -> bool:
    try:
        ast.parse(data)
    except SyntaxError:
        return False
    return True
