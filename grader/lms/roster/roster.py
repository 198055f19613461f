"""The class list, joined from any number of rosters."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import tzinfo
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.lms.roster.joining import Mention, join
from grader.lms.roster.member import (
    ClassMember,
    folded,
    letters_only,
    loose,
    name_keys,
    safe_id,
    words,
)
from grader.lms.roster.sheet import Sheet, provisional_id, read_sheet
from grader.text import listed

_INTERNAL = ("canvas", "moodle", "brightspace")  # numbers that mean nothing outside their LMS


class Roster:
    def __init__(self, students: Iterable[ClassMember], warnings: Iterable[str] = ()) -> None:
        self.students = tuple(students)
        self.warnings = tuple(warnings)
        self._index: dict[tuple[str, str], list[ClassMember]] = defaultdict(list)
        for student in self.students:
            known = student.identifiers()
            general = [v for kind, v in known.items() if kind not in _INTERNAL]
            numbers = [known[kind] for kind in _INTERNAL if kind in known]
            keys = {("id", folded(student.id))}
            keys |= {(kind, loose(value)) for kind, value in known.items()}
            keys |= {("exact", folded(value)) for value in general}
            keys |= {("loose", loose(value)) for value in (student.id, *general, *numbers)}
            keys |= {("name", key) for key in name_keys(student)}
            keys |= {("word", word) for word in words(student.name)}
            for key in keys:
                self._index[key].append(student)

    def find(self, key: str) -> ClassMember | None:
        """The one student with this id, username or address, ignoring case and leading zeros."""
        found = self.holders(key)
        return found[0] if len(found) == 1 else None

    def require(self, key: str) -> ClassMember:
        """Like `find`, for what a user typed: a name that only one student has will do."""
        found = self.holders(key) or self.named(key)
        if len(found) == 1:
            return found[0]
        options = listed(student.label for student in found or self.resembling(key))
        if found:
            raise UserError(f"{key!r} is not one student. Give the id of one of these: {options}.")
        guess = f" Did you mean {options}?" if options else ""
        raise UserError(f"No student has the id, username, address or name {key!r}.{guess}")

    def holders(self, key: str) -> list[ClassMember]:
        exact = self._get("id", folded(key)) or self._get("exact", folded(key))
        return exact or self._get("loose", loose(key))

    def with_lms_id(self, system: str, id: str) -> list[ClassMember]:
        return self._get(system, loose(id))

    def named(self, name: str) -> list[ClassMember]:
        return self._get("name", letters_only(name))

    def resembling(self, text: str) -> list[ClassMember]:
        """Students whose id, or a rare part of whose name, is a word of `text`."""
        parts = words(text) + words(text.replace("-", " ").replace(".", " "))
        found = (self.holders(part) or self._get("word", part) for part in parts)
        return list({s.id: s for some in found if len(some) <= 3 for s in some}.values())

    def _get(self, kind: str, key: str) -> list[ClassMember]:
        return self._index.get((kind, key), [])


def read_rosters(paths: Iterable[Path], zone: tzinfo | None = None) -> Roster:
    """Read and join rosters. Their order matters only where two addresses differ."""
    sheets = [read_sheet(path, zone) for path in {p.resolve(): p for p in paths}.values()]
    # Where rosters disagree, the instructor's own comes before an LMS's.
    given = {str(sheet.table.path): (_rank(sheet), -place) for place, sheet in enumerate(sheets)}
    sheets.sort(key=lambda sheet: (_rank(sheet), sheet.table.path.name, sheet.table.path))
    warnings = [warning for sheet in sheets for warning in sheet.warnings]
    mentions = [
        Mention(student, str(sheet.table.path), row.line)
        for sheet in sheets
        for row, student in sheet.students.items()
    ]
    rank = {mention: index for index, mention in enumerate(mentions)}
    groups = [sorted(group, key=rank.__getitem__) for group in join(mentions, warnings)]
    students: dict[str, ClassMember] = {}
    for group in groups:
        student = _merged(group, warnings)
        if len(addresses := [mention for mention in group if mention.student.email]) > 1:
            student = _with_address(
                student, sorted(addresses, key=lambda m: given[m.source]), warnings
            )
        if (other := students.setdefault(folded(student.id), student)) is not student:
            raise UserError(
                f"{group[0]} and {other.label} would both have the id {student.id!r}. "
                'Give each their own in a "Student ID" column.'
            )
    by_id = sorted(students.values(), key=lambda student: student.id)
    return Roster(by_id, dict.fromkeys(warnings))


def is_worksheet(path: Path) -> bool:
    """Whether it is Moodle's grading worksheet, which is about one assignment."""
    return "moodle" in read_sheet(path).layout.fields


def _rank(sheet: Sheet) -> tuple[bool, str]:
    return sheet.layout.is_github_classroom, sheet.layout.system


def _merged(group: list[Mention], warnings: list[str]) -> ClassMember:
    chosen: dict[str, tuple[str, Mention]] = {}
    for mention in group:
        for kind, value in mention.student.identifiers().items():
            kept, origin = chosen.setdefault(kind, (value, mention))
            if loose(kept) != loose(value):
                _require_may_differ(kind, origin, mention)
            elif len(kept) != len(value):
                short, chosen[kind] = sorted(
                    [chosen[kind], (value, mention)], key=lambda c: len(c[0])
                )
                warnings.append(
                    f"Ids in {short[1].source} have lost their leading zeros. "
                    f"Those in {chosen[kind][1].source} are used."
                )
    known = {kind: value for kind, (value, _) in chosen.items()}
    names = list(dict.fromkeys(mention.student.name for mention in group if mention.student.name))
    if any(not set(words(name)) & set(words(names[0])) for name in names[1:]):
        warnings.append(f"These share an id, and count as one student: {listed(map(str, group))}.")
    student = replace(
        _latest([mention.student for mention in group]),
        name=names[0] if names else "",
        other_names=tuple(names[1:]),
        student_id=known.pop("student_id", ""),
        username=known.pop("username", ""),
        email=known.pop("email", ""),
        lms_ids=known,
        sections=tuple(dict.fromkeys(s for mention in group for s in mention.student.sections)),
        group=next((mention.student.group for mention in group if mention.student.group), ""),
    )
    return replace(student, id=safe_id(provisional_id(student) or student.name))


def _latest(rows: list[ClassMember]) -> ClassMember:
    """The row to take the time from. Of two worksheets, the newer knows of a resubmission."""
    timed = {row.submitted_at.timestamp(): row for row in rows if row.submitted_at}
    doubtful = next((row for row in rows if row.time_doubt), None)
    return doubtful or (timed[max(timed)] if timed else rows[0])


def _with_address(
    student: ClassMember, mentions: list[Mention], warnings: list[str]
) -> ClassMember:
    """Of rosters of one kind, the one that was given last is taken to be the newest."""
    first = mentions[0]
    for other in mentions[1:]:
        if loose(other.student.email) != loose(first.student.email):
            warnings.append(f"{first} has another address in {other.source}. The first is used.")
    student = replace(student, email=first.student.email)
    return replace(student, id=safe_id(provisional_id(student) or student.name))


def _require_may_differ(kind: str, first: Mention, second: Mention) -> None:
    if kind not in ("email", "username"):
        what = "student" if kind == "student_id" else kind.title()
        raise UserError(
            f"{first} and {second} seem to be one student, but have different {what} ids. "
            "Correct one of them, or leave out the roster that is out of date."
        )
