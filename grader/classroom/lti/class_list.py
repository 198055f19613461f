"""Taking the class from the LMS: the whole list, or one student whom an instructor confirms."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.classroom.changes import Account, Asker, change
from grader.classroom.class_list import set_class
from grader.classroom.groups import regroup
from grader.classroom.lti.course import identities, note_step
from grader.classroom.lti.matching import Match, match, with_all_ids
from grader.course.settings import SiteSettings
from grader.lms.lti.values import LmsCourse, LmsUser
from grader.lms.roster.member import ClassMember, folded
from grader.lms.roster.people import with_free_id
from grader.record.identities import Identity
from grader.record.term import Term
from grader.text import listed, plural

_MOODLES_ASSISTANTS = (
    "Moodle lists non-editing teachers as students. Each leaves the class at their first click. "
    "To leave them out now, first put their addresses among the assistants, under Settings."
)


class Waiting(NamedTuple):
    identity: Identity
    likely: Sequence[ClassMember]


def take_class_list(
    term: Term, site: SiteSettings, course: LmsCourse, members: Sequence[LmsUser], asker: Asker
) -> Account:
    """Raises `NotMade`."""
    with change(term, asker, "Took the class list from the LMS.") as account:
        known = identities(term, course)
        _follow_staff(term, course, members, account)
        users = _students_among(members, site, {one.user.subject for one in known.staff()})
        if not users:
            raise UserError("The LMS lists no student in this course yet. Nothing was changed.")
        keys = {one.user.subject: one.person for one in known.all() if one.person}
        strangers = [user for user in users if user.subject not in keys]
        matches = match(term, course, strangers)
        for user, found in zip(strangers, matches, strict=True):
            keys |= {user.subject: found.person.key} if found.person else {}
            account.questions += [] if found.is_sure else [_question(user, found)]
        with _regrouping(term, account):
            people = set_class(term, _members(term, users, keys), account)
        for user, person in zip(users, people, strict=True):
            known.save(user, person.key)
        here = {user.subject for user in users}
        for one in known.all():
            if one.user.role == "student" and one.user.subject not in here:
                known.save(replace(one.user, role="other"), one.person)
        if strangers and "/mod/lti/" in course.members_url:
            account.lines.append(_MOODLES_ASSISTANTS)
        if count := sum(bool(found.person) for found in matches):
            account.lines.append(f"The LMS accounts of {plural(count, 'student')} are now known.")
    note_step(term, "class list")
    return account


def add_sure_identities(
    term: Term, site: SiteSettings, course: LmsCourse, members: Sequence[LmsUser]
) -> None:
    """So that one who has never launched gets their group's grade. The class does not change."""
    with term.transaction():
        known = identities(term, course)
        users = _students_among(members, site, {one.user.subject for one in known.all()})
        for user, found in zip(users, match(term, course, users), strict=True):
            if found.person and found.is_sure:
                known.save(user, found.person.key)


def waiting(term: Term, course: LmsCourse) -> list[Waiting]:
    """Those whose launch was in doubt, or who have left the class list."""
    found = []
    for one in identities(term, course).waiting():
        if one.person:
            found += (
                [] if term.is_enrolled(one.person) else [Waiting(one, [term.person(one.person)])]
            )
        else:
            [guess] = match(term, course, [one.user])
            likely = {p.key: p for p in (guess.person, *guess.rivals) if p}
            found.append(Waiting(one, [*likely.values()]))
    return found


