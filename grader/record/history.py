"""The term's history of who changed what, and the journal with which a change is taken back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from grader.record.database import Database, as_json, now
from grader.record.facts import raise_version

# The columns that the journal follows. Rows are never deleted, so some columns have a value that
# stands for "no such row".
_FOLLOWED: dict[str, dict[str, Any]] = {
    "facts": {"value": None},
    "people": {"enrolled": 0, "id": ..., "member": ...},
    "exercises": {"removed": 1},
    "seats": {"seat": ..., "attention": ..., "left_out": ...},
    "shares": {"state": "void"},
    "adjustments": {"person": ...},
    "marking": {"person": None},
    "identities": {"user": None, "person": None, "waits": 0},
}
Cell = tuple[str, int, str, Any, Any]  # table, row, column, before, after


class Event(NamedTuple):
    number: int
    recorded: str
    author: str
    what: str
    details: list[str]
    can_undo: bool
    undone_by: int | None


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        author: str,
        what: str,
        details: Sequence[str] = (),
        journal: Sequence[Cell] = (),
        undoes: int | None = None,
    ) -> None:
        row = {"details": as_json(details), "journal": as_json(journal) if journal else None}
        number = self._database.insert("history", recorded=now(), author=author, what=what, **row)
        if undoes:
            self._database.execute("UPDATE history SET undone_by = ? WHERE id = ?", number, undoes)

    def latest(self, most: int) -> list[Event]:
        return self._select("1 ORDER BY id DESC LIMIT ?", most)

    def get(self, number: int) -> Event | None:
        return next(iter(self._select("id = ?", number)), None)

    @contextmanager
    def following(self) -> Iterator[list[Cell]]:
        """Within a transaction. The list is filled at the end, with each cell that has changed."""
        run, cells = self._database.execute, list[Cell]()
        run("CREATE TEMP TABLE journal (tbl, row, col, before, after, UNIQUE (tbl, row, col))")
        for name, trigger in (triggers := dict(_triggers())).items():
            run(f"CREATE TEMP TRIGGER {name} {trigger}")
        yield cells
        cells += run("SELECT * FROM journal WHERE before IS NOT after ORDER BY rowid")
        for name in triggers:
            run(f"DROP TRIGGER {name}")
        run("DROP TABLE journal")

    def undo(self, number: int) -> tuple[list[Cell], int]:
        """Put back each cell that nothing has changed since. Also count the others."""
        database, others = self._database, 0
        text = database.value("SELECT journal FROM history WHERE id = ?", number)
        for table, row, column, before, after in (cells := database.decoded(text, list[Cell])):
            if database.value(f"SELECT {column} FROM {table} WHERE rowid = ?", row) == after:
                database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", before, row)
            else:
                others += 1
        raise_version(database)
        return cells, others

    def _select(self, condition: str, value: int) -> list[Event]:
        columns = "id, recorded, author, what, details, journal IS NOT NULL, undone_by"
        return [
            Event(n, at, author, what, self._database.decoded(text, list[str]), has and not by, by)
            for n, at, author, what, text, has, by in self._database.execute(
                f"SELECT {columns} FROM history WHERE {condition}", value
            )
        ]


def _triggers() -> Iterator[tuple[str, str]]:
    for table, columns in _FOLLOWED.items():
        when = "WHEN substr(NEW.name, 1, 1) != '_'" if table == "facts" else ""
        for column, absent in columns.items():
            events = {f"UPDATE OF {column}": f"OLD.{column}"}
            if absent is not ...:
                events["INSERT"] = "NULL" if absent is None else repr(absent)
            for event, before in events.items():
                cell = f"tbl = '{table}' AND row = NEW.rowid AND col = '{column}'"
                yield (
                    f"{table}_{column}_{event[:6]}",
                    f"AFTER {event} ON {table} {when} BEGIN "
                    f"INSERT INTO journal SELECT '{table}', NEW.rowid, '{column}', {before}, NULL "
                    f"WHERE NOT EXISTS (SELECT 1 FROM journal WHERE {cell}); "
                    f"UPDATE journal SET after = NEW.{column} WHERE {cell}; END",
                )
