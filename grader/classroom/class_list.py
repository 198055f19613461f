"""The term's one class list: who joins, who leaves, and whose id, name or address has changed."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.changes import Account
from grader.lms.roster.member import ClassMember, folded
from grader.lms.roster.people import Doubt, completed, recognise, with_free_id
from grader.lms.roster.roster import is_worksheet, read_rosters
from grader.record.term import Term
from grader.text import listed, plural

NO_ROSTER = "This needs the class list. Give --roster FILE, or `rosters` in course.toml."
TAKEN_BACK = (
    "The last edit of {} was taken back, so it is not in force. To use it, name the file again."
)
_FIELDS = {"id": "id", "name": "name", "email": "address", "username": "username"}


def has_class_list(term: Term) -> bool:
    """Without one, the class is whoever has handed in."""
    return term.facts.get("has class list", bool, False)


def files_digest(names: Iterable[str]) -> str:
    contents = [hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in names]
    return hashlib.sha256(" ".join(contents).encode("ascii")).hexdigest()


def follow_rosters(
    term: Term, names: Sequence[str], before: Sequence[str], account: Account, is_named: bool
) -> None:
    """Read the rosters, if they have changed since they were last read, or a flag names them."""
    lost = [name for name in names if not Path(name).is_file()]
    if lost and names == before and has_class_list(term):
        account.notes.append(f"{lost[0]} is gone, so the class list stays as it was.")
        return
    is_edited = bool(names and not lost) and term.facts.set("_class list", files_digest(names))
    digest = term.facts.get("_class list", str, "")
    is_taken_back = term.facts.get("class list in force", str, digest) != digest
    if not names or (names == before and not (lost or is_edited or (is_named and is_taken_back))):
        if names and is_taken_back:
            account.warnings.append(TAKEN_BACK.format(Path(names[-1]).name))
        return
    term.facts.set("class list in force", digest)
    paths = [*map(Path, names)]
    roster = read_rosters([path for path in paths if not is_worksheet(path)] or paths[-1:])
    in_use = {path.name for path in paths}  # perhaps in a copy of their folder
    if dropped := [Path(name).name for name in before if Path(name).name not in in_use]:
        account.notes.append(f"No longer used as a roster: {listed(dropped)}.")
    account.notes += roster.warnings
    replace_class(term, [student.lasting() for student in roster.students], account)


def replace_class(term: Term, new: Sequence[ClassMember], account: Account) -> None:
    """Make these the class, once it is worked out which of them we know."""
    known, doubts = recognise(new, term.people() + term.people(enrolled=False))
    ask_about(term, doubts, account)
    kinds = {kind for student in new for kind in student.identifiers()}
    kinds |= {"sections"} if any(student.sections for student in new) else set()
    members, ids = [], {folded(student.id) for student in new}
    for student, old in zip(new, known, strict=True):
        member = replace(completed(student, old, kinds), key=old.key) if old else student
        if folded(member.id) != folded(student.id) and folded(member.id) in ids:
            member = replace(member, id=student.id)
        members.append(member)
    set_class(term, members, account)


def set_class(term: Term, new: Sequence[ClassMember], account: Account) -> list[ClassMember]:
    """Return them, each with a key. What those who leave have is kept, in case they return."""
    before = term.people()
    enrolled = {student.key: student for student in before}
    saved = [one if enrolled.pop(one.key, None) == one else term.save_person(one) for one in new]
    for student in enrolled.values():
        term.save_person(student, enrolled=False)
    with_work = term.with_work() & {student.key for student in before}
    if has_class_list(term) and 2 * len(with_work & enrolled.keys()) > max(len(with_work), 2):
        account.questions.append("Most of those who have handed in would leave the class.")
    term.facts.set("has class list", True)
    first = [f"The class has {plural(len(new), 'student')}."]
    account.lines += differences(before, term.people()) if before else first
    return saved


def add_people(term: Term, members: Sequence[ClassMember], account: Account) -> list[ClassMember]:
    """Find or enrol each of these, as a download or a table has them. Nobody leaves."""
    enrolled = {student.key: student for student in term.people()}
    everyone = enrolled | {student.key: student for student in term.people(enrolled=False)}
    taken = {member.key for member in members}
    strangers = [member for member in members if not member.key]
    known, doubts = recognise(strangers, [s for s in everyone.values() if s.key not in taken])
    ask_about(term, doubts, account)
    found, matches = [], iter(known)
    for member in members:
        old = everyone[member.key] if member.key else next(matches)
        # What a download calls someone who is on the class list holds for that exercise alone.
        told = replace(member.lasting(), group="", **{"lms_ids": {}} if member.key else {})
        person = completed(old, told) if old else told
        if person != enrolled.get(person.key):
            enrolled.pop(person.key, None)
            person = term.save_person(with_free_id(person, enrolled.values()))
            enrolled[person.key] = person
        found.append(person)
    return found


def ask_about(term: Term, doubts: Sequence[Doubt], account: Account) -> None:
    """A doubt is a question only if something could end up with the wrong person."""
    with_data = term.with_data() if doubts else set()
    asked = (doubt for doubt in doubts if any(one.key in with_data for one in doubt.about))
    account.questions += [doubt.text for doubt in asked if doubt.text not in account.questions]


def differences(before: Sequence[ClassMember], after: Sequence[ClassMember]) -> Iterator[str]:
    old, new = ({student.key: student for student in some} for some in (before, after))
    yield from (
        f"{s.label} leaves the class. Their work is kept." for s in before if s.key not in new
    )
    yield from (f"{s.label} joins the class." for s in after if s.key not in old)
    for student in (student for student in after if student.key in old):
        was = old[student.key]
        pairs = {word: (getattr(was, f), getattr(student, f)) for f, word in _FIELDS.items()}
        pairs["section"] = ", ".join(was.sections), ", ".join(student.sections)
        changed = [f"{word} {a} -> {b or 'none'}" for word, (a, b) in pairs.items() if a and a != b]
        if changed:
            yield f"{student.name or was.id}: {', '.join(changed)}."
