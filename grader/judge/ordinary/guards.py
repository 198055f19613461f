"""Keeping a test from running the student's code, or the reference, in the judge.

The usual ways to run a file are sent to the sandbox. The others are refused, with the reason.
"""

import builtins
import contextlib
import doctest
import functools
import inspect
import os
import random
import runpy
import signal
import subprocess
import sys
import threading
import trace
import typing
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import pytest

from grader.judge.bridge.link import Link
from grader.judge.bridge.standins import is_stand_in
from grader.judge.ordinary.dialogue import Dialogue, Programs
from grader.judge.ordinary.evaluating import Evaluating
from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.programs import Program
from grader.judge.ordinary.shell import Step, read_command, scripts
from grader.judge.ordinary.workfolder import WorkFolder
from grader.sandbox.inside.folders import is_writing
from grader.sandbox.inside.unpatched import BUILTINS
from grader.scores.result import Failure

__builtins__ = BUILTINS

_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_ON_PATHS = ("open", "os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.listdir", "os.scandir")
_LIBRARY = os.path.dirname(os.__file__)
_active: list["Guards"] = []


class Guards:
    def __init__(self, link: Link, imports: StudentImports, folder: WorkFolder) -> None:
        assert link.around
        self._link, self._around, self._imports, self._folder = link, link.around, imports, folder
        self._thread, exercise = threading.get_ident(), link.session.exercise
        names = exercise.solution_files if exercise.course else ()
        self._reference = {str(exercise.folder / name) for name in names}
        self.programs = Programs(link, folder, imports)

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        evaluating = Evaluating(self._link, self._folder, self._imports, self._refuse)
        guarded: list[tuple[Any, str, Any]] = [
            (builtins, "eval", evaluating.eval),
            (builtins, "exec", evaluating.exec),
            (builtins, "compile", evaluating.compile),
            (doctest.DocTestFinder, "find", evaluating.find_doctests),
            (subprocess, "Popen", self._popen),
            (os, "system", self._system),
            (pytest, "main", self._pytest),
            (runpy, "run_path", self._run_path),
            (runpy, "run_module", self._run_module),
            (SourceFileLoader, "create_module", self._create_module),
            (SourceFileLoader, "exec_module", self._exec_module),
            (inspect, "getsource", functools.partial(self._asking, "source")),
            (typing, "get_type_hints", functools.partial(self._asking, "hints")),
            (inspect, "get_annotations", self._annotations),
        ]
        guarded.append((trace.Trace, "runfunc", self._trace))
        if hasattr(signal, "alarm"):
            guarded += [(signal, "alarm", self._alarm), (signal, "setitimer", self._timer)]
        if pexpect := sys.modules.get("pexpect"):
            guarded.append((pexpect, "spawn", self._spawn))
        for module in (random, sys.modules.get("numpy.random")):
            if module:
                guarded.append((module, "seed", functools.partial(self._seed, module.__name__)))
        with pytest.MonkeyPatch.context() as patch:
            for owner, name, guard in guarded:
                real = getattr(owner, name, object)  # on Windows, pexpect has no `spawn`
                patch.setattr(owner, name, _wrapping(guard, real), raising=False)
            _active.append(self)
            try:
                with self._around.patches.watching():
                    yield
            finally:
                _active.pop()
                self.programs.end()

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        is_reading = event == "open" and details[0] in self._reference
        if event == "exec":
            path = os.path.abspath(getattr(details[0], "co_filename", ""))
            if path in self._reference or not self._folder.may_run(path):
                self._refuse("It runs the solution's file by its path.")
        elif event == "pickle.find_class" and threading.get_ident() == self._thread:
            self._refuse("It unpickles data, which could run the student's code.")
        elif (
            event == "os.fork"
            or event in _STARTS
            and (self._link.callback or self._is_a_test(_outside_library()))
        ):
            self._refuse("It starts another program.")
        elif is_reading and self._is_a_test(_outside_library()):
            self._refuse("It reads the reference solution.")
        if event in _ON_PATHS and self._link.callback and threading.get_ident() == self._thread:
            for path in details[: 2 if event == "os.rename" else 1]:
                self._require_open_to_student(path)
        if is_writing(event, details) and "__pycache__" not in str(details[0]):
            self._around.files.is_in_use |= details[0] != os.devnull

    def _require_open_to_student(self, path: Any) -> None:
        """A test's own `open` often passes other names on to the real one, in the judge."""
        frame = sys._getframe(3)
        if "importlib" in frame.f_code.co_filename or frame.f_globals.get("__name__") == "tokenize":
            return
        place = Path(os.path.abspath(os.fsdecode(path)) if not isinstance(path, int) else "")
        if place.is_relative_to(self._folder.path):
            name = place.relative_to(self._folder.path).as_posix()
            is_theirs = self._folder.file_at(place) or name in self._link.session.exercise.given
            is_secret = name in self._around.files.private or place.suffix in (".py", ".pyc")
            if is_theirs or not (is_secret and _names(self._link.callback, place.name)):
                return
        raise PermissionError(13, "Permission denied", str(path))

    def _refuse(self, why: str) -> NoReturn:
        self._link.note_unsafe(why)
        raise self._link.fail("error", Failure(f"This test cannot be run safely. {why}"))

    def _is_a_test(self, frame: FrameType | None) -> bool:
        folder = str(self._folder.path)
        return bool(frame and frame.f_code.co_filename.startswith((folder, "<doctest")))

    def _popen(self, real: Any, caller: FrameType, args: Any, *others: Any, **options: Any) -> Any:
        if steps := self._steps(args, bool(options.get("shell")), options):
            return Program(self.programs, steps, args, options)
        return real(args, *others, **options)

    def _spawn(
        self, real: Any, caller: FrameType, command: Any, args: Any = (), **options: Any
    ) -> Any:
        from grader.judge.ordinary.terminal import Terminal

        if steps := self._steps([command, *args] if args else command, False, options):
            return Terminal(Dialogue(self.programs, steps, options, True), options)
        self._refuse("It starts another program.")

    def _steps(self, command: Any, is_shell: bool, options: dict[str, Any]) -> list[Step]:
        """Empty unless the command runs only Python files of the tests' folder."""
        steps = read_command(command, is_shell) if not self._link.callback else []
        paths = list(scripts(steps, Path(options.get("cwd") or ".")))
        ours = (p for p in paths if p.is_relative_to(self._folder.path) and p.is_file())
        return steps if set(paths) <= {*ours, *filter(self._folder.file_at, paths)} else []

    def _system(self, real: Any, caller: FrameType, command: Any) -> Any:
        code = self._popen(lambda *values, **named: real(command), caller, command, shell=True)
        if not isinstance(code, Program):
            return code
        return (code.wait() or 0) << (0 if os.name == "nt" else 8)

    def _pytest(self, real: Any, caller: FrameType, *values: Any, **named: Any) -> Any:
        """Some test files end by starting pytest on themselves. Its results would go unused."""
        is_at_import = caller.f_code.co_name == "<module>" and self._is_a_test(caller)
        return pytest.ExitCode.OK if is_at_import else real(*values, **named)

    def _run_path(self, real: Any, caller: FrameType, path: Any, *others: Any, **named: Any) -> Any:
        if file := self._folder.file_at(path):
            return self._run(file, "<run_path>", *others, **named)
        return real(path, *others, **named)

    def _run_module(
        self, real: Any, caller: FrameType, name: str, *others: Any, **named: Any
    ) -> Any:
        files = self._imports.files
        if file := files.get(f"{name}.__main__") or files.get(name):
            return self._run(file, name, *others, **named)
        return real(name, *others, **named)

    def _run(
        self, file: str, name: str, init_globals: Any = None, run_name: Any = None, **others: Any
    ) -> Any:
        names = {**(init_globals or {}), "__name__": run_name or name, "__file__": ""}
        self._link.lines.runs_file(file, run_name == "__main__", names)
        self._link.ask("exec", None, file, names)
        return names

    def _create_module(self, real: Any, caller: FrameType, loader: Any, spec: Any) -> Any:
        is_theirs = self._folder.file_at(loader.path)
        return self._imports.create_module(spec) if is_theirs else real(loader, spec)

    def _exec_module(self, real: Any, caller: FrameType, loader: Any, module: Any) -> Any:
        if not (file := self._folder.file_at(loader.path)):
            return real(loader, module)
        if is_stand_in(module):
            return self._imports.run_file(module, file)
        return vars(module).update(self._run(file, module.__name__))

    def _asking(
        self, operation: str, real: Any, caller: FrameType, value: Any, *others: Any, **named: Any
    ) -> Any:
        """The real `get_type_hints` would evaluate the student's hints."""
        if is_stand_in(value):
            return self._link.ask(operation, value)
        return real(value, *others, **named)

    def _annotations(self, real: Any, caller: FrameType, value: Any, **named: Any) -> Any:
        if not is_stand_in(value):
            return real(value, **named)
        if named.get("eval_str"):
            return self._link.ask("hints", value)
        return dict(getattr(value, "__annotations__", {}))

    def _trace(
        self, real: Any, caller: FrameType, tracer: Any, function: Any, *values: Any, **named: Any
    ) -> Any:
        if not (is_stand_in(function) and tracer.trace):
            return real(tracer, function, *values, **named)
        self._link.lines.can_repeat = False
        return self._link.ask("traced", function, values, (*named.items(),))

    def _alarm(self, real: Any, caller: FrameType, seconds: float) -> int:
        self._link.set_alarm(seconds)
        return 0

    def _timer(self, real: Any, caller: FrameType, which: int, seconds: float, *more: Any) -> Any:
        if which != signal.ITIMER_REAL:
            return real(which, seconds, *more)
        self._link.set_alarm(seconds)
        return 0.0, 0.0

    def _seed(self, module: str, real: Any, caller: FrameType, *values: Any, **named: Any) -> None:
        self._around.seeded(module)
        real(*values, **named)


