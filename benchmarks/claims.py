"""Confirming what a report claims of its proved edits, by making them and grading again."""

import re
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.edits import applied
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.scores.result import Cause, Edit, Person, Result

_COUNTS = {"this": 1, "both": 2}


def untrue_claims(grader: Grader, files: Mapping[str, bytes], result: Result) -> Iterator[str]:
    """`files` are those that were graded."""
    edits = [edit for edit in result.edits or () if not edit.is_rival]
    known: dict[tuple[Edit, ...], set[str]] = {}

    def passing(made: Sequence[Edit]) -> set[str]:
        if tuple(made) not in known:
            again = grader.grade(Submission(applied(files, made)), Person(""), locate=False)
            known[tuple(made)] = _passed(again)
        return known[tuple(made)]

    if edits and (broken := _passed(result) - passing(edits)):
        yield f"The edits break {sorted(broken)}."
    for cause in (cause for cause in result.causes if cause.proved):
        own = [edit for edit in edits if edit.check in cause.checks]
        rivals = [e for e in result.edits or () if e.is_rival and e.check in cause.checks]
        earlier = edits[: edits.index(own[0])] if "put right too" in cause.explanation else []
        for made in (own, *([rival] for rival in rivals)):
            failing = set(cause.checks) - passing([*earlier, *made])
            if len(cause.checks) - len(failing) != _claimed(cause):
                yield f"After line {made[0].line}, {sorted(failing)} fail. {cause.explanation}"
        yield from _untrue_words(cause, own, [*rivals, *earlier])


def _claimed(cause: Cause) -> int | None:
    """How many checks are said to pass. None if "all" are said to, but it is not their number."""
    claim = re.search(
        r"makes (this|both|all )?(\d*) ?(?:check|of these checks) pass", cause.explanation
    )
    count = claim and int(claim[2] or _COUNTS[claim[1]])
    return count if claim and (not claim[1] or count == len(cause.checks)) else None


def _untrue_words(cause: Cause, own: Sequence[Edit], others: Sequence[Edit]) -> Iterator[str]:
    text = cause.explanation
    if re.search("[Oo]ne (small )?change", text) and len(own) != 1:
        yield f"It takes {len(own)} edits, but says: {text}"
    named = {int(number) for number in re.findall(r"line (\d+)", text)}
    if not cause.cell and not {edit.line for edit in (*own, *others)} <= named:
        yield f"It does not name the lines of its edits: {text}"


def _passed(result: Result) -> set[str]:
    return {check.id for check in result.checks if check.status == "passed"}
