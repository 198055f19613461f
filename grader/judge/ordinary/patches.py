"""Noticing what a test replaces in the standard library, so that student code meets it too."""

import operator
import os
import sys
from importlib import import_module
from typing import Any

_WATCHED = ("builtins", "random", "time", "datetime", "getpass", "os", "os.path", "secrets")
_ABSENT = object()


class Patches:
    def __init__(self) -> None:
        self.seeds: list[Any] = []  # given to `random.seed` since the last call
        self._before: dict[str, dict[str, Any]] = {}
        self._environment: dict[str, str] = {}
        self._argv: list[str] = []

    def start(self) -> None:
        """All that differs from now on is a test's doing."""
        self._before = {name: dict(vars(import_module(name))) for name in _WATCHED}
        self._environment, self._argv = dict(os.environ), list(sys.argv)
        self._environment.pop("PYTEST_CURRENT_TEST", None)

    def take_seeds(self) -> tuple[Any, ...]:
        seeds, self.seeds[:] = tuple(self.seeds[-1:]), []
        return seeds

    def current(self) -> tuple[tuple[str, str, Any], ...]:
        found = []
        for module, before in self._before.items():
            now = vars(sys.modules[module]) if module in sys.modules else before
            if len(now) != len(before) or any(map(operator.is_not, now.values(), before.values())):
                changed = (n for n in now if n[0] != "_" and now[n] is not before.get(n, _ABSENT))
                found += [(module, name, now[name]) for name in changed if name != "environ"]
        if not type(sys.stdin).__module__.startswith("_pytest") and sys.stdin is not sys.__stdin__:
            found.append(("sys", "stdin", sys.stdin))
        if sys.argv != self._argv:
            found.append(("sys", "argv", sys.argv))
        if len(os.environ) > len(self._environment) + ("PYTEST_CURRENT_TEST" in os.environ):
            new = (name for name in os.environ if name not in self._environment)
            found += [("os.environ", n, os.environ[n]) for n in new if not n.startswith("PYTEST")]
        return tuple(found)
