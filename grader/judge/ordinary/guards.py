"""Keeping a test from running the student's code, or the reference, in the judge.

The usual ways to run a file are sent to the sandbox. The others are refused, with the reason.
"""

import builtins
import contextlib
import importlib.util
import inspect
import io
import os
import random
import runpy
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import pytest

from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.link import Link
from grader.judge.ordinary.patches import Patches
from grader.judge.ordinary.standins import is_stand_in
from grader.sandbox.inside.folders import is_writing
from grader.scores.result import Failure

_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork")
_LIBRARY = os.path.dirname(os.__file__)
_active: list["Guards"] = []


class Guards:
    def __init__(self, link: Link, imports: StudentImports, patches: Patches) -> None:
        self._link, self._imports, self._patches = link, imports, patches
        self._folder, self._thread = str(link.files.path), threading.get_ident()
        exercise = link.session.exercise
        root = exercise.manifest.suite.root if exercise.manifest.suite else ""
        homes = (link.files.path, link.files.path / root, exercise.folder)
        self._files = {str(home / n): n for n in exercise.solution_files for home in homes}
        self._reference = {str(exercise.folder / name) for name in exercise.solution_files}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        with pytest.MonkeyPatch.context() as patch:
            for owner, name, guard in (
                (builtins, "eval", self._eval),
                (builtins, "exec", self._exec),
                (subprocess, "Popen", self._popen),
                (runpy, "run_path", self._run_path),
                (runpy, "run_module", self._run_module),
                (importlib.util, "spec_from_file_location", self._spec),
                (inspect, "getsource", self._source),
                (random, "seed", self._seed),
            ):
                patch.setattr(owner, name, _wrapping(guard, getattr(owner, name)))
            self._patches.start()
            _active.append(self)
            try:
                yield
            finally:
                _active.pop()

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if (
            event == "exec"
            and os.path.abspath(getattr(details[0], "co_filename", "")) in self._files
        ):
            self._refuse("It runs the solution's file by its path.")
        elif event == "pickle.find_class" and threading.get_ident() == self._thread:
            self._refuse("It unpickles data, which could run the student's code.")
        elif event in _STARTS and self._is_a_test(_first_outside_library()):
            self._refuse("It starts another program.")
        elif event == "open" and details[0] in self._reference and not self._is_practice:
            if self._is_a_test(_first_outside_library()):
                self._refuse("It reads the reference solution.")
        elif is_writing(event, details) and "__pycache__" not in str(details[0]):
            self._link.files.is_in_use |= details[0] != os.devnull

    @property
    def _is_practice(self) -> bool:
        return self._link.session.exercise.course is None

    def _refuse(self, why: str) -> NoReturn:
        self._link.note_unsafe(why)
        raise self._link.fail("error", Failure(f"This test cannot be run safely. {why}"))

    def _is_a_test(self, frame: FrameType | None) -> bool:
        return bool(frame and frame.f_code.co_filename.startswith((self._folder, "<doctest")))

    def _eval(self, real: Any, source: Any, *scopes: Any) -> Any:
        """A text that the test does not spell out may be the student's, as in `eval(repr(x))`."""
        caller = sys._getframe(2)
        scopes = scopes or (caller.f_globals, caller.f_locals)
        if not self._is_a_test(caller) or _is_written_in(caller, source):
            return real(source, *scopes)
        if not isinstance(source, str):
            self._refuse("It evaluates compiled code.")
        names = {n: v for scope in scopes for n, v in (scope or {}).items() if is_stand_in(v)}
        return self._link.ask("eval", source, tuple(p for p in names.items() if p[0] in source))

    def _exec(self, real: Any, source: Any, *scopes: Any, **options: Any) -> Any:
        caller = sys._getframe(2)
        if self._is_a_test(caller) and not _is_written_in(caller, source):
            self._refuse("It runs code with exec().")
        return real(source, *(scopes or (caller.f_globals, caller.f_locals)), **options)

    def _file(self, path: Any) -> str | None:
        return self._files.get(os.path.abspath(path)) if isinstance(path, str | Path) else None

    def _popen(self, real: Any, command: Any, *others: Any, **options: Any) -> Any:
        words = shlex.split(command) if isinstance(command, str) else [*map(str, command)]
        rest = [word for word in words[1:2] if word not in ("-u", "-B")] + words[2:]
        if "python" in os.path.basename(words[0]) and rest:
            file = self._file(os.path.join(options.get("cwd") or ".", rest[0]))
            if rest[0] == "-m" and rest[1:]:
                file, rest = self._imports.files.get(rest[1]), rest[1:]
            if file:
                return _Program(self._link, file, rest[1:], command, options)
        return real(command, *others, **options)

    def _run_path(self, real: Any, path: Any, *others: Any, **options: Any) -> Any:
        if file := self._file(path):
            return self._run(file, options.get("run_name") or "<run_path>")
        return real(path, *others, **options)

    def _run_module(self, real: Any, name: str, *others: Any, **options: Any) -> Any:
        if file := self._imports.files.get(name):
            return self._run(file, options.get("run_name") or name)
        return real(name, *others, **options)

    def _run(self, file: str, name: str) -> Any:
        self._link.lines.add(f"python {file}")
        self._link.lines.can_repeat = False
        return self._link.ask("run", file, name)

    def _spec(self, real: Any, name: str, location: Any = None, **options: Any) -> Any:
        file = self._file(location)
        return self._imports.spec(name, file) if file else real(name, location, **options)

    def _source(self, real: Any, value: Any) -> Any:
        return self._link.ask("source", value) if is_stand_in(value) else real(value)

    def _seed(self, real: Any, a: Any = None, version: int = 2) -> None:
        self._patches.seeds.append(a)
        real(a, version)


