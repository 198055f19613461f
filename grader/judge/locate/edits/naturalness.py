"""How much an edit makes its lines look like those of the right solutions."""

import ast
import builtins
import keyword
import re
from collections.abc import Iterable
from functools import lru_cache

from grader.judge.locate.edits.source import Candidate, Source

_WORD = re.compile(r"""\.?[^\W\d]\w*|"[^"]*"|'[^']*'|[\d.]+|[-+*/<>=!]+|#.*|\S""")
_KEPT = {*keyword.kwlist, *vars(builtins), "self"} - {"id", "type", "dir"}
_A_PHRASE = 0.3  # what each phrase that the solutions lack adds to the cost
_MOST_SAVED, _MOST_ADDED = 0.9, 0.6
_LAST_USE = 1.5  # added for leaving a variable that is never read


@lru_cache(maxsize=4096)
def _phrases(line: str) -> frozenset[tuple[str, str, str]]:
    """Each three words in a row. Names of variables, and texts, all look alike."""
    found = (word for word in _WORD.findall(line) if word[0] != "#")
    words = ["", *(_general(word) for word in found), ""]
    return frozenset(zip(words, words[1:], words[2:], strict=False))


def _general(word: str) -> str:
    if word[0] in "'\"":
        return "text"
    return "name" if word.isidentifier() and word not in _KEPT else word


class Naturalness:
    def __init__(self, trees: Iterable[ast.Module]) -> None:
        lines = (line for tree in trees for line in ast.unparse(tree).split("\n"))
        self._known = frozenset[tuple[str, str, str]]().union(*map(_phrases, lines))

    def cost(self, source: Source, edit: Candidate, read_once: frozenset[int]) -> float:
        """What to add to the edit's own. `read_once` is from `only_uses`."""
        data = source.data
        cost = _LAST_USE * (edit.kind == "name" and edit.start in read_once)
        if not self._known or "\n" in edit.new or b"\n" in data[edit.start : edit.end]:
            return cost
        start, end = data.rfind(b"\n", 0, edit.start) + 1, data.find(b"\n", edit.end)
        new = source.cut(start, edit.start) + edit.new + source.cut(edit.end, end)
        more = len(_phrases(new) - self._known) - len(
            _phrases(source.cut(start, end)) - self._known
        )
        return cost + max(-_MOST_SAVED, min(_A_PHRASE * more, _MOST_ADDED))


def only_uses(source: Source) -> frozenset[int]:
    """The places of the variables that the file reads only once."""
    uses: dict[str, list[ast.Name]] = {}
    for node in source.parents:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            uses.setdefault(node.id, []).append(node)
    return frozenset(source.span(nodes[0])[0] for nodes in uses.values() if len(nodes) == 1)
