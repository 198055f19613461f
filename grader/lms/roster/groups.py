"""Who hands in with whom: a table with the columns Group and Student, or an LMS's list."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.text import one_line
from grader.lms.roster.columns import GROUP_TITLES, field_of
from grader.lms.roster.member import ClassMember, folded, letters_only, loose, safe_id
from grader.lms.roster.roster import Roster
from grader.lms.roster.sheet import plain_id
from grader.lms.roster.table import Row, Table, read_table, repaired

_IDS = ("canvas", "student_id", "username", "email", "github", "identifier", "name")  # best first
_NUMBERED = re.compile(r"(student|member|partner)\d+|members?|students")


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
    placed: dict[str, tuple[ClassMember, Row]] = {}
    spellings: dict[str, str] = {}
    warnings = list(table.warnings)
    for row in table.rows:
        name = one_line(repaired(row.cell(column)))
        name = spellings.setdefault(unicodedata.normalize("NFKC", folded(name)).rstrip("."), name)
        for student in _students(table, row, roster, former):
            if not name:
                if "canvasuserid" not in titles:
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
    return [student for student, _ in placed.values()], warnings


def _field(title: str) -> str:
    letters = letters_only(title)
    if _NUMBERED.fullmatch(letters):
        return "member"
    return "canvas" if letters == "canvasuserid" else field_of(title)


def _header_score(cells: Sequence[str]) -> int:
    has_group = any(letters_only(cell) in GROUP_TITLES for cell in cells)
    return sum(_field(cell) in (*_IDS, "member") for cell in cells) if has_group else 0


def _students(
    table: Table, row: Row, roster: Roster | None, former: Roster
) -> Iterator[ClassMember]:
    """A row has one student, in columns such as Name and Email, or one in each of Student 1, 2."""
    try:
        cells = [(_field(t), plain_id(row.cell(i))) for i, t in enumerate(table.header.cells)]
    except ValueError as error:
        raise table.error(row, str(error)) from error
    people = [[cell] for field, cell in cells if cell and field == "member"]
    own = [cell for wanted in _IDS for field, cell in cells if cell and field == wanted]
    for keys in people or filter(None, [own]):
        keys = [repaired(key) for key in keys]
        if roster is None:
            yield ClassMember(safe_id(keys[0]))
        elif student := next(filter(None, (_only(roster, key) for key in keys)), None):
            yield student
        elif not any(_only(former, key) for key in keys):
            try:
                roster.require(keys[-1])
            except UserError as error:
                fix = "Correct the row, or add the student to the roster."
                raise table.error(row, f"{error} {fix}") from error


def _only(roster: Roster, key: str) -> ClassMember | None:
    found = roster.holders(key) or roster.named(key)
    return found[0] if len(found) == 1 else None
