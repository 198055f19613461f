"""Everything that is known about one exercise's class. Scores are derived, never stored."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from grader.errors import UserError
from grader.intake.submission import Submission
from grader.lms.student import Student
from grader.policy import Arrival, Change, Rules, apply_policy
from grader.record.database import FILE, Database, sole_owner
from grader.result import Failure, Result, StyleFinding

__all__ = ["Attempt", "Record", "sole_owner"]

T = TypeVar("T")
WAITING = "This work has not been graded yet. Run `grader batch` again to finish."
_CURRENT = "FROM students s JOIN attempts a ON a.id = s.attempt"


class Attempt(Struct, frozen=True, omit_defaults=True):
    """One handing-in. It has either files or a reason why they were refused."""

    digest: str = ""  # of the Submission
    refusal: str = ""
    arrival: Arrival = Arrival()
    origin: str = ""  # the download or inbox
    source: str = ""  # the entry, receipt or commit there
    serial: int = 0  # rises with each upload, where the LMS gives that in place of a time


class Record(Database):
    @classmethod
    def create(cls, out: Path, blank: Result) -> "Record":
        """Open or start the record in `out`. `blank` is the result of handing in nothing."""
        for name in ("index.html", "grades.csv", "students"):
            if (out / name).exists() and not (out / FILE).exists():
                raise UserError(f"{out / name} would be replaced. Choose an empty --out folder.")
        out.mkdir(parents=True, exist_ok=True)
        record = cls(out / FILE)
        known = record.fact("blank", Result, blank).exercise
        if known != blank.exercise and record.value("SELECT 1 FROM students"):
            record.close()
            raise UserError(f"{out} holds the grades for {known}. Choose another --out folder.")
        record.set_fact("blank", blank)
        return record

    @classmethod
    def open(cls, out: Path) -> "Record":
        if (out / FILE).is_file():
            record = cls(out / FILE)
            if record.value("SELECT 1 FROM students"):
                return record
            record.close()
        raise UserError(f"{out} holds no grades. Name the --out folder of a `grader batch`.")

    def __enter__(self) -> "Record":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def out(self) -> Path:
        return self.path.parent

    def fact(self, name: str, kind: type[T], default: T) -> T:
        text = self.value("SELECT value FROM facts WHERE name = ?", name)
        return default if text is None else msgspec.json.decode(text, type=kind)

    def set_fact(self, name: str, value: object) -> None:
        if self.value("SELECT value FROM facts WHERE name = ?", name) != _json(value):
            self.execute("REPLACE INTO facts VALUES (?, ?)", name, _json(value))

    @property
    def blank(self) -> Result:
        return Result.from_json(self.value("SELECT value FROM facts WHERE name = 'blank'"))

    @property
    def rules(self) -> Rules:
        return self.fact("rules", Rules, Rules())

    @property
    def notices(self) -> list[str]:
        """What needs the instructor, and concerns no one student."""
        return self.fact("notices", list[str], [])

    def adopt_rules(self, from_file: Rules | None, flags: Mapping[str, Any]) -> Rules:
        """Put rules in force. The latest word counts: a flag, or an edit of course.toml.

        `from_file` is None without such a file, and a flag is None if it was not given.
        """
        seen = self.fact("course.toml", Rules, Rules())
        edits = {k: v for k, v in asdict(from_file or seen).items() if v != getattr(seen, k)}
        rules = replace(self.rules, **edits | {k: v for k, v in flags.items() if v is not None})
        _ = rules.zone, rules.deadline  # Refuse a bad one before it is stored.
        with self.transaction():
            self.set_fact("course.toml", from_file or seen)
            self.set_fact("rules", rules)
        return rules

    def students(self) -> list[Student]:
        rows = self.execute("SELECT student FROM students WHERE enrolled ORDER BY id")
        return [msgspec.json.decode(text, type=Student) for (text,) in rows]

    def enrol(self, student: Student, attention: str = "") -> None:
        """Add or update a student. `attention` is why the instructor has to look at them."""
        row = (_json(student), attention, student.id)
        query = "SELECT student, attention, id FROM students WHERE id = ? AND enrolled"
        if self.execute(query, student.id) != [row]:
            self.execute(
                "INSERT INTO students (student, attention, id) VALUES (?, ?, ?) ON CONFLICT (id) "
                "DO UPDATE SET student=excluded.student, attention=excluded.attention, enrolled=1",
                *row,
            )

    def unenrol(self, student: str, successor: str | None = None) -> None:
        """Take a student off the list, keeping their data. `successor` is their new id."""
        self.execute("UPDATE students SET enrolled = 0 WHERE id = ?", student)
        if successor:
            for table in ("adjustments", "grades", "published"):
                update = f"UPDATE OR IGNORE {table} SET student = ? WHERE student = ?"
                self.execute(update, successor, student)

    def hand_in(self, student: str, attempt: Attempt, submission: Submission | None) -> None:
        """Keep an attempt, with its files, and make it the one that counts."""
        if submission is not None:
            attempt = replace(attempt, digest=submission.digest)
        if attempt == self.attempt(student):
            return
        find = "SELECT id FROM attempts WHERE student = ? AND attempt = ?", student, _json(attempt)
        with self.transaction():
            if submission is not None:
                packed = msgspec.msgpack.encode(submission)
                self.execute("REPLACE INTO submissions VALUES (?, ?)", attempt.digest, packed)
            if self.value(*find) is None:
                self.execute("INSERT INTO attempts VALUES (NULL, ?, ?, ?)", *find[1:], _now())
            self.execute("UPDATE students SET attempt = ? WHERE id = ?", self.value(*find), student)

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

    def pending(self, key: str) -> list[tuple[Student, str]]:
        """Whose work, by digest, has no sound grade under the grading key `key`."""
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

    def result(self, student: Student, rules: Rules | None = None) -> Result:
        """The final result: what the checks earned, the rules in force, and the adjustments."""
        attempt = self.attempt(student.id) or Attempt()
        query = (
            "SELECT result, style FROM grades WHERE student=? AND digest=? AND status!='expired'"
        )
        style: tuple[StyleFinding, ...] = ()
        if rows := self.execute(query, student.id, attempt.digest):
            result = Result.from_json(rows[0][0])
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

    def results(self) -> Iterator[tuple[Student, Result]]:
        """Every student's final result, one at a time, in order of id."""
        rules = self.rules
        return ((student, self.result(student, rules)) for student in self.students())


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode("utf-8")


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")
