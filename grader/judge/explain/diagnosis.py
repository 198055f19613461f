"""Recognising a known mistake by its wrong answers. It is named only if they match."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import msgspec

from grader.base.errors import UserError
from grader.base.files import read_tree
from grader.course.exercise import Exercise, text_digest
from grader.course.mistakes import load_mistakes
from grader.judge.session.messages import OWN_TESTS, Check, Symptom, Verdict

FILE = "diagnoses.json"
FORMAT = 1
_MOST_AT_ONCE = 3
# A match in one check only, or in fewer wrong answers than this, may be part of a wider fault.
# It counts only if nothing else in its category is wrong.
_FIRM_EVIDENCE = 3
_WIDER = 5  # an unknown bug that fails this many times as many checks may be the real one

Signature = dict[str, Symptom | None]  # each failed check's wrong answers


class Stored(msgspec.Struct):
    format: int
    mistakes: dict[str, Signature]
    sources: str = ""  # the first release did not store this


def signature(checks: Sequence[Check], verdicts: Mapping[str, Verdict]) -> Signature:
    """Checks on the dataset are left out, because an instructor may swap it."""
    return {
        check.id: verdict.symptom
        for check in checks
        if (verdict := verdicts.get(check.id))
        and verdict.status not in ("passed", "not_run")
        and not check.uses_dataset
    }


def unknown_answers(
    checks: Sequence[Check], verdicts: Mapping[str, Verdict], known: Iterable[set[str]]
) -> tuple[str, tuple[str, ...]]:
    """Short hashes of the wrong answers outside the `known` sets of checks: of all, and each."""
    explained = {OWN_TESTS}.union(*known)
    wrong = [
        (check.id, verdict.symptom or (verdict.failure.actual or verdict.failure.reason))
        for check in checks
        if (verdict := verdicts.get(check.id)) and check.id not in explained
        if verdict.status in ("failed", "error") and verdict.failure and not check.uses_dataset
    ]
    whole, *each = (hashlib.sha256(ascii(one).encode()).hexdigest()[:7] for one in (wrong, *wrong))
    return whole if wrong else "", tuple(each)


def load_signatures(exercise: Exercise) -> dict[str, Signature]:
    return _load(exercise).mistakes


def outdated_warning(exercise: Exercise) -> str:
    """What to tell the instructor if the exercise was edited after its last build. Else empty."""
    stored, mistakes = _load(exercise), load_mistakes(exercise).mistake
    is_whole = all(mistake.id in stored.mistakes for mistake in mistakes)
    if not mistakes or (is_whole and stored.sources in ("", _sources(exercise))):
        return ""
    return (
        f"{exercise.name} has changed since it was last built, so reports may not name its known "
        f"mistakes. Run `grader build {exercise.name}` with the same --course."
    )


def dump_signatures(exercise: Exercise, signatures: Mapping[str, Signature]) -> bytes:
    """JSON with one line for each mistake, so that a change reads well in a diff."""
    encode = msgspec.json.encode
    lines = b",\n".join(b" %s: %s" % (encode(name), encode(s)) for name, s in signatures.items())
    head = b'"format": %d, "sources": %s' % (FORMAT, encode(_sources(exercise)))
    return b'{%s, "mistakes": {\n%s\n}}\n' % (head, lines)


def _load(exercise: Exercise) -> Stored:
    path, nothing = exercise.folder / FILE, Stored(FORMAT, {})
    if exercise.course is None or not path.exists():
        return nothing
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=Stored)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged. Delete it and run `grader build`.") from error
    return stored if stored.format == FORMAT else nothing


def _sources(exercise: Exercise) -> str:
    """A hash of all that decides which wrong answers the known mistakes give."""
    mistakes = load_mistakes(exercise).mistake
    trees = [read_tree(exercise.folder / "checks"), exercise.reference(), exercise.given]
    trees += [read_tree(exercise.folder / m.example) for m in mistakes if m.example]
    files = [sorted((name, text_digest(data)) for name, data in tree.items()) for tree in trees]
    parts = (files, exercise.manifest.seed, [(mistake.id, mistake.edits) for mistake in mistakes])
    return hashlib.sha256(ascii(parts).encode("ascii")).hexdigest()[:16]


def diagnose(
    student: Signature, known: Mapping[str, Signature], categories: Mapping[str, str]
) -> list[str]:
    """The known mistakes that give exactly the student's wrong answers. Others may be wrong too."""
    found = _exact_matches(student, known, categories)
    return [name for name in found if not _may_be_a_side_effect(name, student, known, found)]


def suspects(student: Signature, known: Mapping[str, Signature], found: list[str]) -> list[str]:
    """Mistakes that match exactly in some checks, while a second bug may add to their others.

    The best match comes first. None may be named until its wrong answers are compared one by one.
    """
    unexplained = student.keys() - set().union(*(known[name] for name in found))
    matches = {}
    for name, theirs in known.items():
        same = same_answers(theirs, student)
        wrong = sum(_count(theirs[check]) for check in same)
        is_firm = len(same) > 1 and wrong >= _FIRM_EVIDENCE and 4 * len(same) >= len(theirs)
        has_second_bug = unexplained - theirs.keys()
        if is_firm and same <= unexplained and has_second_bug and _is_within(theirs, student):
            matches[name] = len(same), wrong
    likely = (n for n in matches if not _may_be_a_side_effect(n, student, known, [*found, n]))
    return sorted(likely, key=matches.__getitem__, reverse=True)[:_MOST_AT_ONCE]


def _may_be_a_side_effect(
    name: str, student: Signature, known: Mapping[str, Signature], found: list[str]
) -> bool:
    """Whether a far wider bug could be giving this mistake's wrong answers."""
    unexplained = student.keys() - set().union(*(known[other] for other in found))
    return len(unexplained) > _WIDER * len(known[name]) + 2


def same_answers(mistake: Signature, student: Signature) -> set[str]:
    return {
        check for check, symptom in mistake.items() if symptom and student.get(check) == symptom
    }


def _is_within(mistake: Signature, student: Signature) -> bool:
    """Whether the student fails every check that the mistake fails, and at least as often."""
    return all(
        check in student and (not student[check] or _count(student[check]) >= _count(symptom))
        for check, symptom in mistake.items()
    )


def _count(symptom: Symptom | None) -> int:
    return symptom[0] if symptom else 0


def _exact_matches(
    student: Signature, known: Mapping[str, Signature], categories: Mapping[str, str]
) -> list[str]:
    """The mistakes, three at most, that together give exactly the student's wrong answers.

    They must do so in every check that any of them fails.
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
