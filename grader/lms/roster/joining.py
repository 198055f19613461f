"""Telling which rows of several lists of students are the same person."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from grader.base.errors import UserError
from grader.lms.roster.member import ClassMember, folded, loose, name_keys, words
from grader.text import listed

# These stand in for each other: one system's login is another's student id or address.
_COMMON = ("student_id", "username", "email", "blackboard")


@dataclass(frozen=True, eq=False)
class Mention:
    """A student as one list has them."""

    student: ClassMember
    source: str
    line: int = 0

    def __str__(self) -> str:
        where = f"{self.source}, line {self.line}" if self.line else self.source
        return f"{self.student.label} in {where}"


def join(mentions: Sequence[Mention], warnings: list[str]) -> list[list[Mention]]:
    """Group mentions by person: by any id, else by a name that nobody else has."""
    groups = {mention: [mention] for mention in mentions}

    def unite(first: Mention, *others: Mention) -> None:
        for other in others:
            if groups[other] is not groups[first]:
                moved = groups[other]
                groups[first] += moved
                groups.update(dict.fromkeys(moved, groups[first]))

    for linked in _links(mentions, warnings):
        unite(*linked)
    by_name: list[str] = []
    unsure: list[str] = []
    for namesakes in _namesakes(mentions):
        found = _distinct(groups[mention] for mention in namesakes)
        sources = [{mention.source for mention in group} for group in found]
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


def _links(mentions: Sequence[Mention], warnings: list[str]) -> Iterable[list[Mention]]:
    holders: dict[tuple[str, str], dict[Mention, tuple[str, str]]] = defaultdict(dict)
    for mention in mentions:
        for kind, value in mention.student.identifiers().items():
            space = "" if kind in _COMMON else kind
            holders[space, loose(value)].setdefault(mention, (kind, folded(value)))
    for (_, value), held in holders.items():
        people = {(mention.source, folded(mention.student.id)) for mention in held}
        if len(people) == len({mention.source for mention in held}):
            yield list(held)
            continue
        # Several students of one list have it: 007 and 7, or an address that they share.
        exact = defaultdict(list)
        for mention, (kind, spelling) in held.items():
            exact[kind, spelling].append(mention)
        for (kind, _), same in exact.items():
            if kind != "email":
                yield same
            elif len(same) > 1:
                warnings.append(f"These share the address {value}: {listed(map(str, same))}.")


def _namesakes(mentions: Sequence[Mention]) -> Iterable[list[Mention]]:
    found = defaultdict(list)
    for mention in mentions:
        if keys := name_keys(mention.student):
            found[min(keys)].append(mention)
    return found.values()


def _distinct(groups: Iterable[list[Mention]]) -> list[list[Mention]]:
    return list({id(group): group for group in groups}.values())


def _require_one_person(group: list[Mention]) -> None:
    first: dict[str, Mention] = {}
    for mention in group:
        if _differ(other := first.setdefault(mention.source, mention), mention):
            raise UserError(
                f"{other} and {mention} share an id or address with each other or with a row of "
                "another list, but differ. Correct or remove one of them."
            )


def _differ(one: Mention, other: Mention) -> bool:
    """Whether two rows of one list are more than a repeat, as for a student in two sections."""
    a, b = one.student.identifiers(), other.student.identifiers()
    names = {tuple(sorted(words(r.student.name))) for r in (one, other) if r.student.name}
    return len(names) > 1 or any(loose(a[kind]) != loose(b[kind]) for kind in a.keys() & b.keys())
