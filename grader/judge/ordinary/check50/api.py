"""What a check gets by `import check50`."""

import functools
import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from pexpect import EOF

from grader.judge.ordinary.check50.errors import Failure, Mismatch, Missing
from grader.judge.ordinary.check50.place import Place
from grader.judge.ordinary.check50.running import Run, decimal
from grader.judge.session.code import parse

Function = Callable[..., Any]
_EXPORTED = (
    "check data exists hash import_checks include log regex run Failure Mismatch Missing EOF"
)


@dataclass
class Library:
    """One instance serves one folder of checks."""

    folder: Path
    load: Callable[[Path], ModuleType]  # the checks of a folder
    is_partial: bool  # whether the files for hidden checks have been taken out of the folder
    declared: list[Function] = field(default_factory=list)
    before_every: list[Function] = field(default_factory=list)
    after_every: list[Function] = field(default_factory=list)

    def modules(self) -> dict[str, ModuleType]:
        """For `sys.modules`."""
        register = SimpleNamespace(
            before_every=self.before_every.append,
            after_every=self.after_every.append,
            after_check=lambda function: Place.now().after_check.append(function),
        )
        parts = {
            "py": _module(import_=import_, compile=compile_, append_code=append_code),
            "regex": _module(decimal=decimal),
            "internal": _module(
                check_dir=self.folder,
                register=register,
                import_file=_import_file,
                __getattr__=_state,
            ),
            "c": _module(__getattr__=functools.partial(_lacking, "It is a check for C.")),
            "flask": _module(__getattr__=functools.partial(_lacking, "It tests a Flask site.")),
        }
        own = {"check": self.check, "include": self.include, "import_checks": self.import_checks}
        top = _module(**parts, **own, run=Run, exists=exists, hash=hash_, hidden=hidden, EOF=EOF)
        vars(top).update(Failure=Failure, Mismatch=Mismatch, Missing=Missing, log=_nothing)
        vars(top).update(data=_nothing, _log=[], _data={}, __path__=[], __all__=_EXPORTED.split())
        return {"check50": top} | {f"check50.{name}": part for name, part in parts.items()}

    def check(
        self, dependency: Function | None = None, timeout: float = 60, max_log_lines: int = 100
    ) -> Callable[[Function], Function]:
        def declare(function: Function) -> Function:
            vars(function)["_check_dependency"] = dependency
            self.declared.append(function)
            return function

        return declare

    def include(self, *paths: Any) -> None:
        for path in (self.folder / path for path in paths):
            if path.exists() or not self.is_partial:
                Place.now().include(path.resolve())

    def import_checks(self, path: Any) -> ModuleType:
        folder = Path(os.path.abspath(self.folder / path))
        module = sys.modules[folder.name] = self.load(folder)
        return module


def exists(*paths: Any) -> None:
    for path in paths:
        if not os.path.exists(path):
            raise Failure(f"There is no file {path}.")


def hash_(file: Any) -> str:
    exists(file)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def hidden(failure_rationale: str) -> Callable[[Function], Function]:
    """The report does the hiding, so that staff can still see the failure."""

    def mark(function: Function) -> Function:
        vars(function)["_check_hidden"] = str(failure_rationale)
        return function

    return mark


def append_code(original: Any, codefile: Any) -> None:
    with open(original, "ab") as file:
        file.write(b"\n" + Path(codefile).read_bytes())


def compile_(file: Any) -> None:
    exists(file)
    if not parse(Path(file).read_bytes()):
        raise Failure(f"{file} has a syntax error.")


def import_(path: Any) -> ModuleType:
    exists(path)
    Place.now().crash = None
    try:
        return _import_file(Path(path).stem, path)
    except Exception as error:
        raise Failure(str(error)) from error


def _import_file(name: str, path: Any) -> ModuleType:
    """The guards give a stand-in for a file of the student's."""
    path, place = Path(os.path.abspath(path)), Place.current
    script = place and place.theirs(path)
    if place and script and script.source is not None:
        place.refuse("It changes the text of the student's file, and imports that.")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if place and script and script.appended:
        place.link.lines.can_repeat = False
        place.link.ask("extend", module, script.appended)
    return module


def _module(**names: Any) -> ModuleType:
    vars(module := ModuleType("check50")).update(names)
    return module


def _state(name: str) -> Any:
    """The parts of `check50.internal` that change from check to check."""
    if name == "check_running":
        return bool(Place.current)
    if name == "run_dir":
        return Place.current and Place.current.path
    raise AttributeError(f"check50.internal.{name} is not available here")


def _lacking(why: str, name: str) -> type:
    """A class, since checks may derive from it."""
    if name.startswith("__"):
        raise AttributeError(name)
    return type(name, (), {"__init__": lambda *values, **named: Place.now().refuse(why)})


def _nothing(*values: Any, **named: Any) -> None:
    """The report has its own account of what a check did."""