def confirm(term: Term, course: LmsCourse, number: int, key: int | None, asker: Asker) -> Account:
    """Say who one who waits is: the person with this key, or else someone new. Raises `NotMade`."""
    with change(term, asker, "") as account:
        known = identities(term, course)
        user = _waiting_user(term, course, number)
        person = next((one for one in term.people(None) if one.key == key), None)
        if key and not person:
            raise UserError("Choose one of the students who are offered.")
        here = with_all_ids(person) if person else "new here"
        account.what = f"{with_all_ids(user.member)} in the LMS is {here}."
        account.lines.append(account.what)
        if person and (other := known.of_person(person.key)) and other.number != number:
            account.questions.append(
                f"The LMS account of {other.user.member.label} would lose that place."
            )
        if person and person.key in term.with_data():
            account.questions.append(f"They would get the work and grades of {person.label}.")
        enrol(term, course, user, person, account)
    return account


def dismiss(term: Term, course: LmsCourse, number: int) -> None:
    """They are asked about again if they launch again."""
    for one in (known := identities(term, course)).waiting():
        if one.number == number:
            known.save(one.user, one.person)


def enrol(
    term: Term, course: LmsCourse, user: LmsUser, person: ClassMember | None, account: Account
) -> ClassMember:
    """Within a `change`. With no `person`, they are new."""
    if not (person and term.is_enrolled(person.key)):
        with _regrouping(term, account):
            person = term.save_person(with_free_id(person or user.member, term.people()))
        account.lines.append(f"{person.label} joins the class.")
    identities(term, course).save(user, person.key)
    return person


def _waiting_user(term: Term, course: LmsCourse, number: int) -> LmsUser:
    for one in identities(term, course).waiting():
        if one.number == number:
            return one.user
    raise UserError("That student no longer waits. This page shows how things stand now.")


@contextmanager
def _regrouping(term: Term, account: Account) -> Iterator[None]:
    before = [(record, record.students()) for record in term.records()]
    yield
    for record, students in before:
        regroup(record, students, account)


def _students_among(
    members: Sequence[LmsUser], site: SiteSettings, others: Collection[str]
) -> list[LmsUser]:
    """Moodle lists its assistants as students. `others` has the subjects to leave out."""
    staff = {folded(address) for address in (*site.instructors, *site.assistants)} - {""}
    students = (one for one in members if one.role == "student" and one.subject not in others)
    return sorted(
        (one for one in students if folded(one.email) not in staff), key=lambda one: one.subject
    )


def _follow_staff(
    term: Term, course: LmsCourse, members: Sequence[LmsUser], account: Account
) -> None:
    """A list can lower a role. Only a launch raises one."""
    known, roles = identities(term, course), {one.subject: one.role for one in members}
    for one in known.staff():
        role, label = roles.get(one.user.subject, "other"), one.user.name or one.user.member.id
        if role in ("other", "test"):
            known.save(replace(one.user, role="other"), one.person)
            account.lines.append(
                f"{label} is not on the course's staff in the LMS, and is signed out."
            )
        elif role != "instructor" and one.user.role == "instructor":
            known.save(replace(one.user, role="assistant"), one.person)
            account.lines.append(f"{label} is no longer an instructor.")


def _members(term: Term, users: Sequence[LmsUser], keys: dict[str, int]) -> list[ClassMember]:
    """Those whom we know keep their ids, sections and groups. The LMS's name and address win."""
    people = {person.key: person for person in term.people(None)}
    chosen: dict[str, ClassMember] = {}
    used: set[str] = set()
    for user in sorted(users, key=lambda one: one.subject not in keys):
        member = user.member
        if old := people.get(keys.get(user.subject, 0)):
            member = replace(old, name=user.name or old.name, email=user.email or old.email)
        if folded(member.id) in used:
            member = with_free_id(member, chosen.values())
        chosen[user.subject] = member
        used.add(folded(member.id))
    return [chosen[user.subject] for user in users]


def _question(user: LmsUser, found: Match) -> str:
    here = with_all_ids(found.person) if found.person else "new"
    text = f"{with_all_ids(user.member)} is taken to be {here}"
    if others := [with_all_ids(one) for one in found.rivals if one != found.person]:
        return f"{text}, but resembles {listed(others, 3)}."
    return f"{text}, though their ids or names do not plainly agree."
