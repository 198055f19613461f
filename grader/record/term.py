"""A term as it is stored: its people, its exercises, and the logs that belong to no one of them."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from grader.lms.roster.member import ClassMember
from grader.record.database import Database, as_json, now
from grader.record.facts import Facts, raise_version
from grader.record.history import History
from grader.record.job_log import JobLog
from grader.record.ledger import Ledger, Recovered
from grader.record.queue import Queue
from grader.record.record import Record
from grader.record.schema import CHANGED, FORMAT, LONE_FILE, TABLES
from grader.record.tokens import Tokens
from grader.scores.rules import Accommodation, Rules

_WITH_DATA = """
SELECT person FROM shares WHERE state != 'void' UNION SELECT person FROM attempts
UNION SELECT person FROM adjustments WHERE undone IS NULL UNION SELECT person FROM marking
UNION SELECT person FROM accommodations WHERE ended IS NULL"""


class PastAccommodation(NamedTuple):
    number: int
    student: ClassMember
    accommodation: Accommodation
    recorded: str
    author: str
    ended: str | None


class Term(Database):
    """One connection. It is cheap, and checks nothing: `opening.py` does that."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.folder, self.is_lone = path.parent, path.name == LONE_FILE
        self.facts, self.history, self.jobs = Facts(self, 0), History(self), JobLog(self)
        self.queue, self.ledger = Queue(self), Ledger(self, self.facts)
        self.recovered = Recovered()  # when it was opened
        self.links, self.sessions = Tokens(self, "link"), Tokens(self, "session")
        self._unsettled: set[tuple[int | None, int | None]] = set()  # person and exercise
        self._rules: dict[str | None, Rules] = {None: Rules()}  # by text, so dates are read once

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            is_outermost = not self._connection.in_transaction
            with super().transaction():
                if is_outermost:
                    self._unsettled.clear()  # of one that was rolled back
                yield
                if is_outermost:
                    self.settle()

    @contextmanager
    def trial(self) -> Iterator[None]:
        with super().trial():
            yield
            self._unsettled.clear()

    def settle(self) -> None:
        """Work out anew which attempts count, wherever a score has changed in this transaction."""
        while self._unsettled:
            unsettled, self._unsettled = self._unsettled, set()
            ids = {exercise for _, exercise in unsettled}
            for record in self.records() if None in ids else map(self.record, filter(None, ids)):
                people = {person for person, id in unsettled if id in (None, record.id)}
                chosen = "" if None in people else f"AND person IN ({', '.join(map(str, people))})"
                query = f"SELECT person FROM shares WHERE exercise = ? AND state != 'void' {chosen}"
                for key in self.column(f"{query} GROUP BY 1 HAVING count(*) > 1", record.id):
                    record.recount(record.student(key) or self.person(key))

    def make_tables(self) -> None:
        with self.transaction():
            self.run_script(TABLES)
            self.facts.set("_version", 0)
            self.facts.set("_id", secrets.token_hex(8))
            self.execute(f"PRAGMA user_version = {FORMAT}")

    def again(self) -> "closing[Term]":
        """A further connection, for another thread."""
        return closing(Term(self.path))

    @property
    def id(self) -> str:
        return self.facts.get("_id", str, "")

    @property
    def version(self) -> int:
        """Rises whenever the class, the exercises or their rules change."""
        return self.facts.get("_version", int, 0)

    def people(self, enrolled: bool | None = True) -> list[ClassMember]:
        """The class, in order of id. With False, those who have left; with None, both."""
        query = "SELECT key, member FROM people WHERE enrolled = coalesce(?, enrolled) "
        rows = self.execute(f"{query} ORDER BY enrolled DESC, id, key DESC", enrolled)
        return [replace(self.decoded(text, ClassMember), key=key) for key, text in rows]

    def person(self, key: int) -> ClassMember:
        text = self.value("SELECT member FROM people WHERE key = ?", key)
        return replace(self.decoded(text, ClassMember), key=key)

    def is_enrolled(self, key: int) -> bool:
        return bool(self.value("SELECT enrolled FROM people WHERE key = ?", key))

    def save_person(self, member: ClassMember, enrolled: bool = True) -> ClassMember:
        """Add one who has no key yet, or change one who has. Nobody is ever deleted."""
        row = {"id": member.id, "member": as_json(replace(member, key=0)), "enrolled": enrolled}
        with self.transaction():
            key = member.key or self.insert("people", **row)
            seats = "INSERT OR IGNORE INTO seats (exercise, person) SELECT id, ? FROM exercises"
            self.execute(seats, key)
            update = "UPDATE people SET id = ?, member = ?, enrolled = ? WHERE key = ?"
            self.execute(update, *row.values(), key)
            self.score_changed(key)
            raise_version(self)
        return replace(member, key=key)

    def with_data(self) -> set[int]:
        """The keys of those who have work, marks, adjustments or an accommodation."""
        return set(self.column(_WITH_DATA))

    def with_work(self) -> set[int]:
        return set(self.column("SELECT DISTINCT person FROM seats WHERE attempt"))

    def unadjusted_times(self, student: ClassMember) -> dict[int, float | None]:
        """When the work that counts came, by exercise, where the student has no adjustment."""
        query = """
            SELECT s.exercise, time FROM seats s JOIN attempts a ON a.id = s.attempt
            WHERE s.person = ?1 AND s.exercise NOT IN (
                SELECT exercise FROM adjustments WHERE person = ?1 AND undone IS NULL)"""
        return dict(self.execute(query, student.key))

    def records(self, removed: bool | None = False) -> list[Record]:
        """The exercises, by the class's due date. Those without one come last."""
        query = "SELECT id, out, value FROM exercises LEFT JOIN facts ON exercise = id "
        query += "AND name = 'rules' WHERE removed = coalesce(?, removed)"
        found = []
        for id, name, text in self.execute(query, removed):
            found.append(record := Record(self, id, name))
            if text not in self._rules:
                self._rules[text] = self.decoded(text, Rules)
            record.rules = self._rules[text]
        return sorted(found, key=lambda record: record.rules.order(record.name))

    def stale_records(self) -> list[Record]:
        """Those with files that are behind the record."""
        stale = "stale OR EXISTS (SELECT 1 FROM seats WHERE exercise = id AND seats.stale)"
        return [
            Record(self, *row)
            for row in self.execute(f"SELECT id, out FROM exercises WHERE {stale}")
        ]

    def record(self, id: int) -> Record:
        return Record(self, id, self.value("SELECT out FROM exercises WHERE id = ?", id))

    def record_named(self, name: str) -> Record | None:
        """By the name of its OUT. It may have been removed."""
        id = self.value("SELECT id FROM exercises WHERE out = ? OR ?", name, self.is_lone)
        return self.record(id) if id else None

    def add_record(self, name: str) -> Record:
        with self.transaction():
            id = self.insert("exercises", out=name)
            self.execute("INSERT INTO seats (exercise, person) SELECT ?, key FROM people", id)
            raise_version(self)
        return self.record(id)

    def add_numbered(self, table: str, exercise: int, student: ClassMember, **row: object) -> int:
        """Add a row to a log that each exercise numbers by itself, and return its number."""
        with self.transaction():
            last = self.value(f"SELECT max(number) FROM {table} WHERE exercise = ?", exercise) or 0
            self.insert(table, exercise=exercise, number=last + 1, person=student.key, **row)
            return int(last + 1)

    def with_queued_mail(self) -> list[int]:
        """The ids of the exercises that have emails in the outbox."""
        return self.column("SELECT DISTINCT exercise FROM mail WHERE state = 'queued'")

    def undo(self, number: int) -> int:
        """Take back a change in the history. Return how much of it has been changed since."""
        cells, others = self.history.undo(number)
        records = {record.id: record for record in self.records(None)}
        for record in records.values():
            record.regroup()
        for row in {row for table, row, *_ in cells if table == "shares"}:
            [(id, key)] = self.execute("SELECT exercise, person FROM shares WHERE id = ?", row)
            records[id].recount(self.person(key))
        self.score_changed()
        return others

    def score_changed(self, person: int | None = None, exercise: int | None = None) -> None:
        """The one event for a report that may have changed. None stands for all."""
        with self.transaction():
            self._unsettled.add((person, exercise))
            self.files_changed(person, exercise)

    def slip_days_changed(self, person: int) -> None:
        """Any of their reports may have changed. An overview follows only if its report has."""
        with self.transaction():
            self._unsettled.add((person, None))
            self.execute(f"UPDATE seats SET {CHANGED} WHERE person = ?", person)

    def files_changed(self, person: int | None = None, exercise: int | None = None) -> None:
        """Have the files in OUT written again, and the LMS's grades checked."""
        chosen = {k: v for k, v in {"person": person, "exercise": exercise}.items() if v}
        where = " AND ".join(f"{column} = ?" for column in chosen) or "1"
        self.execute(f"UPDATE seats SET {CHANGED} WHERE {where}", *chosen.values())
        self.execute("UPDATE exercises SET stale = stale + 1 WHERE id = coalesce(?, id)", exercise)

    def accommodations(self) -> list[PastAccommodation]:
        """All that were ever granted, oldest first."""
        return [
            PastAccommodation(number, self.person(key), self.decoded(text, Accommodation), *rest)
            for number, key, text, *rest in self.execute("SELECT * FROM accommodations ORDER BY id")
        ]

    def accommodation(self, student: ClassMember) -> Accommodation | None:
        query = "SELECT accommodation FROM accommodations WHERE person = ? AND ended IS NULL"
        text = self.value(query, student.key)
        return self.decoded(text, Accommodation) if text else None

    def set_accommodation(self, student: ClassMember, new: Accommodation | None, by: str) -> None:
        with self.transaction():
            update = "UPDATE accommodations SET ended = ? WHERE person = ? AND ended IS NULL"
            self.execute(update, now(), student.key)
            if new:
                row = {"person": student.key, "accommodation": as_json(new)}
                self.insert("accommodations", **row, recorded=now(), author=by)
            self.score_changed(student.key)
