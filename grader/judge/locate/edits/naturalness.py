"""How much an edit makes its lines look like those of the right solutions."""

import ast
import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from grader.judge.locate.edits.source import Candidate, Source
from grader.judge.locate.edits.trees import written

_WORD = re.compile(r"""\.?[^\W\d]\w*|"[^"]*"|'[^']*'|[\d.]+|[-+*/<>=!]+|#.*|\S""")
_KEPT = {*keyword.kwlist, *vars(builtins), "self"} - {"id", "type", "dir"}
_A_PHRASE = 0.3  # what each phrase that the solutions lack adds to the cost
_MOST_SAVED, _MOST_ADDED = 0.9, 0.6
_LAST_USE = 1.5  # added for leaving a variable that is never read
_FIRST_USE = 1.2  # saved by reading one that was not
_A_LINE = 0.5  # saved by making a line that a solution has too, but for its names
_THE_SAME_LINE = 0.7  # added for changing a long line that one has word for word, or saved
_LONG = 6  # words


Phrase = tuple[str, ...]
Oddness = tuple[int, bool, bool]


class _Line(NamedTuple):
    phrases: frozenset[Phrase]  # each three words in a row. All texts look alike here
    whole: Phrase
    exact: Phrase  # with its names


def _read(line: str) -> _Line:
    """Names of variables all look alike."""
    found = _WORD.findall(line)
    if found and found[-1][0] == "#":
        found.pop()
    exact, whole, words = zip(*map(_forms, found), strict=True) if found else ((), (), ())
    return _Line(frozenset(zip(("", *words), words, (*words[1:], ""), strict=False)), whole, exact)


@lru_cache(maxsize=4096)
def _forms(word: str) -> tuple[str, str, str]:
    """As written; with all variables alike; and with all texts alike too."""
    exact = word.replace('"', "'")
    general = "name" if word.isidentifier() and word not in _KEPT else exact
    return exact, general, "text" if exact[0] == "'" else general


class Naturalness:
    def __init__(self, trees: Iterable[ast.Module]) -> None:
        lines = [_read(line) for tree in trees for line in written(tree).split("\n")]
        self._phrases = frozenset[Phrase]().union(*(line.phrases for line in lines))
        self._lines = {line.whole for line in lines}
        self._long_lines = {line.exact for line in lines if len(line.exact) >= _LONG}
        self.oddness = lru_cache(maxsize=50_000)(self._oddness)

    def _oddness(self, text: str) -> Oddness:
        """How many of a line's phrases the solutions lack; whether they lack such a line; and
        whether one has this very line."""
        line = _read(text)
        lacking = len(line.phrases - self._phrases) * bool(self._lines)
        return lacking, line.whole not in self._lines, line.exact in self._long_lines


class EditCosts:
    """What to add to the costs of one file's edits."""

    def __init__(self, naturalness: Naturalness, source: Source) -> None:
        self._oddness, self._source = naturalness.oddness, source
        self._around = cache(self._line_around)
        names = [node for node in source.parents if isinstance(node, ast.Name)]
        read = [node for node in names if isinstance(node.ctx, ast.Load)]
        reads = Counter(node.id for node in read)
        self._read_once = {source.span(node)[0] for node in read if reads[node.id] == 1}
        given = {node.arg for node in source.parents if isinstance(node, ast.arg)}
        self.never_read = {*given, *(node.id for node in names)} - {*reads, "self", "_"}

    def _line_around(self, start: int, end: int) -> tuple[str, str, Oddness] | None:
        """What stands before and after these bytes, if they are on one line."""
        source, data = self._source, self._source.data
        first, last = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", start)
        if last < end:
            return None
        return (
            source.cut(first, start),
            source.cut(end, last),
            self._oddness(source.cut(first, last)),
        )

    def of(self, edit: Candidate) -> float:
        cost = _LAST_USE * (edit.kind == "name" and edit.start in self._read_once)
        cost -= _FIRST_USE * (edit.new in self.never_read and edit.kind in ("name", "value"))
        if "\n" in edit.new or not (around := self._around(edit.start, edit.end)):
            return cost
        before, after, (old, was_odd, was_same) = around
        new, is_odd, is_same = self._oddness(before + edit.new + after)
        cost += max(-_MOST_SAVED, min(_A_PHRASE * (new - old), _MOST_ADDED))
        cost += _THE_SAME_LINE * (was_same - is_same)
        is_whole = was_odd and not is_odd and edit.kind not in ("returned", "extra", "jump")
        return max(cost - _A_LINE * is_whole, 0.3 - edit.cost)
