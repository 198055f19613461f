"""Several edits at once, for slips of which each hides that the other has been put right."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from os.path import commonprefix

from grader.judge.locate.edits.source import Candidate, Source

_LIKELIEST = 32  # edits that are paired
_PAIR_COST = 2.1
_REPEATED = {"name", "index", "number", "comparison", "operator", "function", "conversion"}
_REPEATED |= {"arguments", "brackets"}
_REPEAT_COST, _DEAREST_REPEAT = 0.2, 3.8


def paired(source: Source, edits: Sequence[Candidate]) -> Iterator[Candidate]:
    """`edits` are sorted, the likeliest first."""
    own = [edit for edit in edits if not edit.more_lines]
    for first, second in combinations(sorted(own[:_LIKELIEST]), 2):
        if first.end <= second.start and first.line != second.line:
            new = first.new + source.cut(first.end, second.start) + second.new
            cost = _PAIR_COST + max(first.cost, 0.8) + max(second.cost, 0.8)
            both = source.edit((first.start, second.end), new, first.line, "lines", cost)
            yield both._replace(more_lines=(second.line,), parts=(second, first))


def repeated(source: Source, edits: Sequence[Candidate]) -> Iterator[Candidate]:
    """The same change all along a line, or in two places close by: a slip is often made twice."""
    alike: dict[object, dict[int, Candidate]] = defaultdict(dict)
    for edit in edits:
        if edit.cost < _DEAREST_REPEAT and edit.kind in _REPEATED:
            alike[_change(source, edit)].setdefault(edit.start, edit)
    for places in (sorted(places.values()) for places in alike.values() if len(places) > 1):
        lines: dict[int, list[Candidate]] = defaultdict(list)
        for edit in places:
            lines[edit.line].append(edit)
        for line, own in lines.items():
            below = [own + lines[n] for n in (line + 1, line + 2) if n in lines]
            for some in (own, *below, *(combinations(own, 2) if len(own) == 3 else ())):
                if some[1:] and all(a.end <= b.start for a, b in pairwise(some)):
                    yield _joined(source, some)


def _change(source: Source, edit: Candidate) -> object:
    """What is left of an edit without the words that it keeps."""
    old, new = source.cut(edit.start, edit.end), edit.new
    if edit.kind in ("index", "conversion") and old in new:
        return new.replace(old, "", 1)
    if edit.kind == "brackets":
        return re.sub(r"[^()\[\]]", "", f"{old}{new}")
    kept = len(commonprefix([old, new])) if edit.kind in ("index", "arguments") else 0
    return edit.kind, old[kept:], new[kept:]


def _joined(source: Source, edits: Sequence[Candidate]) -> Candidate:
    first, last = edits[0], edits[-1]
    new = first.new + "".join(source.cut(a.end, b.start) + b.new for a, b in pairwise(edits))
    more = (last.line,) if last.line != first.line else ()
    cost = max(edit.cost for edit in edits) + _REPEAT_COST
    return first._replace(end=last.end, new=new, cost=cost, more_lines=more)
