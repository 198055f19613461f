"""Choosing the version whose next edits are the likeliest to end the search.

Doubt is on the scale of an edit's cost. Its weights were fitted to the benchmark's tuning sets.
"""

import math
from collections.abc import Iterator

from grader.judge.locate.progress import LIKELY, SKIPS
from grader.judge.locate.versions import Version

MAX_EDITS = 3
UNLIKELY = 3.3  # an edit that costs more is seldom right, so what it costs beyond counts thrice
_BRANCHES = 6  # edits of one version that may be followed up
_A_PLACE = 0.7  # how much more doubtful each of those is than the one before
_LEAST_DOUBT = 0.3  # of an edit, however much it gains


def next_turn(root: Version, thorough: bool) -> Version | None:
    """Unless the search is `thorough`, only likely edits get a turn."""
    waiting = _waiting(root, 0, math.inf if thorough else LIKELY)
    return min(waiting, key=lambda pair: pair[0], default=(0, None))[1]


def _waiting(version: Version, doubt: float, dearest: float) -> Iterator[tuple[float, Version]]:
    """The versions that have edits left to try, each with how unlikely the next is to be right.

    `doubt` is how unlikely the edits are that led here.
    """
    if not version.failing or len(version.path) == MAX_EDITS:
        return
    if (cost := version.next_cost) < dearest:
        yield doubt + cost + 2 * max(cost - UNLIKELY, 0), version
    live = (child for child in version.children.values() if not child.refuted)
    distinct: dict[object, Version] = {}
    for child in sorted(live, key=_doubt):
        distinct.setdefault(child.effect, child)
    for place, child in enumerate([*distinct.values()][:_BRANCHES]):
        added = max(_doubt(child), _LEAST_DOUBT) + _A_PLACE * place
        yield from _waiting(child, doubt + added, dearest)


def _doubt(child: Version) -> float:
    """How unlikely it is that the last edit is a step on the way."""
    edit = child.path[-1][1]
    evasion = 0.6 * (edit.kind in SKIPS) + 1.5 * child.does_less
    return 0.6 + 0.25 * edit.cost + evasion - 2.5 * child.gain
