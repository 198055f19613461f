"""Giving a test a stand-in when it imports a file that is handed in, whatever is on `sys.path`."""

import ast
import dis
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from grader.course.exercise import Exercise
from grader.judge.ordinary.link import Link
from grader.judge.ordinary.standins import StudentModule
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
    def __init__(self, exercise: Exercise, link: Link) -> None:
        self.is_collecting = True
        self._link, self._imported = link, set[str]()
        self._exports: dict[str, dict[str, str]] = {}  # by file
        root = exercise.manifest.suite.root.replace("/", ".") if exercise.manifest.suite else ""
        files = [name for name in exercise.solution_files if name.endswith(".py")]
        self.files = {module_name(file): file for file in files}
        self.files |= {f"{root}.{name}": file for name, file in self.files.items() if root}
        self._module_class = type("module", (StudentModule,), {"_link": link})

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return self.spec(name, self.files[name]) if name in self.files else None

    def spec(self, name: str, file: str) -> ModuleSpec | None:
        loader: Any = self
        spec = importlib.util.spec_from_loader(
            name, loader, is_package=file.endswith("__init__.py")
        )
        assert spec
        spec.origin, spec.has_location = str(self._link.files.path / file), True
        spec.loader_state = file
        if spec.submodule_search_locations is not None:
            spec.submodule_search_locations.append(spec.origin.removesuffix("__init__.py"))
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._module_class(spec.name)  # type: ignore[no-any-return]

    def exec_module(self, module: Any) -> None:
        """A second import, or a reload, runs the student's file again."""
        link, file = self._link, module.__spec__.loader_state
        name = module_name(file)
        vars(module)["__grader_lookup__"] = lambda attribute: self._look_up(module, file, attribute)
        link.lines.imported(name, "", module)
        if file not in link.session.files:
            failure = link.session.explain.undefined(file, "")
            vars(module)["__grader_lookup__"] = lambda attribute: Missing(link, failure)
            return
        again = name in self._imported or (not self.is_collecting and link.session.stopped_in(file))
        self._imported.add(name)
        if again or file in link.session.exercise.manifest.scripts:
            link.lines.add(f"import {name}")
            link.lines.can_repeat = False
        link.stands_for(module, link.ask("import", name, again and not self.is_collecting))

    def _look_up(self, module: Any, file: str, name: str) -> Any:
        link, instruction = self._link, _instruction()
        if name == "__all__":
            return list(self._exported(file))
        if instruction in _STAR and (line := self._exported(file).get(name)):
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

    def _exported(self, file: str) -> dict[str, str]:
        """What `import *` gives: the reference's names, so that a student can replace no other.

        A name that the reference only imports from a library comes with that import.
        """
        if file not in self._exports:
            exercise = self._link.session.exercise
            source = (
                exercise.reference()[file] if exercise.course else exercise.stubs[file].encode()
            )
            names = self._exports[file] = {}
            for node in ast.parse(source).body:
                if isinstance(node, ast.Import | ast.ImportFrom):
                    names |= self._imported_by(node)
                elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                    names[node.name] = ""
                elif isinstance(node, ast.Assign | ast.AnnAssign):
                    targets = getattr(node, "targets", None) or [getattr(node, "target", node)]
                    parts = (part for target in targets for part in ast.walk(target))
                    names |= {part.id: "" for part in parts if isinstance(part, ast.Name)}
        return {name: line for name, line in self._exports[file].items() if name[0] != "_"}

    def _imported_by(self, node: ast.Import | ast.ImportFrom) -> dict[str, str]:
        names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
        is_own = isinstance(node, ast.ImportFrom) and (node.level or node.module in self.files)
        if "*" in names:
            return dict.fromkeys(self._link.session.exercise.stubbed_names if is_own else (), "")
        return dict.fromkeys(names, "" if is_own else ast.unparse(node))


def _instruction() -> str:
    """What the test is doing as it looks a name up: `from module import name`, say."""
    frame = sys._getframe(4)
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]
