"""One class on one exercise, as it is stored. Scores are worked out on reading, never stored."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.base.text import listed
from grader.grading.causes import with_causes
from grader.intake.submission import Submission
from grader.lms.roster.member import ClassMember
from grader.record.database import Database, as_json, damaged, now
from grader.record.marking_log import MarkingLog
from grader.record.schema import BACKUP, FILE, SCHEMA
from grader.scores.adjustments import apply_policy, without_accepted
from grader.scores.lateness import own_deadline
from grader.scores.marking import Marking, Note, code_version, with_marking
from grader.scores.result import Failure, Result, StyleFinding
from grader.scores.rules import Allowance, Arrival, Change, Rules

T = TypeVar("T")
WAITING = "This work has not been graded yet. Run `grader batch` again to finish."
_HEADER_BYTES = 100  # of an SQLite file
_CURRENT = "FROM students s JOIN attempts a ON a.id = s.attempt"


class Attempt(Struct, frozen=True, omit_defaults=True):
    """One time that a student handed in. It has either files, or why they were refused."""

    digest: str = ""  # of the Submission
    refusal: str = ""
    arrival: Arrival = Arrival()
    origin: str = ""  # the download or inbox
    source: str = ""  # the entry, receipt or commit there
    serial: int = 0  # rises with each upload, where the LMS gives that in place of a time


class PastChange(NamedTuple):
    number: int
    change: Change
    recorded: str  # the times are in ISO form
    author: str
    undone: str | None
    replaced_by: int | None


_STORED: dict[tuple[str, str], Any] = {
    ("facts", "value"): Any,
    ("students", "student"): ClassMember,
    ("attempts", "attempt"): Attempt,
    ("submissions", "submission"): Submission,
    ("grades", "result"): Result,
    ("grades", "style"): tuple[StyleFinding, ...],
    ("adjustments", "change"): Change,
    ("allowances", "allowance"): Allowance,
    ("marking", "note"): Note,
}


class Record(Database):
    @classmethod
    def create(cls, out: Path, blank: Result) -> "Record":
        """Open or start the record in `out`. `blank` is the result of handing in nothing."""
        _require_not_lost(out)
        for name in ("index.html", "grades.csv", "students"):
            if (out / name).exists() and not (out / FILE).exists():
                raise UserError(f"{out / name} would be replaced. Choose an empty --out folder.")
        out.mkdir(parents=True, exist_ok=True)
        record = cls(out / FILE, SCHEMA)._checked()
        known = record.fact("blank", Result, blank).exercise
        if known != blank.exercise and record.value("SELECT 1 FROM students"):
            record.close()
            raise UserError(f"{out} holds the grades for {known}. Choose another --out folder.")
        record.set_fact("blank", blank)
        return record

    @classmethod
    def open(cls, out: Path) -> "Record":
        if record := cls.open_if_used(out):
            return record
        raise UserError(f"{out} holds no grades. Name the --out folder of a `grader batch`.")

    @classmethod
    def open_if_used(cls, out: Path) -> "Record | None":
        _require_not_lost(out)
        if (out / FILE).is_file():
            record = cls(out / FILE, SCHEMA)._checked()
            if record.value("SELECT 1 FROM students"):
                return record
            record.close()
        return None

    @classmethod
    def reopen(cls, out: Path) -> "closing[Record]":
        """A further connection to a record that this process has opened before. It is cheap."""
        return closing(cls(out / FILE, None))

    def __enter__(self) -> "Record":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        with closing(self):
            is_due = self.has_news or not (self.out / BACKUP).exists()
            if (
                is_due
                and not (self.is_damaged or isinstance(error, Exception))
                and self.value("SELECT 1 FROM students")
            ):
                self.back_up()

    def _checked(self) -> "Record":
        """Read all that is stored now, so that damage is found before anything is written."""
        try:
            for (table, column), kind in _STORED.items():
                for first in range(0, self.value(f"SELECT max(rowid) FROM {table}") or 0, 200):
                    query = f"SELECT {column} FROM {table} WHERE rowid > ?1 AND rowid <= ?1 + 200"
                    for (stored,) in self.execute(query, first):
                        reader = msgspec.msgpack if kind is Submission else msgspec.json
                        reader.decode(stored, type=kind)
            _ = self.rules, self.value("SELECT 1 FROM facts WHERE name = 'blank'") and self.blank
        except (msgspec.DecodeError, UnicodeError, TypeError) as error:
            self.close()
            raise self.damaged(f"a stored value cannot be read ({error})") from error
        except BaseException:
            self.close()
            raise
        return self

    @property
    def out(self) -> Path:
        return self.path.parent

    def fact(self, name: str, kind: type[T], default: T) -> T:
        text = self.value("SELECT value FROM facts WHERE name = ?", name)
        try:
            return default if text is None else msgspec.json.decode(text, type=kind)
        except msgspec.DecodeError as error:
            raise self.damaged(f"the value {name!r} cannot be read ({error})") from error

    def set_fact(self, name: str, value: object) -> None:
        if self.value("SELECT value FROM facts WHERE name = ?", name) != as_json(value):
            self.execute("REPLACE INTO facts VALUES (?, ?)", name, as_json(value))

    @property
    def blank(self) -> Result:
        return Result.from_json(self.value("SELECT value FROM facts WHERE name = 'blank'"))

    @property
    def rules(self) -> Rules:
        return self.fact("rules", Rules, Rules())

    def students(self, former_too: bool = False) -> list[ClassMember]:
        query = "SELECT student FROM students WHERE enrolled OR ? ORDER BY id"
        rows = self.execute(query, former_too)
        return [msgspec.json.decode(text, type=ClassMember) for (text,) in rows]

    def class_list_version(self) -> int:
        """Changes with the class list, and costs much less than reading it."""
        return hash(self.value("SELECT group_concat(student) FROM students WHERE enrolled"))

    def with_work(self) -> list[ClassMember]:
        """The students who have files that count, in order of id."""
        has_files = "json_extract(a.attempt, '$.digest') != ''"
        rows = self.execute(
            f"SELECT s.student {_CURRENT} WHERE enrolled AND {has_files} ORDER BY s.id"
        )
        return [msgspec.json.decode(text, type=ClassMember) for (text,) in rows]

    def members(self, student: ClassMember) -> list[ClassMember]:
        """The student, and then the others of their group."""
        query = "SELECT student FROM students WHERE team = ? AND enrolled AND id != ? ORDER BY id"
        rows = self.execute(query, student.group, student.id) if student.group else []
        return [student, *(msgspec.json.decode(text, type=ClassMember) for (text,) in rows)]

    def former_ids(self) -> list[str]:
        """The ids that were on the class list once, and are no longer."""
        return [id for (id,) in self.execute("SELECT id FROM students WHERE NOT enrolled")]

    def enrol(self, student: ClassMember) -> None:
        """Put a student on the class list, or update their name and address."""
        row = (as_json(student), student.id, student.group)
        query = "SELECT student, id, team FROM students WHERE id = ? AND enrolled"
        if self.execute(query, student.id) != [row]:
            self.execute(
                "INSERT INTO students (student, id, team) VALUES (?, ?, ?) ON CONFLICT (id) "
                "DO UPDATE SET student = excluded.student, team = excluded.team, enrolled = 1",
                *row,
            )

    def unenrol(self, student: str) -> None:
        """Take a student off the class list. Their data is kept."""
        self.execute("UPDATE students SET enrolled = 0 WHERE id = ?", student)

    def move(self, old: str, new: str) -> None:
        """Move all that is stored of a student to their new id, which must be enrolled."""
        tables = self.execute(
            "SELECT t.name FROM sqlite_master t JOIN pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name != 'students' AND c.name = 'student'"
        )
        with self.transaction():
            for (table,) in tables:
                self.execute(f"UPDATE OR REPLACE {table} SET student=? WHERE student=?", new, old)
            self.execute(
                "UPDATE students SET (attempt, attention) = "
                "(SELECT attempt, attention FROM students WHERE id = ?) WHERE id = ?",
                *(old, new),
            )
            self.withdraw(old)
            self.unenrol(old)

    def set_attention(self, student: str, reason: str) -> None:
        """Say why the instructor has to look at a student. An empty reason clears it."""
        update = "UPDATE students SET attention = ?1 WHERE id = ?2 AND attention != ?1"
        self.execute(update, reason, student)

    def add_attention(self, student: str, reason: str) -> None:
        old = self.value("SELECT attention FROM students WHERE id = ?", student)
        self.set_attention(student, old if reason in old else f"{old} {reason}".strip())

    def drop_attention(self, student: str, reason: str) -> None:
        update = "UPDATE students SET attention = trim(replace(attention, ?, '')) WHERE id = ?"
        self.execute(update, reason, student)

    def add_attempt(
        self, student: str, attempt: Attempt, submission: Submission | None, counts: bool = True
    ) -> None:
        """Store an attempt with its files. If it `counts`, it becomes the one that is graded."""
        if submission is not None:
            attempt = replace(attempt, digest=submission.digest)
        if attempt == self.attempt(student):
            return
        find = (
            "SELECT id FROM attempts WHERE student = ? AND attempt = ?",
            student,
            as_json(attempt),
        )
        with self.transaction():
            if self.value(*find) is None:
                self.execute("INSERT INTO attempts VALUES (NULL, ?, ?, ?)", *find[1:], now())
                if submission is not None:
                    packed = msgspec.msgpack.encode(submission)
                    self.execute("REPLACE INTO submissions VALUES (?, ?)", attempt.digest, packed)
            if counts:
                update = "UPDATE students SET attempt = ? WHERE id = ?"
                self.execute(update, self.value(*find), student)

    def withdraw(self, student: str) -> None:
        """Let none of a student's attempts count."""
        self.execute("UPDATE students SET attempt = NULL WHERE id = ?", student)

    def attempt(self, student: str) -> Attempt | None:
        """The attempt that counts."""
        text = self.value(f"SELECT a.attempt {_CURRENT} WHERE s.id = ?", student)
        return msgspec.json.decode(text, type=Attempt) if text else None

    def attempts(self, student: str) -> list[Attempt]:
        rows = self.execute("SELECT attempt FROM attempts WHERE student = ? ORDER BY id", student)
        return [msgspec.json.decode(text, type=Attempt) for (text,) in rows]

    def submission(self, digest: str) -> Submission:
        packed = self.value("SELECT submission FROM submissions WHERE digest = ?", digest)
        return msgspec.msgpack.decode(packed, type=Submission)

    def pending(self, key: str) -> list[tuple[ClassMember, str]]:
        """Whose work, by digest, has not been graded under `key`, or met a grader error."""
        query = "SELECT student, digest FROM grades WHERE key = ? AND status != 'grader_error'"
        done = set(self.execute(query, key))
        current = ((student, self.attempt(student.id)) for student in self.students())
        return [
            (s, a.digest) for s, a in current if a and a.digest and (s.id, a.digest) not in done
        ]

    def expire_grades(self, key: str) -> None:
        """Hold back what another suite graded, so that half a regrade is never sent out."""
        self.execute("UPDATE grades SET status = 'expired', key = '' WHERE key != ?", key)

    def save_grade(
        self, digest: str, key: str, result: Result, style: tuple[StyleFinding, ...]
    ) -> None:
        """Store what the checks and ruff found in one student's submission."""
        row = (result.student.id, digest, key, result.status, as_json(style), as_json(result))
        self.execute("REPLACE INTO grades VALUES (?, ?, ?, ?, ?, ?)", *row)

    def changes(self, student: str) -> dict[int, Change]:
        """A student's adjustments by number, oldest first."""
        query = "SELECT id, change FROM adjustments WHERE student=? AND undone IS NULL ORDER BY id"
        return {n: msgspec.json.decode(t, type=Change) for n, t in self.execute(query, student)}

    def add_change(self, student: str, change: Change, author: str = "") -> int:
        with self.transaction():
            row = (student, as_json(change), now(), author)
            self.execute("INSERT INTO adjustments VALUES (NULL, ?, ?, ?, NULL, ?, NULL)", *row)
            return int(self.value("SELECT last_insert_rowid()"))

    def undo_change(self, number: int, replaced_by: int | None = None) -> None:
        update = "UPDATE adjustments SET undone = ?, replaced_by = ? WHERE id = ?"
        self.execute(update, now(), replaced_by, number)

    def change_history(self, student: str) -> list[PastChange]:
        """Every adjustment that a student has had, oldest first."""
        rows = self.execute(
            "SELECT id, change, recorded, author, undone, replaced_by FROM adjustments "
            "WHERE student = ? ORDER BY id",
            student,
        )
        return [PastChange(n, msgspec.json.decode(t, type=Change), *rest) for n, t, *rest in rows]

    def allowance(self, student: str) -> Allowance:
        text = self.value("SELECT allowance FROM allowances WHERE student = ?", student)
        return msgspec.json.decode(text, type=Allowance) if text else Allowance()

    def set_allowance(self, student: str, allowance: Allowance) -> None:
        self.execute("REPLACE INTO allowances VALUES (?, ?)", student, as_json(allowance))

    def deadline(self, student: ClassMember, rules: Rules) -> datetime | None:
        """When this student's work is due, with all that they have been granted."""
        changes = list(self.changes(student.id).values())
        own = rules.for_sections(student.sections)
        return own_deadline(own, changes, self.allowance(student.id))

    @property
    def marks_released(self) -> bool:
        return self.fact("marks released", bool, False)

    def result(
        self,
        student: ClassMember,
        rules: Rules | None = None,
        attempt: Attempt | None = None,
        released_only: bool = False,
    ) -> Result:
        """The checks' points with the marks, rules and adjustments applied.

        It is for the attempt that counts, unless `attempt` names another. `released_only` leaves
        out marks and comments that staff have not released, or that are about other code.
        """
        attempt = attempt or self.attempt(student.id) or Attempt()
        rules = (rules or self.rules).for_sections(student.sections)
        query = (
            "SELECT result, style FROM grades WHERE student=? AND digest=? AND status!='expired'"
        )
        style: tuple[StyleFinding, ...] = ()
        if rows := self.execute(query, student.id, attempt.digest):
            result = with_causes(Result.from_json(rows[0][0]))
            style = msgspec.json.decode(rows[0][1], type=tuple[StyleFinding, ...])
        elif attempt.digest:
            result = replace(self.blank, status="grader_error", problem=None, attention=WAITING)
        elif attempt.refusal:
            result = replace(
                self.blank, problem=Failure(attempt.refusal), attention=attempt.refusal
            )
        else:
            result = self.blank
        flag = self.value("SELECT attention FROM students WHERE id = ?", student.id)
        attention = " ".join(filter(None, [result.attention, flag]))
        result = replace(result, student=student.person, attention=attention)
        if others := self.members(student)[1:]:
            names = listed(other.name or other.id for other in others)
            note = f"You are in the group {student.group}, with {names}."
            result = replace(result, group=student.group, notes=(*result.notes, note))
        marking = MarkingLog(self).marking(student.id)
        if released_only and (
            not self.marks_released or marking.outdated(code_version(result.files), rules.rubric)
        ):
            marking = Marking()
        result = with_marking(result, rules.rubric, marking)
        changes, allowance = list(self.changes(student.id).values()), self.allowance(student.id)
        result = apply_policy(result, style, rules, attempt.arrival, changes, allowance)
        return without_accepted(result, changes)

    def results(self, rules: Rules | None = None) -> Iterator[tuple[ClassMember, Result]]:
        """Every student's final result, one at a time, in order of id."""
        rules = rules or self.rules
        return ((student, self.result(student, rules)) for student in self.students())


def _require_not_lost(out: Path) -> None:
    """SQLite would take a missing or emptied file for a new record."""
    path = out / FILE
    if not path.exists() and (out / BACKUP).exists():
        raise damaged(path, "the file is missing")
    was_used = any((out / name).exists() for name in (BACKUP, "grades.csv", "students"))
    if was_used and path.exists() and path.stat().st_size < _HEADER_BYTES:
        raise damaged(path, "the file has been emptied")


def is_out(folder: Path) -> bool:
    return (folder / FILE).exists() or (folder / BACKUP).exists()


def outs_in(term: Path) -> list[Path]:
    """The OUT folders directly inside `term`."""
    folders = (path.parent for name in (FILE, BACKUP) for path in term.glob(f"[!.]*/{name}"))
    return sorted(set(folders))
