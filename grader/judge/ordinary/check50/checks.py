"""Loading a folder of check50 checks, and running one after those that it depends on."""

import contextlib
import copy
import inspect
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, ModuleType

from grader.judge.ordinary.check50.api import Function, Library
from grader.judge.ordinary.check50.errors import Failure, as_failed
from grader.judge.ordinary.check50.place import Left, Place
from grader.judge.ordinary.dialogue import Programs
from grader.judge.ordinary.guards import active_programs

USUAL_FILE = "__init__.py"


class Checks:
    def __init__(self, top: Path, files: Mapping[str, str], is_partial: bool = False) -> None:
        """`files` has the file of checks for each folder below `top`. The first is the one to run,
        and it may import the others. With `is_partial`, the hidden checks are taken out."""
        self._files = {top / folder: top / folder / file for folder, file in files.items()}
        self._library = Library(next(iter(self._files)), self._load, is_partial)
        self._modules = self._library.modules()
        self._passed: dict[str, Left] = {}

    @cached_property
    def functions(self) -> dict[str, Function]:
        """By name, in order. As in check50, none counts that needs a check which is not here."""
        with self._importable():
            module = self._load(self._library.folder)
        members = [value for value in vars(module).values() if inspect.isfunction(value)]
        found = {f.__name__: f for f in self._library.declared if f in members}

        def can_run(function: Function, depth: int = 0) -> bool:
            if not (before := dependency_of(function)):
                return True
            return before in found and depth < len(found) and can_run(found[before], depth + 1)

        return {name: function for name, function in found.items() if can_run(function)}

    def run(self, name: str) -> None:
        """One that it depends on is run first, unless that has passed in this very run."""
        function, programs = self.functions[name], active_programs()
        if (before := dependency_of(function)) and before not in self._passed:
            self.run(before)
            programs.link.lines.start_test()
        left = self._passed[before] if before else self._at_first(programs)
        arguments = [_copied(left.value)] if inspect.getfullargspec(function).args else []
        with self._importable(), Place(programs, left) as place:
            try:
                for hook in self._library.before_every:
                    hook()
                value = function(*arguments)
                for hook in (*reversed(place.after_check), *self._library.after_every):
                    hook()
            except Failure as error:
                raise as_failed(error, programs.link, place.crash) from None
            if programs.link.fatal:
                raise programs.link.fatal
            self._passed[name] = place.left(value)

    def _at_first(self, programs: Programs) -> Left:
        """The student's folder, but for what the checks bring themselves."""
        exercise, files = programs.link.session.exercise, programs.link.session.files
        folder = self._library.folder
        given = {n: data for n, data in exercise.given.items() if not (folder / n).exists()}
        return Left(
            given | {name: files[name] for name in exercise.solution_files if name in files}
        )

    def _load(self, folder: Path) -> ModuleType:
        path, module = self._files.get(folder, folder / USUAL_FILE), ModuleType(folder.name)
        vars(module).update(__file__=str(path), _=str)  # check50 has `_` for translations
        exec(_compiled(path.read_bytes(), str(path)), vars(module))
        return module

    @contextlib.contextmanager
    def _importable(self) -> Iterator[None]:
        names = [*self._modules, *(folder.name for folder in [*self._files][1:])]
        before = {name: sys.modules.pop(name) for name in names if name in sys.modules}
        sys.modules.update(self._modules)
        try:
            yield
        finally:
            self._modules = {name: sys.modules.pop(name) for name in names if name in sys.modules}
            sys.modules.update(before)


def dependency_of(function: Function) -> str:
    before = vars(function)["_check_dependency"]
    return str(before.__name__) if before else ""


def _copied(value: object) -> object:
    """Each check gets its own, since check50 runs each in another process."""
    return copy.deepcopy(value) if type(value) in (list, dict, set) else value


@lru_cache(maxsize=16)
def _compiled(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)
