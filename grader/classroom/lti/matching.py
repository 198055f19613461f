"""Telling which person on the class list an LMS's user is, and whether that is beyond doubt."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from grader.classroom.lti.course import identities
from grader.lms.lti.values import LmsCourse, LmsUser
from grader.lms.roster.member import ClassMember, folded, has_another_name, loose, words
from grader.lms.roster.people import recognise
from grader.record.term import Term


class Match(NamedTuple):
    person: ClassMember | None  # the likeliest. None if they seem to be new
    rivals: tuple[ClassMember, ...]  # whose work could go to the wrong person. Empty if none

    @property
    def is_sure(self) -> bool:
        return not self.rivals


def match(term: Term, course: LmsCourse, users: Sequence[LmsUser]) -> list[Match]:
    """For users who are nobody here yet. One who has an LMS account is not given a second."""
    everyone, with_data = term.people(None), term.with_data()
    taken = {one.person for one in identities(term, course).all()}
    holders: dict[str, list[ClassMember]] = defaultdict(list)
    for one in everyone:
        for id in _ids(one):
            holders[id].append(one)
    members = [user.member for user in users]
    likeliest, doubts = recognise(members, [one for one in everyone if one.key not in taken])
    doubted = {doubt.place: doubt.about for doubt in doubts}
    found = []
    for place, (member, person) in enumerate(zip(members, likeliest, strict=True)):
        holding = [one for id in sorted(_ids(member)) for one in holders[id]]
        rivals = [*doubted.get(place, ()), *(one for one in holding if one != person)]
        if person and not _is_plainly(member, person, person.key in with_data):
            rivals.append(person)
        found.append(Match(person, tuple({one.key: one for one in rivals}.values())))
    return found


def with_all_ids(member: ClassMember) -> str:
    """A label that shows where two who look alike differ."""
    ids = dict.fromkeys(filter(None, [member.student_id, member.username, member.email]))
    return f"{member.name} ({', '.join(ids)})".strip() if ids else member.label


def _ids(member: ClassMember) -> set[str]:
    return {loose(id) for id in (member.email, member.username, member.student_id) if id}


def _is_plainly(new: ClassMember, old: ClassMember, has_data: bool) -> bool:
    """Moodle lets people edit their own name and student id, so those prove little."""
    if not set(words(new.name)) & set(words(old.name)) and has_another_name(old, new.name):
        return False
    if new.email and folded(new.email) == folded(old.email):
        return True
    theirs, ours = new.identifiers(), old.identifiers()
    if any(loose(theirs[kind]) != loose(ours[kind]) for kind in theirs.keys() & ours.keys()):
        return False
    known = _ids(old) | {loose(old.id)}
    has_login = bool(new.username) and loose(new.username) in known
    return has_login or (bool(_ids(new) & known) and not has_data)
