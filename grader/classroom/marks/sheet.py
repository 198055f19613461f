"""The spreadsheet for marking: one row for each hand-in, written by us and read back.

A row's Version says what its marker saw. So a cell that they left alone changes nothing, and
several people can each fill in a copy.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.base.errors import UserError
from grader.base.formats import require_format
from grader.classroom.marks.giving import Marks, Seen, seen_now, sharing_work, store_marks
from grader.lms.gradebook.plain_csv import as_plain_cell, csv_bytes
from grader.lms.roster.columns import field_of
from grader.lms.roster.member import ClassMember, letters_only
from grader.lms.roster.roster import Roster
from grader.lms.roster.sheet import plain_id
from grader.lms.roster.table import Row, Table, read_table, repaired
from grader.record.marking_log import MarkingLog
from grader.record.record import Record
from grader.scores.result import Comment, Points, read_points
from grader.text import listed, one_line

FORMAT = 1
_WHO = ("student_id", "username", "email", "name")  # the best first
_VERSION = re.compile(r"(?i)v(\d{1,4})-(\d{1,12})-([0-9a-f]{8})")
_PLACE = re.compile(r"(?is)(?:(\S[^:]*?\.\w+)(?::|,? line )|line )\s*(\d{1,7})\s*:\s*(.*)")
_IN_CELL = re.compile(
    r"(?is)(?:(\S[^:]*?\.(?!py:)\w+)(?::|,? cell )|cell )\s*"
    r"(\d{1,7})(?::|,? line )(\d{1,7})\s*:\s*(.*)"
)


def write_sheet(record: Record) -> tuple[bytes, int]:
    """The CSV file, and its number of rows."""
    rubric, log = record.rules.rubric, record.marking
    criteria = [_title(name, most) for name, most in rubric.items()]
    rows, done = [], set[str]()
    for student in record.students():
        if student.id in done or not (seen := seen_now(record, student)):
            continue
        members, marking = sharing_work(record, student), log.of(student)
        done.update(member.id for member in members)
        about = [
            student.id,
            ", ".join(member.name or member.id for member in members),
            student.group,
        ]
        comments = "\n".join(map(_written, marking.comments.values()))
        rows.append(
            [
                *(as_plain_cell(one_line(text)) for text in about),
                *(marking.marks.get(name, "") for name in rubric),
                as_plain_cell(comments),
                f"v{FORMAT}-{seen.revision}-{seen.version}",
            ]
        )
    header = ["Student ID", "Name", "Group", *map(as_plain_cell, criteria), "Comments", "Version"]
    return csv_bytes([header, *rows]), len(rows)


def read_sheet(record: Record, path: Path, author: str) -> tuple[list[ClassMember], list[str]]:
    """Store what has changed in the sheet, all or nothing. Return whose marks, and warnings."""
    table = read_table(path, lambda cells: sum(field_of(cell) in _WHO for cell in cells))
    if table is None:
        raise UserError(
            f'{path} has no header row with a column "Student ID". Start from the sheet that '
            "`grader mark OUT --to FILE` writes."
        )
    sheet, roster = _Sheet(table, record.rules.rubric), Roster(record.students())
    changed: list[ClassMember] = []
    lines: dict[str, int] = {}
    with record.term.transaction():
        for row in table.rows:
            try:
                student = roster.require(sheet.who(row))
                marks = sheet.marks(row, record.marking, student)
                if not (marks.points or marks.comments or marks.remove):
                    continue
                if lines.setdefault(student.id, row.line) != row.line:
                    first = lines[student.id]
                    raise UserError(f"{student.label} is on line {first} too. Remove one row.")
                members = sharing_work(record, student)
                changed += members if store_marks(record, members, marks, author) else []
            except (UserError, ValueError) as error:
                raise table.error(row, f"{error} Nothing was changed.") from error
    return list({s.id: s for s in changed}.values()), [*table.warnings, *sheet.warnings]


class _Sheet:
    def __init__(self, table: Table, rubric: Mapping[str, Points]) -> None:
        header = table.header.cells
        criteria = {letters_only(t): n for n, most in rubric.items() for t in (n, _title(n, most))}
        self._criteria: dict[str, int] = {}
        self._others: dict[str, int] = {}
        unknown = []
        for index, title in enumerate(map(repaired, header)):
            letters = letters_only(title)
            name = criteria.get(letters) or criteria.get(letters_only(title.rpartition("(")[0]))
            kind = "comments" if letters in ("comment", "feedback") else field_of(title) or letters
            if name and name in self._criteria:
                raise table.error(table.header, f"two columns are for {name!r}. Remove one.")
            if name:
                self._criteria[name] = index
            elif kind in (*_WHO, "group", "comments", "version"):
                self._others.setdefault(kind, index)
            elif table.column(index):
                unknown.append(title)
        if not (self._criteria or "comments" in self._others):
            wanted = listed([*rubric, "Comments"])
            raise table.error(table.header, f"no column has marks. Title them: {wanted}.")
        note = f"{table.path}: not in the rubric, and so left out: {listed(unknown)}."
        self.warnings = [note] if unknown else []

    def who(self, row: Row) -> str:
        cells = (self._cell(row, field) for field in _WHO)
        return plain_id(_unguarded(next(filter(None, cells), "")))

    def marks(self, row: Row, log: MarkingLog, student: ClassMember) -> Marks:
        """Only what differs from the row as it was written."""
        seen = _seen(self._cell(row, "version"))
        then = log.of(student, seen.revision) if seen else log.of(student)
        points = {}
        for name, index in self._criteria.items():
            if not (cell := row.cell(index)):
                continue
            if (mark := read_points(cell)) is None:
                raise UserError(f"{name!r} has {cell!r}. Write a number, such as 2 or 1.5.")
            if mark != then.marks.get(name):
                points[name] = mark
        typed = _lines(self._cell(row, "comments"))
        written = {_compared(_written(c)): number for number, c in then.comments.items()}
        comments = [_comment(line) for line in typed if _compared(line) not in written]
        kept = set(map(_compared, typed))
        can_remove = seen and "comments" in self._others
        removed = [number for line, number in written.items() if can_remove and line not in kept]
        return Marks(points, comments, removed, seen=seen)

    def _cell(self, row: Row, kind: str) -> str:
        return row.cell(self._others[kind]) if kind in self._others else ""


def _title(name: str, most: Points) -> str:
    return f"{name} (out of {most})"


def _seen(cell: str) -> Seen | None:
    if not cell:
        return None
    if not (found := _VERSION.fullmatch(cell)):
        raise UserError(f"Its Version, {cell!r}, was changed. Put it back, or empty the cell.")
    require_format(int(found[1]), FORMAT, "The sheet")
    return Seen(int(found[2]), found[3].lower())


def _written(comment: Comment) -> str:
    place = f"{comment.typed_place}: " if comment.line else ""
    return place + one_line(comment.text)


def _comment(line: str) -> Comment:
    if found := _IN_CELL.fullmatch(line):
        return Comment(found[4], found[1], int(found[3]), cell=int(found[2]))
    found = _PLACE.fullmatch(line)
    return Comment(found[3], found[1], int(found[2])) if found else Comment(line)


def _lines(cell: str) -> Sequence[str]:
    return [line.strip() for line in _unguarded(repaired(cell)).splitlines() if line.strip()]


def _compared(line: str) -> str:
    """A spreadsheet may change spaces and Unicode forms, and drop or keep an apostrophe."""
    return "".join(unicodedata.normalize("NFC", line).replace("'", "").split())


def _unguarded(cell: str) -> str:
    """Undo `as_plain_cell`."""
    return re.sub(r"""(^|[;\t\r\n])'(?=[\s"]*[=+\-@])""", r"\1", cell)
