"""The small changes that would turn the texts which the code gave into those that were wanted."""

import os
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

_LONGEST = 30  # characters in one change
_CONTEXT = 8


class TextChange(NamedTuple):
    before: str
    old: str
    new: str
    after: str


def text_changes(pairs: Iterable[tuple[str, str]]) -> list[TextChange]:
    """Each pair is a text that was given, and the one that was wanted."""
    found = (c for got, wanted in pairs for c in islice(_changes(got[:2000], wanted[:2000]), 4))
    # To write a number into a text would only fit the code to one check.
    fair = (c for c in found if _has_digit(c.old) or not _has_digit(c.new))
    return [c for c in dict.fromkeys(fair) if max(len(c.old), len(c.new)) <= _LONGEST][:12]


def _changes(got: str, wanted: str) -> Iterator[TextChange]:
    lines = got.splitlines(keepends=True), wanted.splitlines(keepends=True)
    for kind, start, end, first, last in SequenceMatcher(None, *lines).get_opcodes():
        old, new = lines[0][start:end], lines[1][first:last]
        if kind == "replace":
            pairs = zip(old, new, strict=True) if len(old) == len(new) else []
            for one, other in pairs or [("".join(old), "".join(new))]:
                yield from (_change(one, other, from_end) for from_end in (False, True))
        elif kind != "equal" and "".join([*old, *new]).isspace():  # an empty line
            yield _change(
                "".join(lines[0][max(start - 1, 0) :]),
                "".join(lines[1][max(first - 1, 0) :]),
                False,
            )


def _change(got: str, wanted: str, from_end: bool) -> TextChange:
    """What lies between the start and the end that they share. Either may be taken first."""
    if from_end:
        back = _change(got[::-1], wanted[::-1], False)
        return TextChange(back.after[::-1], back.old[::-1], back.new[::-1], back.before[::-1])
    head = os.path.commonprefix([got, wanted])
    old, new = got[len(head) :], wanted[len(head) :]
    tail = os.path.commonprefix([old[::-1], new[::-1]])[::-1]
    return TextChange(
        head[-_CONTEXT:], old.removesuffix(tail), new.removesuffix(tail), tail[:_CONTEXT]
    )


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
