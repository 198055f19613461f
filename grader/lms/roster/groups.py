"""Who hands in with whom: a table with the columns Group and Student, or an LMS's list."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.lms.roster.columns import ADDRESS, GROUP_TITLES, field_of
from grader.lms.roster.member import ClassMember, folded, letters_only, loose, safe_id
from grader.lms.roster.roster import Roster
from grader.lms.roster.sheet import plain_id
from grader.lms.roster.table import Row, Table, read_table, repaired
from grader.text import listed, one_line

_IDS = ("canvas", "student_id", "username", "email", "github", "identifier", "name")  # best first
_ROLE = re.compile(r"(?:team|group)?(member|partner|mate|student)s?")
_ORDINALS = {"1st": "1", "2nd": "2", "3rd": "3", "4th": "4"}
_ORDINALS |= {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_FILLERS = {"your", "of", "the", "s", "team", "group", "lab", "project", "optional"}
_NOBODY = re.compile(r"(?i)[-–—?]*|n/?a|none")
# The clearer ones first, since a comma may also stand inside a name.
_SEPARATORS = (re.compile(r"[;\n&+/|]|\sand\s"), re.compile(","), re.compile(r"\s(?=\S+@)"))
_LAST_COMMA_FIRST = re.compile(r"([^\d@,]+), *([^\d@,]+)")

# The columns that name one person of a row, by field.
_Person = dict[str, int]


class Groups:
    def __init__(self, students: Iterable[ClassMember] = ()) -> None:
        self.members: dict[str, list[ClassMember]] = defaultdict(list)  # by group
        self._by_id: dict[str, str] = {}
        for student in (student for student in students if student.group):
            self.members[student.group].append(student)
            self._by_id[student.id] = self._by_id[loose(student.id)] = student.group
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for name in self.members:
            self._by_name[letters_only(name)].append(name)

    def of(self, student: ClassMember) -> str:
        return self._by_id.get(student.id) or self._by_id.get(loose(student.id), "")

    def named(self, text: str) -> str:
        """The group that `text` names. An LMS may have dropped its spaces and punctuation."""
        found = self._by_name.get(letters_only(text), [])
        found = found if len(found) == 1 else [n for n in found if folded(n) == folded(text)]
        return found[0] if found else ""


def read_groups(
    path: Path, roster: Roster | None, former: Roster
) -> tuple[list[ClassMember], list[str]]:
    """The students in the table with their groups, and warnings. `former` have left the class.

    With no roster, a student's id is what the table calls them.
    """
    table = read_table(path, _header_score)
    if table is None:
        raise UserError(
            f"{path} has no header row that names the groups and the students. Give it two "
            'columns, titled "Group" and "Student", and one row for each student.'
        )
    titles = [letters_only(cell) for cell in table.header.cells]
    column = titles.index(next(title for title in GROUP_TITLES if title in titles))
    is_canvas = "canvasuserid" in titles  # which lists those without a group too
    people = _people(table.header.cells)
    students = {row: _in_row(table, row, people, roster, former) for row in table.rows}
    names = _group_names(table, column)
    warnings = list(table.warnings)
    if not is_canvas and _names_first_rows_only(names, students):
        warnings += _fill_down(table, names, students)
    placed: dict[str, tuple[ClassMember, Row]] = {}
    for row, name in names.items():
        for student in students[row]:
            if not name:
                if not is_canvas:
                    warnings.append(f"{path}, line {row.line}: {student.label} has no group.")
                continue
            first, where = placed.setdefault(
                folded(student.id), (replace(student, group=name), row)
            )
            if first.group != name:
                raise table.error(
                    row,
                    f"{student.label} is in {name!r} here, and in {first.group!r} on line "
                    f"{where.line}. Remove one of them.",
                )
    if not placed:
        raise UserError(f"{path} puts nobody in a group. Add a row for each student.")
    if roster is not None and not is_canvas:
        read = {column, *(index for person in people for index in person.values())}
        warnings += _unread_columns(table, read, roster, set(placed))
    return [student for student, _ in placed.values()], warnings


def _header_score(cells: Sequence[str]) -> int:
    has_group = any(letters_only(cell) in GROUP_TITLES for cell in cells)
    return sum(map(len, _people(cells))) if has_group else 0


def _meaning(title: str) -> tuple[str, str]:
    """Whose column it is, and what it holds: "Member 2 email" gives ("member2", "email")."""
    if letters_only(title) == "canvasuserid":
        return "", "canvas"
    if field := field_of(title):
        return "", field
    words = re.findall(r"\d+(?:st|nd|rd|th)?|[^\W\d_]+", re.sub(r"\(.*\)", "", folded(title)))
    role, number, rest = "", "", ""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if not role and (found := _ROLE.fullmatch(word)):
            role = "member" if found[0] == "students" else found[1]
        elif not number and (word.isdigit() or (word in _ORDINALS and following != "name")):
            number = _ORDINALS.get(word, word)
        elif word not in _FILLERS:
            rest += word
    field = field_of(rest) or field_of(rest.removesuffix("s")) or field_of(rest.removesuffix("es"))
    if role:
        return ("" if role + number == "student" else role + number), field if rest else "name"
    is_the_groups = {"team", "group", "lab", "project"} & set(words)
    return (f"student{number}" if number else ""), "" if is_the_groups else field


def _people(titles: Sequence[str]) -> list[_Person]:
    """A row is about one student, or also about their partners, or it lists a whole group."""
    is_microsoft_form = "completiontime" in map(letters_only, titles)
    people: dict[str, _Person] = defaultdict(dict)
    for index, title in enumerate(titles):
        who, field = _meaning(title)
        if field and not (is_microsoft_form and letters_only(title) == "id"):  # the answer's number
            while who and field in people[who]:  # two columns with one title
                who += "+"
            people[who].setdefault(field, index)
    if people.keys() & {"member", "member1", "student1"}:
        people.pop("", None)  # whoever filled in the form
    return [p for p in people.values() if p.keys() & _IDS or p.keys() >= {"first", "last"}]


def _group_names(table: Table, column: int) -> dict[Row, str]:
    """Each as it was first spelled."""
    spellings: dict[str, str] = {}
    names = {row: one_line(repaired(row.cell(column))) for row in table.rows}
    return {
        row: spellings.setdefault(unicodedata.normalize("NFKC", folded(name)).rstrip("."), name)
        for row, name in names.items()
    }


def _names_first_rows_only(names: dict[Row, str], students: dict[Row, list[ClassMember]]) -> bool:
    """Whether no group would have a second member, unless the rows without a name are its own."""
    given = [name for name in names.values() if name]
    return len(set(given)) == len(given) and all(len(some) <= 1 for some in students.values())


def _fill_down(
    table: Table, names: dict[Row, str], students: dict[Row, list[ClassMember]]
) -> list[str]:
    """Give each row the name above it. The warning is for a student who was meant to have none."""
    above, joined = "", []
    for row, name in names.items():
        names[row] = above = name or above
        joined += [f"{student.label} in {above}" for student in students[row] if above != name]
    note = f"{table.path}: a row without a group was read as part of the group above it"
    return [f"{note}: {listed(joined, 3)}."] if joined else []


def _in_row(
    table: Table, row: Row, people: Sequence[_Person], roster: Roster | None, former: Roster
) -> list[ClassMember]:
    found = []
    for person in people:
        cells = {field: repaired(row.cell(index)) for field, index in person.items()}
        if not cells.get("name") and cells.get("first") and cells.get("last"):
            cells["name"] = f"{cells['first']} {cells['last']}"
        keys = [cells[field] for field in _IDS if cells.get(field)]
        try:
            found += _named_by(keys, roster, former)
        except ValueError as error:
            raise table.error(row, str(error)) from error
        except UserError as error:
            fix = "Correct the row, or add the student to the roster."
            raise table.error(row, f"{error} {fix}") from error
    return found


def _named_by(keys: Sequence[str], roster: Roster | None, former: Roster) -> list[ClassMember]:
    """The one student whom these cells name, the best first, or the several that a cell lists."""
    if roster is None:
        keys = [key for key in keys if not _NOBODY.fullmatch(key)]
        return [ClassMember(safe_id(plain_id(p))) for key in keys[:1] for p in _parts(key, [])]
    if student := next(filter(None, (_only(roster, plain_id(key)) for key in keys)), None):
        return [student]
    keys = [key for key in keys if not _NOBODY.fullmatch(key)]
    if not keys or any(_only(former, plain_id(key)) for key in keys):
        return []
    for key in keys:
        parts = [plain_id(part) for part in _parts(key, [roster, former])]
        unknown = [part for part in parts if not (_only(roster, part) or _only(former, part))]
        if not unknown:
            return list(filter(None, (_only(roster, part) for part in parts)))
    return [roster.require(unknown[0] if unknown != parts else plain_id(keys[-1]))]


def _parts(cell: str, rosters: Sequence[Roster], level: int = 0) -> list[str]:
    """The people in a cell such as "ann, bob". "Bee, Ben" is one, unless a roster has both."""
    cell = cell.strip()
    if level == len(_SEPARATORS) or any(_only(roster, cell) for roster in rosters):
        return [cell]
    if ADDRESS.fullmatch(cell):
        return [cell]
    is_a_name = _LAST_COMMA_FIRST.fullmatch(cell) and not cell.islower()
    if level and not rosters and (is_a_name or plain_id(cell) != cell):
        return [cell]
    separator = _SEPARATORS[level]
    return [p for part in separator.split(cell) for p in _parts(part, rosters, level + 1) if p]


def _unread_columns(table: Table, read: set[int], roster: Roster, placed: set[str]) -> list[str]:
    """A warning for each other column that names students who have no group."""
    warnings = []
    for index, title in enumerate(table.header.cells):
        numbers_rows = letters_only(title) in ("id", "no", "nr", "")
        cells = [] if index in read or numbers_rows else table.column(index)
        named = [_only(roster, part) for cell in cells for part in _parts(cell, [roster])]
        left_out = [s.label for s in named if s and folded(s.id) not in placed]
        if left_out and sum(map(bool, named)) * 2 > len(named):
            warnings.append(
                f"{table.path}: the column {title!r} was not read, so these have no group: "
                f'{listed(left_out)}. If they are members, title it "Partner".'
            )
    return warnings


def _only(roster: Roster, key: str) -> ClassMember | None:
    found = roster.holders(key) or roster.named(key)
    return found[0] if len(found) == 1 else None
