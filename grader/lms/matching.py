"""Deciding whose work each sender's is. What is not certain is left to the instructor."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from grader.errors import UserError
from grader.lms.formats import Sender
from grader.lms.roster import Roster
from grader.lms.student import Student, folded, name_keys, safe_id, squashed

# The only files that say whose the ids in these systems' downloads are.
_EXPORTS = {"canvas": "Canvas's gradebook export", "moodle": "Moodle's grading worksheet"}


@dataclass(frozen=True)
class Doubt:
    cause: str
    candidates: tuple[Student, ...] = ()
    export: str = ""  # the LMS's own list, if adding it would settle this
    has_rival: bool = False  # another sender seems to be the same student


@dataclass(frozen=True)
class _Claim:
    student: Student
    by_name: bool = False


def match(
    senders: Iterable[Sender], roster: Roster | None, told: Mapping[Sender, str]
) -> dict[Sender, Student | Doubt]:
    """Give each sender a student of their own, or a doubt. `told` is what --match says."""
    outcome: dict[Sender, Student | Doubt] = {}
    rivals: dict[str, dict[Sender, _Claim]] = defaultdict(dict)
    for sender in senders:
        if sender in told:
            claim: _Claim | Doubt = _Claim(_told(sender, told[sender], roster))
        else:
            claim = _on_roster(sender, roster) if roster else _unlisted(sender)
        if isinstance(claim, Doubt):
            outcome[sender] = claim
        else:
            rivals[folded(claim.student.id)][sender] = claim
    for claims in rivals.values():
        certain = [sender for sender, claim in claims.items() if not claim.by_name]
        best = certain or list(claims)
        for sender, claim in claims.items():
            if best == [sender]:
                outcome[sender] = claim.student
            else:
                other = next(rival for rival in claims if rival != sender)
                cause = f"{other.key!r} seems to be from the same student"
                outcome[sender] = Doubt(cause, (claim.student,), has_rival=True)
    return outcome


def is_filed_under_another_name(sender: Sender, student: Student) -> bool:
    """Canvas and Moodle file a group's work under the group's name and one id."""
    if sender.system not in ("canvas", "moodle") or sender.name == "Participant":
        return False
    keys = name_keys(student)
    return bool(keys) and not any(key in squashed(sender.name) for key in keys)


def _told(sender: Sender, who: str, roster: Roster | None) -> Student:
    try:
        return roster.require(who) if roster else _invented(sender, who)
    except UserError as error:
        raise UserError(f"--match {sender.key}={who}: {error}") from error


def _unlisted(sender: Sender) -> _Claim | Doubt:
    if sender.system or sender.key.startswith("anon_"):
        return _Claim(_invented(sender, sender.key))
    if sender.guesses:
        return _Claim(_invented(sender, sender.guesses[0]))
    return Doubt("it is not named like the rest of the download")


def _invented(sender: Sender, id: str) -> Student:
    if not sender.system:
        return Student(safe_id(id))
    name = "" if sender.system == "canvas" else sender.name  # Canvas runs the words together
    return Student(safe_id(id), name, lms_ids={sender.system: sender.key})


def _on_roster(sender: Sender, roster: Roster) -> _Claim | Doubt:
    found = roster.with_lms_id(sender.system, sender.key) if not sender.guesses else []
    for guess in sender.guesses:
        found = found or roster.with_lms_id(sender.system, guess) or roster.holders(guess)
    if not found and not sender.system:
        found = roster.holders(sender.name)
    found = found or _id_and_name(sender, roster)
    if found:
        return _Claim(found[0]) if len(found) == 1 else Doubt("its id is ambiguous", tuple(found))

    named = roster.named(sender.name)
    free = [student for student in named if sender.system not in student.lms_ids]
    if len(free) == 1 and len(named) == 1:
        return _Claim(free[0], by_name=True)
    has_export = any(sender.system in student.lms_ids for student in roster.students)
    export = "" if has_export else _EXPORTS.get(sender.system, "")
    if free:
        return Doubt(f"{len(named)} students have this name", tuple(free), export)
    if named:
        cause = "the roster has this name under another id, so it may be an old or wrong export"
        return Doubt(cause, tuple(named))
    close = roster.resembling(sender.name or sender.key)
    return Doubt("nobody on the roster has this id or name", tuple(close), export)


def _id_and_name(sender: Sender, roster: Roster) -> list[Student]:
    """The student of "starrow2 Sam Tarrow" or "Tarrow_Sam_00410058"."""
    text = sender.name
    for gap in re.finditer("[-_ ]+", text):
        before, after = text[: gap.start()], text[gap.end() :]
        for id, name in ((before, after), (after, before)):
            student = roster.find(id)
            if student and squashed(name) in name_keys(student):
                return [student]
    # Where Brightspace shows a username, it is to be trusted over the name beside it.
    first = text.partition(" ")[0]
    if sender.system == "brightspace" and not first.istitle() and not roster.named(text):
        return [student for student in roster.holders(first) if student.username == first]
    return []
