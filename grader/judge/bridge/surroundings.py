"""What a test has set up around the student's code: files, patches, seeds and log levels."""

import logging
import os
import sys
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any
from unittest.mock import NonCallableMock

from grader.judge.bridge.patches import Patches
from grader.sandbox.inside.folders import Folder
from grader.sandbox.inside.messages import RESUME, Patch, Request
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

_RANDOM = {"random": "getstate", "numpy.random": "get_state"}


class Surroundings:
    """Ordinary tests have them. A check in our own form changes nothing but what it passes."""

    def __init__(
        self, folder: Path, patches: Patches, reads_log: bool, fakes_modules: bool
    ) -> None:
        self.files, self.patches, self._reads_log = Folder(str(folder)), patches, reads_log
        self._fakes_modules, self.recursion_limit = fakes_modules, sys.getrecursionlimit()
        self._seed: int | None = None  # for the student's side, if it is still to be sent
        self._states: dict[str, str | None] = {}  # by module that a test has seeded: as last sent

    def seeded(self, module: str) -> None:
        """From now on, the student's code draws from where the test has got to."""
        self._states[module] = None

    def start_test(self, seed: int) -> None:
        """Tests that draw their inputs draw the same ones for every student."""
        for module in _RANDOM.keys() & sys.modules.keys():
            sys.modules[module].seed(seed % 2**32)
        self._states, self._seed = {}, seed

    def keep_random(self) -> None:
        """The student's side goes on with its own random numbers, as a notebook does."""
        self._seed = None

    def is_changed(self) -> bool:
        """Whether the student's code would now meet something of the test's making."""
        return bool(
            self.patches.in_place() or self.patches.of_the_process() or self._fake_modules()
        )

    def request(self, operation: str, operands: tuple[Any, ...], patches: list[Patch]) -> Request:
        if operation in ("call", "program", RESUME):
            self.send_named_files(operands[1:])
        self.send_named_files([value for _, name, value in patches if name == "argv"])
        here = os.path.relpath(os.getcwd(), self.files.path)
        here = "." if here.startswith("..") else here
        patches = [p for p in patches if p[0] is None or operation not in ("program", RESUME)]
        return Request(
            *(operation, operands, self.files.changes(), here, tuple(patches)),
            *(self._random_states(), self._log_levels(), True),
            fake_modules=self._fake_modules(),
            recursion_limit=0
            if (limit := sys.getrecursionlimit()) == self.recursion_limit
            else limit,
        )

    def send_named_files(self, value: Any, depth: int = 0) -> None:
        """The code may read a file that a test names in a call, a command or typed input."""
        if not self.files.private:
            return
        if type(value) in (tuple, list, dict) and depth < 4:
            for item in list(value.values() if type(value) is dict else value)[:50]:
                self.send_named_files(item, depth + 1)
        elif isinstance(value, Path) or (type(value) is str and "\0" not in value):
            for line in str(value)[:3000].splitlines():
                if 0 < len(line) < 300 and not (name := self._inside(line)).startswith("."):
                    self.files.send(name)

    def warn(self, message: Any, file: Any, line: Any, own_files: Collection[str]) -> None:
        """A warning of the student's code, for the test's filters to deal with."""
        if not isinstance(message, Warning) or type(file) is not str or type(line) is not int:
            raise TypeError("that is not a warning")
        # pytest would read the line from the file, so only the student's own may be named.
        name = next((own for own in own_files if file.endswith(own)), "<library>")
        warnings.warn_explicit(message, type(message), name, line, name.removesuffix(".py"))

    def log(self, name: Any, level: Any, text: Any) -> None:
        if (type(name), type(level), type(text)) != (str, int, str) or len(name) > 200:
            raise TypeError("that is not a log record")
        known = logging.root.manager.loggerDict
        above = name
        while above and not isinstance(known.get(above), logging.Logger):
            above = above.rpartition(".")[0]  # a new logger would outlast this student
        logging.getLogger(above).handle(logging.LogRecord(name, level, "", 0, text, (), None))

    def _fake_modules(self) -> tuple[tuple[str, Any], ...]:
        modules = list(sys.modules.items()) if self._fakes_modules else []
        return tuple(pair for pair in modules if issubclass(type(pair[1]), NonCallableMock))

    def _inside(self, name: str) -> str:
        try:
            return os.path.relpath(os.path.abspath(name), self.files.path).replace(os.sep, "/")
        except ValueError:  # on another drive
            return "."

    def _random_states(self) -> tuple[tuple[str, Any], ...]:
        found: list[tuple[str, Any]] = []
        if self._seed is not None:
            found, self._seed = [(module, self._seed % 2**32) for module in _RANDOM], None
        for module, sent in self._states.items():
            state = getattr(sys.modules[module], _RANDOM[module])()
            numbers = state[1]
            mark = repr((numbers[0], numbers[-1], state[2:]))
            if mark != sent:
                found.append((module, state))
                self._states[module] = mark
        return tuple(found)

    def _log_levels(self) -> tuple[tuple[str, int], ...]:
        if not self._reads_log:
            return ()
        loggers = logging.root.manager.loggerDict.items()
        named = ((name, getattr(logger, "level", 0)) for name, logger in loggers)
        return ("", logging.root.level), *((name, level) for name, level in named if level)
