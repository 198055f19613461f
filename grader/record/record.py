"""One class on one exercise, as it is stored. Scores are worked out on reading, never stored."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.base.errors import UserError
from grader.grading.causes import with_causes
from grader.intake.submission import Submission
from grader.lms.roster.member import ClassMember
from grader.record.database import BACKUP, FILE, Database, damaged
from grader.scores.adjustments import apply_policy
from grader.scores.result import Failure, Result, StyleFinding
from grader.scores.rules import Arrival, Change, Rules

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


_STORED: dict[tuple[str, str], Any] = {
    ("facts", "value"): Any,
    ("students", "student"): ClassMember,
    ("attempts", "attempt"): Attempt,
    ("submissions", "submission"): Submission,
    ("grades", "result"): Result,
    ("grades", "style"): tuple[StyleFinding, ...],
    ("adjustments", "change"): Change,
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
        record = cls(out / FILE)._checked()
        known = record.fact("blank", Result, blank).exercise
        if known != blank.exercise and record.value("SELECT 1 FROM students"):
            record.close()
            raise UserError(f"{out} holds the grades for {known}. Choose another --out folder.")
        record.set_fact("blank", blank)
        return record

    @classmethod
    def open(cls, out: Path) -> "Record":
        _require_not_lost(out)
        if (out / FILE).is_file():
            record = cls(out / FILE)._checked()
            if record.value("SELECT 1 FROM students"):
                return record
            record.close()
        raise UserError(f"{out} holds no grades. Name the --out folder of a `grader batch`.")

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
        if self.value("SELECT value FROM facts WHERE name = ?", name) != _json(value):
            self.execute("REPLACE INTO facts VALUES (?, ?)", name, _json(value))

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

    def former_ids(self) -> list[str]:
        """The ids that were on the class list once, and are no longer."""
        return [id for (id,) in self.execute("SELECT id FROM students WHERE NOT enrolled")]

    def enrol(self, student: ClassMember) -> None:
        """Put a student on the class list, or update their name and address."""
        row = (_json(student), student.id)
        query = "SELECT student, id FROM students WHERE id = ? AND enrolled"
        if self.execute(query, student.id) != [row]:
            self.execute(
                "INSERT INTO students (student, id) VALUES (?, ?) ON CONFLICT (id) "
                "DO UPDATE SET student = excluded.student, enrolled = 1",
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

    def add_attempt(
        self, student: str, attempt: Attempt, submission: Submission | None, counts: bool = True
    ) -> None:
        """Store an attempt with its files. If it `counts`, it becomes the one that is graded."""
        if submission is not None:
            attempt = replace(attempt, digest=submission.digest)
        if attempt == self.attempt(student):
            return
        find = "SELECT id FROM attempts WHERE student = ? AND attempt = ?", student, _json(attempt)
        with self.transaction():
            if self.value(*find) is None:
                self.execute("INSERT INTO attempts VALUES (NULL, ?, ?, ?)", *find[1:], _now())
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
        row = (result.student.id, digest, key, result.status, _json(style), _json(result))
        self.execute("REPLACE INTO grades VALUES (?, ?, ?, ?, ?, ?)", *row)

    def changes(self, student: str) -> dict[int, Change]:
        """A student's adjustments by number, oldest first."""
        query = "SELECT id, change FROM adjustments WHERE student=? AND undone IS NULL ORDER BY id"
        return {n: msgspec.json.decode(t, type=Change) for n, t in self.execute(query, student)}

    def add_change(self, student: str, change: Change) -> None:
        row = (student, _json(change), _now())
        self.execute("INSERT INTO adjustments VALUES (NULL, ?, ?, ?, NULL)", *row)

    def undo_change(self, number: int) -> None:
        self.execute("UPDATE adjustments SET undone = ? WHERE id = ?", _now(), number)

    def result(
        self, student: ClassMember, rules: Rules | None = None, attempt: Attempt | None = None
    ) -> Result:
        """The checks' points with the rules and adjustments applied.

        It is for the attempt that counts, unless `attempt` names another.
        """
        attempt = attempt or self.attempt(student.id) or Attempt()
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
        changes = list(self.changes(student.id).values())
        return apply_policy(result, style, rules or self.rules, attempt.arrival, changes)

    def results(self) -> Iterator[tuple[ClassMember, Result]]:
        """Every student's final result, one at a time, in order of id."""
        rules = self.rules
        return ((student, self.result(student, rules)) for student in self.students())


def _require_not_lost(out: Path) -> None:
    """SQLite would take a missing or emptied file for a new record."""
    path = out / FILE
    if not path.exists() and (out / BACKUP).exists():
        raise damaged(path, "the file is missing")
    was_used = any((out / name).exists() for name in (BACKUP, "grades.csv", "students"))
    if was_used and path.exists() and path.stat().st_size < _HEADER_BYTES:
        raise damaged(path, "the file has been emptied")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode("utf-8")


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")
