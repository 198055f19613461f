"""The SQLite file in a term's folder. It holds what belongs to no one exercise."""

from contextlib import closing
from datetime import date
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from grader.lms.roster.member import ClassMember
from grader.record.database import Database, Schema, as_json, backup_of, damaged, now

FILE = "term.sqlite3"
SCHEMA = Schema("""
CREATE TABLE accommodations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, accommodation TEXT NOT NULL,
    recorded TEXT NOT NULL, author TEXT NOT NULL, ended TEXT);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY, kind TEXT NOT NULL, holder TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT NOT NULL, recorded TEXT NOT NULL, outcome TEXT);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, recorded TEXT NOT NULL, author TEXT NOT NULL, what TEXT NOT NULL)
""")


class Accommodation(Struct, frozen=True, omit_defaults=True):
    student: ClassMember  # with all their ids, so that each exercise can recognise them
    reason: str  # for staff only
    days: int = 0  # more for each exercise
    slip_days: int = 0  # more for the term
    start: date | None = None  # exercises that are due before this day do not get `days`


class PastAccommodation(NamedTuple):
    number: int
    accommodation: Accommodation
    recorded: str
    author: str
    ended: str | None


class TermRecord(Database):
    def __init__(self, term: Path, check: bool = True) -> None:
        path = term / FILE
        if check and backup_of(path).exists() and not (path.exists() and path.stat().st_size):
            raise damaged(path, "the file is missing or has been emptied")
        super().__init__(path, SCHEMA if check else None)

    @staticmethod
    def exists(term: Path) -> bool:
        return (term / FILE).exists() or backup_of(term / FILE).exists()

    def __enter__(self) -> "TermRecord":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        with closing(self):
            if self.has_news and not error:
                self.back_up()

    def fact(self, name: str) -> str:
        return self.value("SELECT value FROM facts WHERE name = ?", name) or ""

    def set_fact(self, name: str, value: str) -> None:
        self.execute("REPLACE INTO facts VALUES (?, ?)", name, value)

    def add_event(self, author: str, what: str) -> None:
        """Note a change made on the site, where no other table says who made it."""
        self.execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", now(), author, what)

    def events(self, most: int) -> list[tuple[str, str, str]]:
        """When, who and what, the latest first."""
        query = "SELECT recorded, author, what FROM events ORDER BY id DESC LIMIT ?"
        return self.execute(query, most)

    def accommodations(self) -> list[PastAccommodation]:
        """All that were ever granted, oldest first."""
        rows = self.execute("SELECT * FROM accommodations ORDER BY id")
        try:
            return [
                PastAccommodation(number, msgspec.json.decode(text, type=Accommodation), *rest)
                for number, text, *rest in rows
            ]
        except msgspec.DecodeError as error:
            raise self.damaged(f"a stored value cannot be read ({error})") from error

    def add_accommodation(self, accommodation: Accommodation, author: str) -> None:
        row = (as_json(accommodation), now(), author)
        self.execute("INSERT INTO accommodations VALUES (NULL, ?, ?, ?, NULL)", *row)

    def end_accommodation(self, number: int) -> None:
        self.execute("UPDATE accommodations SET ended = ? WHERE id = ?", now(), number)
