"""The class list, joined from any number of rosters."""

from collections.abc import Iterable
from datetime import tzinfo
from pathlib import Path

from grader.lms.student import Student

__all__ = ["Roster", "Student", "read_rosters"]


class Roster:
    def __init__(self, students: Iterable[Student], warnings: Iterable[str] = ()) -> None:
        self.students = tuple(students)
        self.warnings = tuple(warnings)

    def find(self, key: str) -> Student | None:
        raise NotImplementedError


def read_rosters(paths: Iterable[Path], zone: tzinfo | None = None) -> Roster:
    raise NotImplementedError
