"""Who hands in with whom. A table is read once, and from then on its groups hold people."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.classroom.changes import Account
from grader.classroom.class_list import TAKEN_BACK, add_people, files_digest, has_class_list
from grader.lms.roster.groups import read_groups
from grader.lms.roster.member import ClassMember
from grader.lms.roster.roster import Roster
from grader.record.record import Record


def follow_table(record: Record, before: str, account: Account, is_named: bool) -> None:
    """Read the table of groups, if it has changed. `before` is the one that was in force."""
    term, name = record.term, record.rules.groups
    if name and not Path(name).is_file() and name == before:
        account.notes.append(f"{name} is gone, so the groups stay as they were.")
        return
    digest = files_digest([name]) if Path(name).is_file() else name
    is_taken_back = record.facts.get("groups in force", str, digest) != digest
    is_same = digest == record.facts.get("_groups", str, "") and name == before
    if is_same and not (is_named and is_taken_back):
        account.warnings += [TAKEN_BACK.format(Path(name).name)] if name and is_taken_back else []
        return
    record.facts.set("groups in force", digest)
    groups: dict[int, str] = {}
    if name:
        roster = Roster(term.people()) if has_class_list(term) else None
        members, warnings = read_groups(Path(name), roster, Roster(term.people(None)))
        people = add_people(term, members, account)
        groups = {person.key: m.group for person, m in zip(people, members, strict=True)}
        account.notes += warnings
    for student in term.people(None):
        record.set_seat(student, table_group=groups.get(student.key, ""))
    record.facts.set("_groups", digest)


def regroup(record: Record, before: Sequence[ClassMember], account: Account) -> None:
    """Give whoever has no work their group's, with its marks. `before` is the class as it was."""
    record.regroup()
    if before:
        account.lines += group_changes(record, before)
    groups = {student.key: student.group for student in before}
    for student in record.students():
        if student.group and student.group != groups.get(student.key):
            theirs = (record.attempts.counting(member) for member in record.members(student))
            attempt = next(filter(None, theirs), None)
            if attempt and not record.attempts.counting(student):
                record.attempts.share(attempt, student)
                record.recount(student)
                account.lines.append(f"{record.name}: {student.label} gets their group's work.")
                share_marks(record, student)


def share_marks(record: Record, student: ClassMember) -> None:
    """Give one who has no marks those that a partner has for the same work."""
    own = record.attempts.counting(student)
    if not own or record.marking.revision(student):
        return
    for partner in record.members(student)[1:]:
        theirs = record.attempts.counting(partner)
        if theirs and theirs.digest == own.digest and (notes := record.marking.of(partner).notes):
            for number, note in notes.items():
                record.marking.add(student, note, record.marking.author(number))
            return


def group_changes(record: Record, before: Sequence[ClassMember]) -> Iterator[str]:
    groups = {student.key: student.group for student in before}
    for student in record.students():
        if (old := groups.get(student.key, student.group)) != student.group:
            where = f"is in the group {student.group}" if student.group else "is in no group"
            left = f", and no longer in {old}" if old else ""
            yield f"{record.name}: {student.label} {where}{left}."
