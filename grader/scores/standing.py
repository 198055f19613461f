"""Credit for slips rests on what the search proved. A later search must not move it."""

from msgspec import UNSET
from msgspec.structs import replace

from grader.scores.result import Result


def as_unsearched(result: Result) -> Result:
    """The search was off or put off, so there is no credit, or lack of it, that has to stand."""
    return replace(result, edits=UNSET)


def with_given_slips(new: Result, given: Result) -> Result:
    """`new`, with exactly the small slips of `given`, if both searches had the same task."""
    if new.edits is UNSET or given.edits is UNSET or _task(new) != _task(given):
        return new
    slips = _small_slips(given)
    if not slips <= _small_slips(new):  # a report has to show the slip that earns its credit
        return replace(new, causes=given.causes, edits=given.edits)
    causes = (replace(one, small_slip=frozenset(one.checks) in slips) for one in new.causes)
    return replace(new, causes=tuple(causes))


def _task(result: Result) -> object:
    failing = (check for check in result.checks if check.status != "passed")
    checks = {(check.id, check.points, check.max_points, check.hidden) for check in failing}
    return result.status, result.files, result.feedback, checks


def _small_slips(result: Result) -> set[frozenset[str]]:
    return {frozenset(cause.checks) for cause in result.causes if cause.small_slip}
