"""A result as a student may see it: without what it says of hidden inputs and answers.

Whatever a student's code did after it met a hidden input could carry that input out. So of a hidden
check, only our own words, the author's words and the student's own lines are kept.
"""

import builtins
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from msgspec.structs import replace

from grader.scores.result import (
    Category,
    Cause,
    CheckResult,
    Failure,
    Points,
    Result,
    exact,
    rounded,
)
from grader.text import plural

# later: the inputs and answers of hidden checks are shown once nobody can hand in.
FeedbackRule = Literal["later", "full", "hints"]
LATER = "The inputs and answers of hidden checks are shown after the exercise has closed."
ONLY_HINTS = "Your instructor shows only hints for the hidden checks."
_OTHERS = "Checks that are not shown"


class Sight(NamedTuple):
    """What a student may see now. The last three are for Gradescope's `@visibility`."""

    feedback: FeedbackRule = "full"
    after_due_date: bool = True
    after_published: bool = True
    hidden: bool = True  # their points are in the total. They are never listed

    def counts(self, check: CheckResult) -> bool:
        return not check.visibility or bool(getattr(self, check.visibility))


def as_seen(result: Result, sight: Sight, scored: Callable[[Result], Result]) -> Result:
    """`scored` applies the marks and rules, here to the points that may be seen."""
    if withheld := [check for check in result.checks if not sight.counts(check)]:
        points = _less(result.points, [check.points for check in withheld])
        most = _less(result.max_points, [check.max_points for check in withheld])
        note = f"This score leaves out {plural(len(withheld), 'check')} that will count too."
        result = replace(_without(result, withheld), points=points, score=points, max_points=most)
        result = replace(result, notes=(*result.notes, note))
    result = scored(result)
    if unlisted := [check for check in result.checks if check.visibility == "hidden"]:
        points, most = (
            _less(0, [-getattr(c, f) for c in unlisted]) for f in ("points", "max_points")
        )
        result = _without(result, unlisted)
        result = replace(result, categories=(*result.categories, Category(_OTHERS, points, most)))
    return without_details(result, sight.feedback) if result.checks else result


def without_details(result: Result, feedback: FeedbackRule) -> Result:
    checks = {check.id: _check(check, feedback) for check in result.checks}
    changed = {check.id: check for check in result.checks if checks[check.id] is not check}
    if not changed:
        return result
    causes = tuple(
        _cause(cause, checks, changed, result, feedback) if changed.keys() & cause.checks else cause
        for cause in result.causes
    )
    told = " ".join(check.diagnosis for check in checks.values())
    is_later = feedback == "later" and any(not check.instead for check in changed.values())
    return replace(
        result,
        checks=tuple(checks.values()),
        causes=causes,
        diagnoses=tuple(one for one in result.diagnoses if one.explanation in told),
        notes=(*result.notes, LATER) if is_later else result.notes,
    )


def _check(check: CheckResult, feedback: FeedbackRule) -> CheckResult:
    if check.status in ("passed", "not_run") or not (check.failure or check.diagnosis):
        return check
    if check.instead:
        return replace(check, failure=Failure(check.instead), message=check.instead)
    if feedback == "full" or not check.hidden:
        return check
    diagnosis = check.diagnosis if feedback == "later" else ""
    message = "\n".join(filter(None, [diagnosis, *(f"Hint: {hint}" for hint in check.hints[:1])]))
    return replace(check, failure=None, diagnosis=diagnosis, message=message)


def _cause(
    cause: Cause,
    checks: dict[str, CheckResult],
    changed: dict[str, CheckResult],
    result: Result,
    feedback: FeedbackRule,
) -> Cause:
    """Where a public check shows the same cause, that is the example."""
    if cause.checks[0] not in checks:  # a summary
        return cause
    ids = sorted(cause.checks, key=lambda id: (checks[id].status == "not_run", id in changed))
    lead, hint = checks[ids[0]], "".join(checks[ids[0]].hints[:1])
    if cause.checks[0] in changed:
        if feedback == "hints":
            return Cause(tuple(ids), cause.points, ONLY_HINTS, hint=hint)
        cause = replace(cause, checks=tuple(ids), walk=(), example=None)
        if cause.file not in result.files and not cause.cell:
            cause = replace(cause, file=None, line=None)
    if cause.kind == "not_implemented":
        public = (checks[id] for id in ids if id not in changed and checks[id].status != "not_run")
        reasons = dict.fromkeys(check.failure.reason for check in public if check.failure)
        where = f", {'in' if cause.cell else 'on'} {cause.line_name}" if cause.line else ""
        text = "\n".join([*reasons][:8]) or f"Some code is not implemented yet{where}."
        return replace(cause, explanation=text)
    if cause.kind != "error" or result.problem:
        return cause
    if lead.id not in changed:
        return replace(cause, explanation=lead.failure.reason if lead.failure else lead.title)
    return replace(cause, explanation=_stop(changed[lead.id]), hint=hint)


def _stop(check: CheckResult) -> str:
    """An error's message is the student's to choose, and so is its name unless it is Python's."""
    if check.status == "timeout":
        return "Your code takes too long on this check."
    if check.status != "error":
        return "Your code does not give the kind of answer that this check needs."
    name = check.failure.reason.partition(":")[0].strip() if check.failure else ""
    kind = getattr(builtins, name, None)
    is_known = isinstance(kind, type) and issubclass(kind, BaseException)
    return f"Your code stops with {f'the error {name}' if is_known else 'an error'} on this check."


def _without(result: Result, gone: Sequence[CheckResult]) -> Result:
    """Take checks out of the lists, but not out of the total."""
    lost = {check.id: _less(check.max_points, [check.points]) for check in gone}
    categories = []
    for one in result.categories:
        own = [check for check in gone if check.category == one.name]
        points = _less(one.points, [check.points for check in own])
        most = _less(one.max_points, [check.max_points for check in own])
        categories += [Category(one.name, points, most)] if most or not own else []
    checks = {check.id: check for check in result.checks if check.id not in lost}
    causes = []
    for cause in result.causes:
        if ids := tuple(id for id in cause.checks if id not in lost):
            points = _less(cause.points, [lost.get(id, 0) for id in cause.checks])
            if ids != cause.checks and ids[0] in checks:
                cause = _about(cause, checks[ids[0]], result)
            causes.append(replace(cause, checks=ids, points=points))
    told = " ".join(check.diagnosis for check in checks.values())
    return replace(
        result,
        checks=tuple(checks.values()),
        categories=tuple(categories),
        causes=tuple(causes),
        diagnoses=tuple(one for one in result.diagnoses if one.explanation in told),
    )


def _about(cause: Cause, lead: CheckResult, result: Result) -> Cause:
    """A cause that has lost some of its checks says nothing that came from those."""
    text = cause.explanation
    if cause.kind == "edit":
        text = re.sub(
            r"(this check|(both|all \d+) of these checks) pass\.", "these checks pass.", text
        )
        text = re.sub(r"\d+ of these checks pass", "some of these checks pass", text)
    elif cause.kind in ("error", "not_implemented") and not result.problem:
        text = lead.failure.reason if lead.failure else lead.title
    if lead.id != cause.checks[0]:
        cause = replace(cause, walk=(), example=None)
    return replace(cause, explanation=text, hint="".join(lead.hints[:1]))


def _less(points: Points, parts: Sequence[Points]) -> Points:
    return rounded(exact(points) - sum(map(exact, parts), Fraction(0)))
