"""Telling who on a new list is whom we know, when ids, addresses and names may have changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from grader.lms.roster.member import (
    ClassMember,
    folded,
    has_another_name,
    kind_of,
    loose,
    name_keys,
    words,
)

# One system's login is another's student id or address, so these kinds stand in for each other.
_COMMON = ("student_id", "username", "email", "blackboard", "entry")
_MOST_HOLDERS = 20  # a name or address that more people share tells nothing


class Doubt(NamedTuple):
    place: int  # on the new list
    text: str
    about: tuple[ClassMember, ...]  # those known, whose work could end up with the wrong person


class Recognition(NamedTuple):
    known: list[ClassMember | None]  # for each on the new list, who they are most likely to be
    doubts: list[Doubt]


class _Card:
    """A member in the form in which members are compared."""

    def __init__(self, member: ClassMember) -> None:
        self.member, self.name = member, member.name
        # Moodle numbers its participants anew for each assignment.
        self.ids = {k: loose(v) for k, v in member.identifiers().items() if k != "moodle"}
        if not self.ids and not member.name:  # known only by the name of an entry
            is_name = kind_of(member.id) == "name"
            self.name, self.ids = (member.id, {}) if is_name else ("", {"entry": loose(member.id)})
        self.keys = {(_space(kind), value) for kind, value in self.ids.items()}
        self.name_key = min(name_keys(replace(member, name=self.name, other_names=())), default="")


class _Evidence(NamedTuple):
    agreeing: int  # ids
    differing: int
    name: int  # 1 if it is the same, -1 if it is clearly another
    same_id: bool

    @property
    def weight(self) -> int:
        return 4 * (self.agreeing - self.differing) + 6 * self.name + self.same_id


def recognise(new: Sequence[ClassMember], known: Sequence[ClassMember]) -> Recognition:
    """Each id that agrees counts for a pair, each that differs against it, and a name for more.

    Of two who fit as well, the earlier in `known` is taken.
    """
    theirs, ours = [*map(_Card, new)], [*map(_Card, known)]
    holders: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, card in enumerate(ours):
        for key in _look_ups(card):
            holders[key].append(index)
    names = Counter(card.name_key for card in theirs)
    pairs = []
    for i, card in enumerate(theirs):
        near = (holders[key] for key in _look_ups(card) if len(holders[key]) <= _MOST_HOLDERS)
        is_rare = names[card.name_key] == 1 and len(holders["name", card.name_key]) == 1
        for j in {j for some in near for j in some}:
            found = _compare(card, ours[j])
            is_by_name = found.name > 0 and found.weight > 0 and (is_rare or found.same_id)
            if is_by_name or (found.agreeing and found.weight >= -2):
                pairs.append((-found.weight, j, i))
    chosen: dict[int, int] = {}
    taken: dict[int, int] = {}
    for _, j, i in sorted(pairs):
        if i not in chosen and j not in taken:
            chosen[i], taken[j] = j, i
    doubts = [
        Doubt(i, *doubt)
        for i, card in enumerate(theirs)
        for doubt in _doubts(card, chosen.get(i), ours, holders, taken)
    ]
    return Recognition([known[chosen[i]] if i in chosen else None for i in range(len(new))], doubts)


class People:
    """Gives each person on several unrelated class lists a number. A doubt keeps two apart."""

    def __init__(self) -> None:
        self.students: list[ClassMember] = []  # by number, as the latest list has them

    def add(self, students: Sequence[ClassMember]) -> dict[str, int]:
        """Add one class list, and return each student's number by id. No two get the same."""
        found = recognise(students, [replace(s, key=n) for n, s in enumerate(self.students)])
        doubtful, numbers = {doubt.place for doubt in found.doubts}, {}
        for place, (student, known) in enumerate(zip(students, found.known, strict=True)):
            if known is None or place in doubtful:
                numbers[student.id] = len(self.students)
                self.students.append(student)
            else:
                numbers[student.id] = known.key
                is_telling = student.lasting().identifiers()
                self.students[known.key] = completed(student, known) if is_telling else known
        return numbers


def _space(kind: str) -> str:
    return "" if kind in _COMMON else kind


def _look_ups(card: _Card) -> list[tuple[str, str]]:
    named = [("name", card.name_key)] if card.name_key else []
    return [*card.keys, ("id", folded(card.member.id)), *named]


def _compare(new: _Card, old: _Card) -> _Evidence:
    differing = [
        kind
        for kind in new.ids.keys() & old.ids.keys()
        if (_space(kind), new.ids[kind]) not in old.keys
    ]
    name = 0
    if new.name_key and new.name_key == old.name_key:
        name = 1
    elif new.name and old.name and not set(words(new.name)) & set(words(old.name)):
        name = -has_another_name(replace(old.member, name=old.name), new.name)
    same_id = folded(new.member.id) == folded(old.member.id)
    return _Evidence(len(new.keys & old.keys), len(differing), name, same_id)


def _doubts(
    card: _Card,
    chosen: int | None,
    ours: Sequence[_Card],
    holders: dict[tuple[str, str], list[int]],
    taken: Collection[int],
) -> Iterator[tuple[str, tuple[ClassMember, ...]]]:
    """At most one."""
    label, old = card.member.label, None if chosen is None else ours[chosen]
    gained = card.keys - (old.keys if old else set())
    others = [
        ours[j].member for key in sorted(gained) for j in holders[key] if len(holders[key]) == 1
    ]
    found = old and _compare(card, old)
    if old and others:
        text = f"{label} is taken to be {old.member.label}, but has an id of {others[0].label}."
        yield (text, (old.member, others[0]))
    elif others:
        yield (f"{label} is taken to be new, but has an id of {others[0].label}.", (others[0],))
    elif old and found and found.differing and not found.agreeing:
        yield (f"{label} is taken to be {old.member.label}, by the name alone.", (old.member,))
    elif old and found and found.weight < 0:
        yield (f"{label} is taken to be {old.member.label}, by an id alone.", (old.member,))
    elif not old:
        namesakes = [ours[j].member for j in holders["name", card.name_key] if j not in taken]
        if card.name_key and namesakes:
            text = f"{label} is taken to be new, but has the name of {namesakes[0].label}."
            yield (text, tuple(namesakes))


def completed(new: ClassMember, old: ClassMember, listed: Collection[str] = ()) -> ClassMember:
    """`new`, with what only `old` has. The `listed` kinds of id stay empty if they are."""
    own = {
        field: getattr(new, field)
        or (getattr(old, field) if field not in listed else getattr(new, field))
        for field in ("name", "email", "username", "student_id", "sections")
    }
    lms_ids = {system: id for system, id in old.lms_ids.items() if system not in listed}
    whole = replace(new, **own, lms_ids=lms_ids | new.lms_ids)
    has_better_id = whole.student_id != new.student_id or (
        not whole.student_id and whole.username != new.username
    )
    return replace(whole, id=old.id) if has_better_id else whole


def with_free_id(member: ClassMember, others: Iterable[ClassMember]) -> ClassMember:
    """Two downloads may give one number to different people."""
    used = {folded(other.id) for other in others}
    ids = (member.id if n == 1 else f"{member.id}-{n}" for n in range(1, len(used) + 2))
    return replace(member, id=next(id for id in ids if folded(id) not in used))
