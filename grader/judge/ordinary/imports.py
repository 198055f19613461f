"""Giving a test a stand-in when it imports a file that is handed in, whatever is on `sys.path`."""

import ast
import contextlib
import dis
import importlib.util
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from grader.course.stubs import Definition
from grader.judge.bridge.frames import place_in_tests
from grader.judge.bridge.link import Link
from grader.judge.bridge.standins import StudentModule
from grader.judge.ordinary.workfolder import WorkFolder
from grader.judge.session.failed import CheckFailed
from grader.sandbox.inside.tools import module_name
from grader.scores.result import Failure

_STAR = ("IMPORT_STAR", "CALL_INTRINSIC_1")  # `import *`, before and after Python 3.12


class Missing:
    """A name that a test file imports and the student lacks. Only the tests that use it fail."""

    def __init__(self, link: Link, failure: Failure) -> None:
        vars(self).update(_link=link, _failure=failure)

    def _fail(self, *values: Any, **named: Any) -> Any:
        raise self._link.fail("error", self._failure)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "pytestmark")):
            raise AttributeError(name)
        return self._fail()

    __call__ = __eq__ = __ne__ = __bool__ = __iter__ = __getitem__ = _fail
    __hash__ = object.__hash__


class StudentImports:
    def __init__(self, link: Link, folder: WorkFolder) -> None:
        self.is_collecting = True
        self.imported: set[str] = set()  # the files that the tests have imported
        self._link, self._folder = link, folder
        self._exports: dict[str, dict[str, str]] = {}  # by file
        self._running: dict[int, tuple[ModuleType, str]] = {}  # by id(): a module, and its file
        root = folder.suite.root.replace("/", ".")
        files = [name for name in link.session.exercise.solution_files if name.endswith(".py")]
        self.files = {module_name(file): file for file in files}
        self.files |= {f"{root}.{name}": file for name, file in self.files.items() if root}
        if (
            root and f"{folder.suite.root}/__init__.py" in folder.files
        ):  # the package keeps its name
            self.files.pop(root.partition(".")[0], None)
        self._last_names = {name.rpartition(".")[2] for name in self.files}
        self._module_class = type("module", (StudentModule,), {"_link": link})

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        file = self.files.get(name)
        if not file and name.rpartition(".")[2] in self._last_names:  # by way of another folder
            found = PathFinder.find_spec(name, path)
            file = self._folder.file_at(found and found.origin)
        if not file:
            return None
        loader: Any = self
        spec = importlib.util.spec_from_loader(
            name, loader, is_package=file.endswith("__init__.py")
        )
        assert spec
        spec.origin = str(self._folder.path / self._folder.suite.root / file)
        spec.has_location, spec.loader_state = True, file
        if spec.submodule_search_locations is not None:
            spec.submodule_search_locations.append(spec.origin.removesuffix("__init__.py"))
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module: ModuleType = self._module_class(spec.name)
        _own(module)["__grader_lookup__"] = _not_there
        return module

    def exec_module(self, module: Any) -> None:
        self.run_file(module, module.__spec__.loader_state)

    def forget(self, kept: set[str]) -> None:
        """Have the tests' modules and the student's imported anew, but for those in `kept`."""
        folder = str(self._folder.path)
        for name in sys.modules.keys() - kept:
            module = sys.modules[name]
            found = _own(module) if isinstance(module, ModuleType) else {}
            if "__grader_lookup__" in found or str(found.get("__file__")).startswith(folder):
                del sys.modules[name]
        self.imported.clear()

    @contextlib.contextmanager
    def anew(self) -> Iterator[None]:
        """Meanwhile the student's modules are imported afresh, as by another process."""
        before = {name: sys.modules.pop(name) for name in self.files.keys() & sys.modules.keys()}
        try:
            yield
        finally:
            for name in self.files:
                sys.modules.pop(name, None)
            sys.modules.update(before)

    def file_of(self, module: Any) -> str | None:
        return self._running[id(module)][1] if id(module) in self._running else None

    def run_file(self, module: Any, file: str) -> None:
        """Have `module` stand for the file. That is run again wherever a test could tell."""
        link, own, name = self._link, _own(module), module_name(file)
        is_reload, is_again = id(module) in self._running, file in self.imported
        set_before = {} if is_reload else own.pop("__grader_set__", {})
        self._running[id(module)] = module, file
        self.imported.add(file)
        own["__grader_lookup__"] = lambda attribute: self._look_up(module, file, attribute)
        own["__grader_names__"] = lambda: self._names(module)
        link.lines.imported(name, "", module)
        if file not in link.session.files:
            failure = link.session.explain.undefined(file, "")
            own["__grader_lookup__"] = lambda attribute: Missing(link, failure)
            return
        is_main = module.__name__ == "__main__"
        is_watched = link.session.prints_at_import(file)
        is_watched |= not self.is_collecting and link.session.stopped_in(file)
        is_watched |= bool(link.around and link.around.is_changed())
        runs_anew = is_main or is_watched or set_before or (is_again and not self.is_collecting)
        if is_reload or runs_anew or file in link.session.exercise.manifest.scripts:
            link.lines.runs_file(file, is_main, set_before)
        if is_reload and link.values.has_stand_in(module):
            link.ask("reload", module, file)
        elif runs_anew:
            loaded = link.ask("load", file, "__main__" if is_main else name, set_before)
            link.values.stands_for(module, loaded)
        else:
            link.values.stands_for(module, link.ask("import", file))

    def source(self, file: str) -> str:
        """The reference's. A student's folder has only the starter."""
        exercise = self._link.session.exercise
        return exercise.reference()[file].decode() if exercise.course else exercise.stubs[file]

    def _names(self, module: Any) -> dict[str, Any]:
        """What `vars(module)` gives. Libraries get the stand-in's own, which they write to."""
        place, caller = place_in_tests(self._link.tests), sys._getframe(3)
        if not (place and place[0] == caller.f_code.co_filename) or _instruction(4) in _STAR:
            return _own(module)
        return dict(self._link.ask("variables", module, quietly=True))

    def _look_up(self, module: Any, file: str, name: str) -> Any:
        link, instruction = self._link, _instruction(4)
        if name == "__all__":
            return list(self.exported(file))
        if instruction in _STAR and (line := self.exported(file).get(name)):
            names: dict[str, Any] = {}
            exec(line, names)  # a line of the reference
            return names[name]
        try:
            value = link.ask("getattr", module, name, quietly=True)
        except AttributeError:
            is_asked_for = name in link.session.exercise.names or instruction in _STAR
            if not is_asked_for or f"{module.__name__}.{name}" in self.files:
                raise
            failure = link.session.explain.undefined(file, name)
            if instruction in ("IMPORT_FROM", *_STAR):
                return Missing(link, failure)
            link.missing = CheckFailed("error", failure)
            raise
        link.lines.imported(module_name(file), name, value)
        return value

    def exported(self, file: str) -> dict[str, str]:
        """What `import *` gives: the reference's names, so that a student can replace no other.

        A name that the reference only imports from a library comes with that import.
        """
        if file not in self._exports:
            names = self._exports[file] = {}
            for node in _outside_definitions(ast.parse(self.source(file))):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    names |= self._imported_by(node)
                elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                    names[node.name] = ""
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    names[node.id] = ""
        return {name: line for name, line in self._exports[file].items() if name[0] != "_"}

    def _imported_by(self, node: ast.Import | ast.ImportFrom) -> dict[str, str]:
        names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
        is_own = isinstance(node, ast.ImportFrom) and (node.level or node.module in self.files)
        if "*" in names:
            return dict.fromkeys(self._link.session.exercise.stubbed_names if is_own else (), "")
        return dict.fromkeys(names, "" if is_own else ast.unparse(node))


def _outside_definitions(parent: ast.AST) -> Iterator[ast.AST]:
    """The parts of a file that bind its names when it is imported."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.comprehension) and not _is_main_guard(node):
            yield node
            yield from () if isinstance(node, Definition) else _outside_definitions(node)


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)


def _own(module: Any) -> dict[str, Any]:
    names: dict[str, Any] = ModuleType.__getattribute__(module, "__dict__")
    return names


def _not_there(name: str) -> Any:
    raise AttributeError(name)


def _instruction(depth: int) -> str:
    """What the test is doing as it looks a name up: `from module import name`, say."""
    frame = sys._getframe(depth)
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]
