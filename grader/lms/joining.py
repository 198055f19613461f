"""Telling which rows of several lists of students are the same person."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from grader.errors import UserError
from grader.lms.student import Student, folded, listed, loose, name_keys, words

# These stand in for each other: one system's login is another's student id or address.
_COMMON = ("student_id", "username", "email", "blackboard")


@dataclass(frozen=True, eq=False)
class Record:
    """A student as one list has them."""

    student: Student
    source: str
    line: int = 0

    def __str__(self) -> str:
        where = f"{self.source}, line {self.line}" if self.line else self.source
        return f"{self.student.label} in {where}"


def join(records: Sequence[Record], warnings: list[str]) -> list[list[Record]]:
    """Group records by person: by any id, else by a name that nobody else has."""
    groups = {record: [record] for record in records}

    def unite(first: Record, *others: Record) -> None:
        for other in others:
            if groups[other] is not groups[first]:
                moved = groups[other]
                groups[first] += moved
                groups.update(dict.fromkeys(moved, groups[first]))

    for linked in _links(records, warnings):
        unite(*linked)
    by_name: list[str] = []
    unsure: list[str] = []
    for namesakes in _namesakes(records):
        found = _distinct(groups[record] for record in namesakes)
        sources = [{record.source for record in group} for group in found]
        if len(found) == 1 or set.intersection(*sources):
            continue
        kinds = [{kind for r in group for kind in r.student.identifiers()} for group in found]
        if len(found) == 2 and not kinds[0] & kinds[1]:
            unite(*namesakes)
            by_name.append(namesakes[0].student.name)
        else:
            unsure += map(str, namesakes)
    if by_name:
        warnings.append(f"Joined by name, for lack of a shared id: {listed(sorted(by_name), 3)}.")
    if unsure:
        warnings.append(
            f"These share a name but no id, and count as different students: "
            f"{listed(dict.fromkeys(unsure))}. To join them, add a roster that has both ids."
        )
    people = _distinct(groups.values())
    for group in people:
        _require_one_person(group)
    return people


def _links(records: Sequence[Record], warnings: list[str]) -> Iterable[list[Record]]:
    holders: dict[tuple[str, str], dict[Record, tuple[str, str]]] = defaultdict(dict)
    for record in records:
        for kind, value in record.student.identifiers().items():
            space = "" if kind in _COMMON else kind
            holders[space, loose(value)].setdefault(record, (kind, folded(value)))
    for (_, value), held in holders.items():
        people = {(record.source, folded(record.student.id)) for record in held}
        if len(people) == len({record.source for record in held}):
            yield list(held)
            continue
        # Several students of one list have it: 007 and 7, or an address that they share.
        exact = defaultdict(list)
        for record, (kind, spelling) in held.items():
            exact[kind, spelling].append(record)
        for (kind, _), same in exact.items():
            if kind != "email":
                yield same
            elif len(same) > 1:
                warnings.append(f"These share the address {value}: {listed(map(str, same))}.")


def _namesakes(records: Sequence[Record]) -> Iterable[list[Record]]:
    found = defaultdict(list)
    for record in records:
        if keys := name_keys(record.student):
            found[min(keys)].append(record)
    return found.values()


def _distinct(groups: Iterable[list[Record]]) -> list[list[Record]]:
    return list({id(group): group for group in groups}.values())


def _require_one_person(group: list[Record]) -> None:
    first: dict[str, Record] = {}
    for record in group:
        if _differ(other := first.setdefault(record.source, record), record):
            raise UserError(
                f"{other} and {record} share an id or address with each other or with a row of "
                "another list, but differ. Correct or remove one of them."
            )


def _differ(one: Record, other: Record) -> bool:
    """Whether two rows of one list are more than a repeat, as for a student in two sections."""
    a, b = one.student.identifiers(), other.student.identifiers()
    names = {tuple(sorted(words(r.student.name))) for r in (one, other) if r.student.name}
    return len(names) > 1 or any(loose(a[kind]) != loose(b[kind]) for kind in a.keys() & b.keys())
