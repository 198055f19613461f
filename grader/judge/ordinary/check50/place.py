"""The folder in which one check runs, and what of it the student's code gets to see."""

import os
import re
import shutil
from collections.abc import Callable, Collection, Set
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from grader.base.files import write_tree
from grader.judge.ordinary.check50.scripts import holds_answers
from grader.judge.ordinary.dialogue import Programs
from grader.judge.ordinary.workfolder import TEMPORARY
from grader.sandbox.inside.messages import Script, Typed
from grader.sandbox.process import Raised
from grader.scores.result import Failure


class Left(NamedTuple):
    """What a check leaves to those that depend on it."""

    files: dict[str, bytes]
    folders: Set[str] = frozenset()
    included: Set[str] = frozenset()
    value: Any = None


class Place:
    """An included file may hold answers. The program gets it only if that is given to students,
    or if a command, a typed line or the instructor's script names it."""

    current: "Place | None" = None
    _last: "Place | None" = None  # its folder is still there, since most checks change nothing

    def __init__(self, programs: Programs, left: Left) -> None:
        self.programs, self.link = programs, programs.link
        self.path = programs.folder.path / TEMPORARY / f"tmp{self.link.calls:08}"
        self.crash: Raised | None = None  # that ended the last program
        self.after_check: list[Callable[[], object]] = []
        self._left, self._included = left, set[str]()

    @classmethod
    def now(cls) -> "Place":
        if not cls.current:
            raise RuntimeError("This part of check50 can be used only inside a check.")
        return cls.current

    def __enter__(self) -> "Place":
        self._before = os.getcwd()
        if (last := Place._last) and last.link is self.link and last._is_still(self._left):
            self.path, self._included = last.path, {*last._included}
        else:
            if last and last.link is self.link:
                shutil.rmtree(last.path, ignore_errors=True)
            for name in ("", *self._left.folders):
                (self.path / name).mkdir(parents=True, exist_ok=True)
            write_tree(self.path, self._left.files)
            self._withhold(self._left.included)
        self.programs.folder.copy_at = self.path
        os.chdir(self.path)
        Place.current = Place._last = self
        return self

    def __exit__(self, *error: object) -> None:
        Place.current = self.programs.folder.copy_at = None
        os.chdir(self._before)

    def left(self, value: Any) -> Left:
        paths = {path.relative_to(self.path).as_posix(): path for path in self.path.rglob("*")}
        files = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
        return Left(files, paths.keys() - files.keys(), self._included, value)

    def include(self, source: Path) -> None:
        target = Path(source.name).absolute()
        shutil.copytree(source, target) if source.is_dir() else shutil.copy(source, target)
        copies = (path for path in (target, *target.rglob("*")) if path.is_file())
        self._withhold([path.relative_to(self.path).as_posix() for path in copies])

    def refuse(self, why: str) -> NoReturn:
        self.link.note_unsafe(why)
        raise self.link.fail("error", Failure(f"This check cannot be run here. {why}"))

    def theirs(self, path: Path) -> Script | None:
        """If it is a file to hand in: with what the check has done to it."""
        if not (file := self.programs.folder.file_at(path)):
            return None
        if not path.is_file():
            raise self.link.fail("error", self.link.session.explain.undefined(file, ""))
        now, original = path.read_bytes(), self.link.session.files.get(file)
        if original is None or not now.startswith(original):
            return Script(file, _text(now))
        return Script(file, None, _text(now[len(original) :]))

    def find(self, path: Path, arguments: list[str], typed: Typed) -> Script | Path:
        """What `python PATH` runs. A script that knows the answers stays in the judge."""
        words = " ".join([*arguments, *map(str, typed.keys)])
        if script := self.theirs(path):
            return self.with_files(script, words)
        script = self.with_files(Script(path.name, _text(data := path.read_bytes())), words)
        exercise = self.link.session.exercise
        code = {data, *(content for name, content in script.beside if not self.theirs(Path(name)))}
        has_solution = exercise.course and not code.isdisjoint(exercise.reference().values())
        if not (has_solution or holds_answers(script.source or "")):
            return self._sending_files(script)
        if not self.programs.folder.may_run(str(path)):
            self.refuse("It runs a script that it has made, and that holds answers.")
        return path

    def with_files(self, script: Script, words: str) -> Script:
        """With the Python files that it needs. Other files go by way of the bridge."""
        code = f"{script.source or ''}\n{script.appended}"
        there, beside = self.link.session.exercise.with_given(self.link.session.files), {}
        for path in sorted(Path().rglob("*.py")):
            name, data = path.as_posix(), path.read_bytes()
            is_changed = there.get(name, data) != data
            is_imported = re.search(rf"\b{re.escape(path.parts[0].removesuffix('.py'))}\b", code)
            if is_changed or name in words or (is_imported and name not in there):
                beside[name] = data
        return script._replace(beside=tuple(beside.items()))

    def _sending_files(self, script: Script) -> Script:
        """Those that the instructor's script names."""
        assert (around := self.link.around)
        for name in self._included:
            if name in (script.source or ""):
                around.files.send(self._in_tests(name))
        return script

    def _is_still(self, left: Left) -> bool:
        """Whether the folder is as that check left it, with nothing more shown to the program."""
        assert (around := self.link.around)
        withheld = self._included - self.link.session.exercise.given.keys()
        is_private = around.files.private.issuperset(map(self._in_tests, withheld))
        return is_private and self.path.is_dir() and self.left(None)[:3] == left[:3]

    def _withhold(self, names: Collection[str]) -> None:
        assert (around := self.link.around)
        self._included.update(names)
        given = self.link.session.exercise.given
        around.files.withhold([self._in_tests(name) for name in names if name not in given])

    def _in_tests(self, name: str) -> str:
        return f"{TEMPORARY}/{self.path.name}/{name}"


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")