class _Program:
    """As much of a `Popen` as `run`, `check_output` and `communicate` need."""

    def __init__(
        self, link: Link, file: str, arguments: list[str], command: Any, options: dict[str, Any]
    ) -> None:
        self.args, self.returncode = command, None
        self._link, self._call, self._options = link, (file, tuple(arguments)), options
        self._is_text = any(map(options.get, ("text", "universal_newlines", "encoding")))
        self._output: list[Any] = []
        self.stdin: Any = io.StringIO() if self._is_text else io.BytesIO()
        vars(self.stdin)["close"] = lambda: None  # what was typed is still needed

    def __enter__(self) -> "_Program":
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()

    def kill(self) -> None:
        """The sandbox has its own limits, so there is nothing to stop."""

    terminate = kill

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if not self._output:
            self._output = [None, None]
            source: Any = self._options.get("stdin")
            typed = source.read() if hasattr(source, "read") else input or self.stdin.getvalue()
            typed = typed if isinstance(typed, str) else typed.decode("utf-8", "replace")
            self._link.lines.can_repeat = False
            self.returncode, out, errors = self._link.ask(
                "program", self._call[0], typed, self._call[1]
            )
            out += errors if self._options.get("stderr") == subprocess.STDOUT else ""
            self._link.last = out
            self._output = [
                text if self._is_text else text.encode("utf-8") for text in (out, errors)
            ]
        return self._output[0], self._output[1]

    def wait(self, timeout: float | None = None) -> int | None:
        self.communicate()
        return self.returncode

    poll = wait

    @property
    def stdout(self) -> Any:
        return type(self.stdin)(self.communicate()[0])

    @property
    def stderr(self) -> Any:
        return type(self.stdin)(self.communicate()[1])


def _wrapping(guard: Any, real: Any) -> Any:
    if isinstance(real, type):  # libraries derive from `Popen`, and name it in annotations

        def new(kind: type, *values: Any, **named: Any) -> Any:
            return guard(real, *values, **named)

        return type(real.__name__, (real,), {"__new__": new})
    return lambda *values, **named: guard(real, *values, **named)


def _is_written_in(frame: FrameType, source: Any) -> bool:
    return type(source) is str and source in frame.f_code.co_consts


def _first_outside_library() -> FrameType | None:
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
