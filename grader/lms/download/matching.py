"""Matching each submitter in a download to a student. What is uncertain goes to the instructor."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from grader.base.errors import UserError
from grader.lms.download.formats import Submitter
from grader.lms.roster.member import (
    ClassMember,
    folded,
    has_another_name,
    letters_only,
    name_keys,
    safe_id,
)
from grader.lms.roster.roster import Roster

# For these systems, only this file links the download's ids to students.
_EXPORTS = {"canvas": "Canvas's gradebook export", "moodle": "Moodle's grading worksheet"}


@dataclass(frozen=True)
class Doubt:
    cause: str
    candidates: tuple[ClassMember, ...] = ()
    export: str = ""  # the LMS's own list, if adding it would settle this
    has_rival: bool = False  # another submitter seems to be the same student


@dataclass(frozen=True)
class _Claim:
    student: ClassMember
    by_name: bool = False


def match(
    submitters: Iterable[Submitter], roster: Roster | None, told: Mapping[Submitter, str]
) -> dict[Submitter, ClassMember | Doubt]:
    """Give each submitter a student, or a `Doubt`. `told` is what --match says."""
    outcome: dict[Submitter, ClassMember | Doubt] = {}
    rivals: dict[str, dict[Submitter, _Claim]] = defaultdict(dict)
    for submitter in submitters:
        if submitter in told:
            claim: _Claim | Doubt = _Claim(_told(submitter, told[submitter], roster))
        else:
            claim = _on_roster(submitter, roster) if roster else _unlisted(submitter)
        if isinstance(claim, Doubt):
            outcome[submitter] = claim
        else:
            rivals[folded(claim.student.id)][submitter] = claim
    for claims in rivals.values():
        certain = [submitter for submitter, claim in claims.items() if not claim.by_name]
        best = certain or list(claims)
        for submitter, claim in claims.items():
            if best == [submitter]:
                outcome[submitter] = claim.student
            else:
                other = next(rival for rival in claims if rival != submitter)
                cause = f"{other.key!r} seems to be from the same student"
                outcome[submitter] = Doubt(cause, (claim.student,), has_rival=True)
    return outcome


def is_filed_under_another_name(submitter: Submitter, student: ClassMember) -> bool:
    """Canvas and Moodle file a group's work under the group's name and one id."""
    if submitter.system not in ("canvas", "moodle") or submitter.name == "Participant":
        return False
    return has_another_name(student, submitter.name)


def _told(submitter: Submitter, who: str, roster: Roster | None) -> ClassMember:
    try:
        return roster.require(who) if roster else _invented(submitter, who)
    except UserError as error:
        raise UserError(f"--match {submitter.key}={who}: {error}") from error


def _unlisted(submitter: Submitter) -> _Claim | Doubt:
    if submitter.system or submitter.key.startswith("anon_"):
        return _Claim(_invented(submitter, submitter.key))
    if submitter.guesses:
        return _Claim(_invented(submitter, submitter.guesses[0]))
    return Doubt("it is not named like the rest of the download")


def _invented(submitter: Submitter, id: str) -> ClassMember:
    if not submitter.system:
        return ClassMember(safe_id(id))
    name = "" if submitter.system == "canvas" else submitter.name  # Canvas runs the words together
    lms_ids = {submitter.system: submitter.key}
    return ClassMember(safe_id(id), name, submitter.email, lms_ids=lms_ids)


def _on_roster(submitter: Submitter, roster: Roster) -> _Claim | Doubt:
    found = roster.with_lms_id(submitter.system, submitter.key) if not submitter.guesses else []
    for guess in submitter.guesses:
        found = found or roster.with_lms_id(submitter.system, guess) or roster.holders(guess)
    if not found and not submitter.system:
        found = roster.holders(submitter.name)
    found = found or _id_and_name(submitter, roster)
    if found and submitter.system == "moodle" and is_filed_under_another_name(submitter, found[0]):
        # The number beside a group's name is the group's, and may be a participant's too.
        cause = (
            f"its number is that of {found[0].label}, but its name is not. If it is a group's "
            "work, say who is in the group with --groups FILE"
        )
        return Doubt(cause, tuple(roster.named(submitter.name)))
    if found:
        return _Claim(found[0]) if len(found) == 1 else Doubt("its id is ambiguous", tuple(found))

    named = roster.named(submitter.name)
    free = [student for student in named if submitter.system not in student.lms_ids]
    if len(free) == 1 and len(named) == 1:
        return _Claim(free[0], by_name=True)
    has_export = any(submitter.system in student.lms_ids for student in roster.students)
    export = "" if has_export else _EXPORTS.get(submitter.system, "")
    if free:
        return Doubt(f"{len(named)} students have this name", tuple(free), export)
    if named:
        cause = "the roster has this name under another id, so it may be an old or wrong export"
        return Doubt(cause, tuple(named))
    close = roster.resembling(submitter.name or submitter.key)
    return Doubt("nobody on the roster has this id or name", tuple(close), export)


def _id_and_name(submitter: Submitter, roster: Roster) -> list[ClassMember]:
    """The student of "starrow2 Sam Tarrow" or "Tarrow_Sam_00410058"."""
    text = submitter.name
    for gap in re.finditer("[-_ ]+", text):
        before, after = text[: gap.start()], text[gap.end() :]
        for id, name in ((before, after), (after, before)):
            student = roster.find(id)
            if student and letters_only(name) in name_keys(student):
                return [student]
    # Where Brightspace shows a username, it is to be trusted over the name beside it.
    first = text.partition(" ")[0]
    if submitter.system == "brightspace" and not first.istitle() and not roster.named(text):
        return [student for student in roster.holders(first) if student.username == first]
    return []
