"""A version's edits, each with its cost. They come in batches, since most are never needed."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from grader.judge.locate.edits.listing import Rated, edits_of
from grader.judge.locate.edits.naturalness import EditCosts
from grader.judge.locate.edits.pairs import paired, repeated
from grader.judge.locate.edits.source import Candidate, Line
from grader.judge.locate.edits.vocabulary import FileWords

# About the least that an edit of each batch costs. It is listed when the search has come that far.
BATCH_COSTS = (1.5, 2.7, 3.7)
_DEAR, _DEAREST = 3.05, 4.35  # part the small edits by batch, before their naturalness counts
_DOUBT_COST = 2.5  # what is added to an edit's cost on the least suspicious line
_MAX_EDITS = 20_000


def batches(
    files: Sequence[FileWords], suspicion: Mapping[Line, float], is_first: bool
) -> Iterator[list[Candidate]]:
    """Likely small edits; dearer ones, and transplants; the dearest, borrowed pieces and pairs.

    Unless the version `is_first`, it gets no pairs, and its transplants come last.
    """
    each = [_batches(words, suspicion, is_first) for words in files]
    for _ in BATCH_COSTS:
        yield [edit for batches in each for edit in next(batches)]


def _batches(
    words: FileWords, suspicion: Mapping[Line, float], is_first: bool
) -> Iterator[list[Candidate]]:
    source, costs = words.source, _Costs(words)
    small = _with_doubt(edits_of(words, suspicion, "small"))
    unused = costs.naturalness.never_read  # to use such a variable is likely in any case
    likely = costs.of(pair for pair in small if pair[0] < _DEAR or pair[1].new in unused)
    likely = sorted([*likely, *repeated(source, likely)], key=lambda edit: edit.cost)
    yield likely
    rest = [pair for pair in small if pair[0] >= _DEAR and pair[1].new not in unused]
    dear = costs.of(pair for pair in rest if pair[0] < _DEAREST)
    transplants = edits_of(words, suspicion, "transplants")
    yield [*dear, *repeated(source, dear), *costs.of(_with_doubt(transplants) if is_first else ())]
    pieces = _with_doubt(chain(transplants, edits_of(words, suspicion, "pieces")))
    pieces += [pair for pair in rest if pair[0] >= _DEAREST]
    yield [*costs.of(pieces), *(paired(source, likely) if is_first else ())]


def _with_doubt(rated: Rated) -> list[tuple[float, Candidate]]:
    """Each edit, after its cost with what its line's lack of suspicion adds."""
    found: list[tuple[float, Candidate]] = []
    for rating, edits in rated:
        doubt = _DOUBT_COST * (1 - rating)
        found += [(edit.cost + doubt, edit) for edit in edits]
        if len(found) > _MAX_EDITS:
            break
    return found


class _Costs:
    def __init__(self, words: FileWords) -> None:
        self._source, self._course = words.source, words.course
        self.naturalness = EditCosts(words.course.naturalness, words.source)
        # A notebook has many given lines, such as its data. An edit there could only bend the task.
        given, body = words.course.given.get(words.source.file), words.source.tree.body
        nodes = (node for node in body if given and ast.dump(node) in given)
        self._given = {n for node in nodes for n in range(node.lineno, (node.end_lineno or 0) + 1)}

    def of(self, edits: Iterable[tuple[float, Candidate]]) -> list[Candidate]:
        """The fair ones that change something, each once, the likeliest first."""
        found: dict[tuple[int, int, str], Candidate] = {}
        for cost, edit in edits:
            file, start, end, new, line, kind, own_cost, borrowed, more, parts = edit
            old = self._source.cut(start, end)
            if old == new or line in self._given or self._course.is_shortcut(old, new):
                continue
            cost += self.naturalness.of(edit) if own_cost >= 0.8 else 0
            if not (known := found.get(key := (start, end, new))) or known.cost > cost:
                found[key] = Candidate(
                    file, start, end, new, line, kind, cost, borrowed, more, parts
                )
        return sorted(found.values(), key=lambda edit: edit.cost)
