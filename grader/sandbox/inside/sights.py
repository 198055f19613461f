"""What a run shows of the student's code: the lines that it reaches, and its kinds of value."""

from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

NUMBER, TEXT, ROW, TABLE, OTHER = "number", "text", "row", "table", "other"
_KINDS = {int: NUMBER, float: NUMBER, bool: NUMBER, str: TEXT, list: ROW, tuple: ROW, dict: TABLE}
_MOST_VARIABLES = 60  # of one frame


class Sight:
    def __init__(self, operations: Callable[[], int] = lambda: 0) -> None:
        self._operations = operations
        self._lines: dict[tuple[str, int], int] = {}  # each with the last operation that ran it
        self._places: set[tuple[Any, ...]] = set()  # where the variables have been looked at
        self._kinds: set[tuple[str, str]] = set()  # "x[]" names an item of x

    def note(self, frame: FrameType, event: str) -> None:
        line = frame.f_code.co_filename, frame.f_lineno
        self._lines[line] = self._operations()
        if (place := (line, event)) not in self._places:
            self._places.add(place)
            for name, value in [*frame.f_locals.items()][-_MOST_VARIABLES:]:
                if type(name) is str and name[:2] != "__":
                    self._note_value(name, value)

    def take(self, files: Mapping[str, str]) -> tuple[list[list[Any]], list[list[str]]]:
        """The lines and the kinds, since the last time. `files` gives each path's name."""
        lines, kinds, self._lines, self._kinds = self._lines, self._kinds, {}, set()
        found = sorted([files[path], line, n] for (path, line), n in lines.items() if line)
        return found, sorted(map(list, kinds))

    def _note_value(self, name: str, value: Any) -> None:
        self._kinds.add((name, kind := _KINDS.get(type(value), OTHER)))
        if kind == TEXT:
            self._kinds.add((f"{name}[]", TEXT))
        elif kind == ROW and not name.endswith("[][]"):
            for item in (*value[:3], *value[-1:]):
                self._note_value(f"{name}[]", item)
