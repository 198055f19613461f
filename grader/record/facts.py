"""Named values of a term, or of one exercise."""

import contextlib
import os
from pathlib import Path
from typing import TypeVar

from grader.record.database import Database, as_json

T = TypeVar("T")


class Facts:
    """A name that starts with `_` is a note of our own: taking a change back leaves it alone."""

    def __init__(self, database: Database, exercise: int) -> None:
        self._database, self._exercise = database, exercise

    def get(self, name: str, kind: type[T], default: T) -> T:
        text = self._text(name)
        return default if text is None else self._database.decoded(text, kind)

    def set(self, name: str, value: object) -> bool:
        """Return whether that changed it."""
        if self._text(name) == (text := as_json(value)):
            return False
        with self._database.transaction():
            self._database.execute(
                "INSERT INTO facts VALUES (?, ?, ?) "
                "ON CONFLICT (exercise, name) DO UPDATE SET value = excluded.value",
                *(self._exercise, name, text),
            )
            if not name.startswith("_"):
                raise_version(self._database)
        return True

    def path(self, name: str) -> Path | None:
        """A file or a course. It is also found after it was moved together with the record."""
        whole, way = self.get(name, tuple[str, str], ("", ""))
        beside = (self._database.path.parent / way).resolve()
        if way and (beside.is_file() or (beside / "solutions").is_dir()):
            return beside
        return Path(whole) if whole else None

    def set_path(self, name: str, path: Path | None) -> None:
        whole, way = str(path.resolve()) if path else "", ""
        with contextlib.suppress(ValueError):  # on Windows, there is no way to another drive
            way = whole and Path(os.path.relpath(whole, self._database.path.parent)).as_posix()
        self.set(name, (whole, way))

    def _text(self, name: str) -> str | None:
        query = "SELECT value FROM facts WHERE exercise = ? AND name = ?"
        text: str | None = self._database.value(query, self._exercise, name)
        return text


def raise_version(database: Database) -> None:
    """Tell running programs that the class, the exercises or their rules have changed."""
    database.execute("UPDATE facts SET value = value + 1 WHERE exercise = 0 AND name = '_version'")
