"""One run of a student's notebook, which the judge takes through its cells.

As in Jupyter, an error ends its cell and the next cell runs. A statement that fails only for
what the sandbox lacks is skipped alone.
"""

import ast
import re
import warnings
from collections.abc import Collection
from typing import Any, NamedTuple

from grader.base.cells import CELL_MARK, CHECK_CALL, TEST_MARK
from grader.judge.bridge.link import Link
from grader.judge.ordinary.failures import verdict_of
from grader.judge.session.bindings import bound, changed, mentioned, read_by
from grader.judge.session.code import parse
from grader.judge.session.failed import CheckFailed
from grader.judge.session.messages import Verdict
from grader.sandbox.inside.cells import split
from grader.sandbox.process import Raised
from grader.scores.result import Failure

_MOST_SKIPS = 200  # in one cell
_MOST_NOTES = 3
_SKIPPED = "A line that cannot run here was skipped: "


class _Stop(NamedTuple):
    """An error in a cell."""

    verdict: Verdict
    needed: set[str]  # the names that the failing statement uses
    lost: set[str]  # those that lack their value because of it, and that no later cell has set
    is_lack: bool


def places_of_tests(text: str) -> dict[str, int]:
    """By test: how many cells run before it. Of several cells that name it, the last counts."""
    return {
        name: number
        for number, (_, cell) in enumerate(split(text, CELL_MARK), 1)
        for name in (*CHECK_CALL.findall(cell), *re.findall(f"(?m)^{TEST_MARK}(.*)", cell))
    }