def active_programs() -> Programs:
    """Those of the suite that is running."""
    return _active[-1].programs


def _wrapping(guard: Any, real: Any) -> Any:
    """`guard` gets the real function, the frame that is calling it, and the arguments."""
    if isinstance(real, type):  # libraries derive from `Popen`, and name it in annotations

        def new(kind: type, *values: Any, **named: Any) -> Any:
            return guard(real, sys._getframe(1), *values, **named)

        return type(real.__name__, (real,), {"__new__": new, "__module__": real.__module__})

    @functools.wraps(real)
    def wrapper(*values: Any, **named: Any) -> Any:
        return guard(real, sys._getframe(1), *values, **named)

    return wrapper


def _names(value: Any, name: str) -> bool:
    """Whether a callback's arguments hold the name of a file."""
    if type(value) in (tuple, list):
        return any(_names(item, name) for item in value)
    return (
        isinstance(value, str | bytes | Path) and name.casefold() in os.fsdecode(value).casefold()
    )


def _outside_library() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and (
        frame.f_code.co_filename == __file__
        or frame.f_code.co_filename.startswith((_LIBRARY, "<frozen"))
        and "site-packages" not in frame.f_code.co_filename
    ):
        frame = frame.f_back
    return frame


def _audit(event: str, details: tuple[Any, ...]) -> None:
    if _active and event.startswith(("exec", "open", "os.", "subprocess", "pickle", "sqlite3")):
        _active[-1].audit(event, details)


sys.addaudithook(_audit)
