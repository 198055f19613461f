"""Recognising a known mistake by its wrong answers. It is named only if they match."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import msgspec

from grader.base.errors import UserError
from grader.course.exercise import Exercise
from grader.judge.session.messages import Check, Symptom, Verdict

FILE = "diagnoses.json"
FORMAT = 1
_MOST_AT_ONCE = 3
# A match in one check only, or in fewer wrong answers than this, may be part of a wider fault.
# It counts only if nothing else in its category is wrong.
_FIRM_EVIDENCE = 3

Signature = dict[str, Symptom | None]  # each failed check's wrong answers


class Stored(msgspec.Struct):
    format: int
    mistakes: dict[str, Signature]


def signature(checks: Sequence[Check], verdicts: Mapping[str, Verdict]) -> Signature:
    """Checks on the dataset are left out, because an instructor may swap it."""
    return {
        check.id: verdict.symptom
        for check in checks
        if (verdict := verdicts.get(check.id))
        and verdict.status not in ("passed", "not_run")
        and not check.uses_dataset
    }


def load_signatures(exercise: Exercise) -> dict[str, Signature]:
    path = exercise.folder / FILE
    if exercise.course is None or not path.exists():
        return {}
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=Stored)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged. Delete it and run `grader build`.") from error
    return stored.mistakes if stored.format == FORMAT else {}


def dump_signatures(signatures: Mapping[str, Signature]) -> bytes:
    """JSON with one line for each mistake, so that a change reads well in a diff."""
    encode = msgspec.json.encode
    lines = b",\n".join(b" %s: %s" % (encode(name), encode(s)) for name, s in signatures.items())
    return b'{"format": %d, "mistakes": {\n%s\n}}\n' % (FORMAT, lines)


def diagnose(
    student: Signature, known: Mapping[str, Signature], categories: Mapping[str, str]
) -> list[str]:
    """The mistakes, three at most, that together give exactly the student's wrong answers.

    They must do so in every check that any of them fails. Other checks may fail as well.
    """
    candidates = [
        name
        for name, theirs in known.items()
        if theirs and all(symptom and student.get(check) for check, symptom in theirs.items())
    ]
    best: dict[frozenset[str], list[tuple[str, ...]]] = {}
    for size in range(1, _MOST_AT_ONCE + 1):
        for names in combinations(candidates, size):
            group = [known[name] for name in names]
            if _explains(group, student) and _firm(group, student, categories):
                best.setdefault(frozenset().union(*group), []).append(names)
    if not best:
        return []
    widest = max(map(len, best))
    rivals = [names for checks in best if len(checks) == widest for names in best[checks]]
    simplest = [names for names in rivals if len(names) == min(map(len, rivals))]
    # Where equally good explanations differ, only what they agree on is claimed.
    return [name for name in simplest[0] if all(name in names for names in simplest)]


def _explains(group: list[Signature], student: Signature) -> bool:
    for check in set().union(*group):
        parts = [symptom for theirs in group if (symptom := theirs.get(check))]
        together = (sum(count for count, _ in parts), sum(total for _, total in parts))
        # A check that stops at its first wrong answer shows only one of the mistakes.
        stops_early = student[check] in parts and len(parts) == together[0]
        if student[check] != together and not stops_early:
            return False
    return True


def _firm(group: list[Signature], student: Signature, categories: Mapping[str, str]) -> bool:
    explained = set().union(*group)
    doubtful = {categories[check] for check in student if check not in explained and student[check]}
    return all(
        (len(theirs) > 1 and sum(found[0] for found in theirs.values() if found) >= _FIRM_EVIDENCE)
        or not doubtful & {categories[check] for check in theirs}
        for theirs in group
    )