class Kernel:
    def __init__(self, link: Link, file: str) -> None:
        self._link, self.file, session = link, file, link.session
        if file not in session.files:
            raise link.fail("error", session.explain.undefined(file, ""))
        text = session.files[file].decode("utf-8", "replace")
        self._cells, self._places = split(text, CELL_MARK), places_of_tests(text)
        self._module = link.ask("notebook", file, quietly=True)
        self.position = 0  # how many cells have run
        self.read: dict[str, Any] = {}  # by the test that is running
        self.missing: list[str] = []  # likewise, in vain
        self.absent: list[str] = []  # those of which it has only asked whether they are there
        self._stops: list[_Stop] = []

    def place(self, name: str) -> int:
        """How many cells run before that test: all, unless a cell says otherwise."""
        return self._places.get(name, len(self._cells))

    def run_to(self, place: int) -> None:
        seeding = self._link.session.exercise.by_cells[self.file].before_each
        while self.position < place:
            index, self.position = self.position, self.position + 1
            if seeding:
                self._link.ask("cell", self._module, self.file, seeding, quietly=True)
            self._run(index)

    def variable(self, name: str) -> Any:
        """Raises `KeyError` if the notebook lacks it."""
        try:
            value = self.read[name] = self._link.ask("getattr", self._module, name, quietly=True)
        except AttributeError:
            self.missing.append(name)
            raise KeyError(name) from None
        self._link.lines.read_variable(name, value)
        return value

    def assign(self, name: str, value: Any) -> None:
        self._link.lines.can_repeat = False
        self._link.ask("setattr", self._module, name, value, quietly=True)

    def delete(self, name: str) -> None:
        self._link.lines.can_repeat = False
        try:
            self._link.ask("delattr", self._module, name, quietly=True)
        except AttributeError:
            raise KeyError(name) from None

    def has(self, name: str) -> bool:
        is_there = name in self.names()
        self.absent += [] if is_there else [name]
        return is_there

    def names(self) -> list[str]:
        return list(self._link.ask("dir", self._module, quietly=True))

    def is_used_below(self, name: str) -> bool:
        pattern = re.compile(rf"\b{re.escape(name)}\b")
        return any(pattern.search(text) for _, text in self._cells[self.position :])

    def error_behind(self, names: Collection[str]) -> Verdict | None:
        """The first of the errors in cells that left one of these names without its value."""
        found, wanted = None, set(names)
        for stop in reversed(self._stops):
            if stop.lost & wanted:
                found, wanted = stop.verdict, stop.needed
        return found or next(filter(None, map(self._unreadable, self.missing)), None)

    def undefined(self, name: str) -> Failure:
        below = (
            s for index in range(self.position, len(self._cells)) for s in self._statements(index)
        )
        if not any(name in bound(statement) for statement in below):
            return self._link.session.explain.undefined(self.file, name)
        reason = f"`{name}` is not set above the cell that has this test, but only further down. "
        return Failure(
            reason + "Cells run from the top, so put your answer above its test.", about_python=True
        )

    def _run(self, index: int) -> None:
        link, session = self._link, self._link.session
        above, text = self._cells[index]
        if stuck := session.stuck.get((self.file, index)):
            self._note(stuck, self._statements(index), is_lack=False)
            return
        place: int | None = index
        for _ in range(_MOST_SKIPS):
            link.lines.start_test()
            try:
                link.ask("cell", self._module, self.file, place, quietly=True)
            except (Exception, SystemExit, CheckFailed) as error:
                verdict = verdict_of(error, link, None)
                if not link.is_alive:
                    session.stuck[self.file, index] = verdict
                    raise
                link.fatal, place = None, None
                raised = link.last_raised
                line = raised.frames[0][1] if raised and raised.frames else 0
                rest = [s for s in self._statements(index) if above + (s.end_lineno or 0) >= line]
                if raised and rest and self._is_lack(raised, rest[0]):
                    self._note(verdict, rest[:1], is_lack=True)
                    self._tell(line)
                    continue
                self._forget(self._statements(index)[: -len(rest) or None])
                self._note(verdict, rest, is_lack=False)
                return
            break
        if place is not None:
            self._forget(self._statements(index) if self._stops else [])

    def _statements(self, index: int) -> list[ast.stmt]:
        tree = parse(self._cells[index][1].encode("utf-8"))
        return tree.body if tree else []

    def _is_lack(self, raised: Raised, statement: ast.stmt) -> bool:
        lacking = {name for stop in self._stops if stop.is_lack for name in stop.lost}
        is_about_a_plot = "_Nothing" in raised.text
        is_outside = bool({"ImportError", "OSError"} & set(raised.types))
        return is_outside or is_about_a_plot or bool(lacking & mentioned(statement))

    def _note(self, verdict: Verdict, lost: list[ast.stmt], is_lack: bool) -> None:
        names = {name for statement in lost for name in changed(statement)}
        self._stops.append(_Stop(verdict, mentioned(lost[0]) if lost else set(), names, is_lack))

    def _forget(self, run: list[ast.stmt]) -> None:
        """These statements have given names a value that owes nothing to an earlier error."""
        for statement in run:
            for stop in self._stops:
                stop.lost.difference_update(bound(statement) - read_by(statement))

    def _tell(self, line: int) -> None:
        """Only the place: the error's message could carry a hidden input out."""
        notes, note = self._link.session.notes, f"{_SKIPPED}{self.file}, line {line}."
        if note not in notes and sum(one.startswith(_SKIPPED) for one in notes) < _MOST_NOTES:
            notes.append(note)

    def _unreadable(self, name: str) -> Verdict | None:
        """For a cell that would set the name, and that was switched off for its syntax."""
        setting = re.compile(rf"(?m)^# (def +{name}\b|class +{name}\b|{name} *=)")
        for above, text in self._cells[: self.position]:
            lines = text.split("\n")[1:]
            if setting.search(text) and all(line[:1] in ("#", "") for line in lines):
                code = "\n" * (above + 1) + "\n".join(line[2:] for line in lines)
                if error := _syntax_error(code):
                    frames = [(self.file, error.lineno or above + 1, "")]
                    raised = Raised([type(error).__name__, "SyntaxError"], error.msg, frames, 0)
                    status, failure = self._link.session.explain.raised(raised)
                    reason = failure.reason.partition("\n")[0]
                    return Verdict(status, Failure(reason, file=self.file, line=failure.line))
        return None


def _syntax_error(code: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(code[:200_000])
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return None
    return None
