"""Two likely edits at once, for two slips of which each hides that the other has been put right."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from grader.judge.locate.edits.source import Candidate, Source

_LIKELIEST = 48  # edits that are paired
_PAIR_COST = 1.6


def paired(source: Source, edits: Sequence[Candidate]) -> Iterator[Candidate]:
    """`edits` are sorted, the likeliest first."""
    own = [edit for edit in edits if edit.file == source.file and not edit.more_lines]
    for first, second in combinations(sorted(own[:_LIKELIEST]), 2):
        if first.end <= second.start and first.line != second.line:
            new = first.new + source.cut(first.end, second.start) + second.new
            cost = _PAIR_COST + max(first.cost, 0.8) + max(second.cost, 0.8)
            both = source.edit((first.start, second.end), new, first.line, "lines", cost)
            yield both._replace(more_lines=(second.line,), parts=(second, first))
