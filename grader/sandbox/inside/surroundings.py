"""What a test has changed in Python itself holds for the student's code too, while that runs."""

import contextlib
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

from grader.sandbox.inside.messages import Patch, Request
from grader.sandbox.inside.operations import Ask
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

ABSENT = object()
_MOST_REPEATS = 100  # of one warning, in one call


def swap(patches: list[Patch] | tuple[Patch, ...]) -> list[Patch]:
    """Put the patches in place, and return those that undo it."""
    undo: list[Patch] = []
    for owner, name, value in patches:
        undo.append((owner, name, (os.environ if owner is None else vars(owner)).get(name, ABSENT)))
        if owner is None:
            os.environ.pop(name, None)
            os.environ.update({} if value is ABSENT else {name: value})
        elif value is not ABSENT:
            setattr(owner, name, value)
        elif name in vars(owner):
            delattr(owner, name)
    return undo[::-1]


def _put_back(name: str, module: Any) -> None:
    sys.modules.pop(name, None)
    sys.modules.update({name: module} if module else {})


class Surroundings:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self.undo: list[Patch] = []  # of the patches that are in place
        self.is_running = False  # whether the student's code is, and not the bridge
        self._warned: Counter[tuple[Any, ...]] = Counter()

    @contextlib.contextmanager
    def of(self, request: Request) -> Iterator[None]:
        for module, state in request.random_states:
            if type(state) is int:
                if module in sys.modules:
                    sys.modules[module].seed(state)
                continue
            with contextlib.suppress(ImportError):
                __import__(module)
                found = vars(sys.modules[module])
                (found.get("setstate") or found["set_state"])(state)
        with contextlib.ExitStack() as stack:
            for name, fake in request.fake_modules:
                stack.callback(_put_back, name, sys.modules.get(name))
                sys.modules[name] = fake
            if request.recursion_limit:
                stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
                sys.setrecursionlimit(request.recursion_limit)
            if request.log_levels:
                stack.enter_context(self._logging(request.log_levels))
            if request.wants_warnings:
                stack.enter_context(warnings.catch_warnings())
                warnings.simplefilter("always")
                vars(warnings)["showwarning"] = self._warn
                self._warned.clear()
            outer, self.undo, self.is_running = self.undo, swap(request.patches), True
            try:
                yield
            finally:
                swap(self.undo)
                self.undo, self.is_running = outer, False

    def _warn(self, message: Any, category: type, file: str, line: int, *others: Any) -> None:
        """The test's filters decide what becomes of it. If it is an error, it is raised here."""
        self._warned[key := (category, file, line)] += 1
        # The garbage collector gives a ResourceWarning at any moment, even in mid-message.
        is_wanted = self._warned[key] <= _MOST_REPEATS and category is not ResourceWarning
        if is_wanted and self.is_running:
            self._ask("warn", message, file, line)

    @contextlib.contextmanager
    def _logging(self, levels: tuple[tuple[str, int], ...]) -> Iterator[None]:
        import logging

        def emit(record: logging.LogRecord) -> None:
            if self.is_running:
                self._ask("log", record.name, record.levelno, record.getMessage())

        handler, root = logging.Handler(), logging.getLogger()
        vars(handler)["emit"] = emit
        # The root's usual level is no choice of the test's, and must not undo the student's.
        chosen = [(n, level) for n, level in levels if n or level != logging.WARNING]
        before = [(name, logging.getLogger(name).level) for name, _ in chosen]
        for name, level in chosen:
            logging.getLogger(name).setLevel(level)
        root.addHandler(handler)
        try:
            yield
        finally:
            root.removeHandler(handler)
            for name, level in before:
                logging.getLogger(name).setLevel(level)
