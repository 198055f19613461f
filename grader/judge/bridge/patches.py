"""Noticing what a test replaces in any module, so that the student's code meets it too."""

import contextlib
import operator
import os
import sys
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any
from unittest import mock

import pytest

from grader.judge.bridge.libraries import shared_name
from grader.sandbox.inside.messages import Patch
from grader.sandbox.inside.surroundings import ABSENT
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

# What the student's code prints reaches the test's streams in any case.
_EACH_SIDES_OWN = ("stdout", "stderr", "stdin", "argv", "path", "modules", "meta_path", "environ")


class Patches:
    def __init__(self, modules: Collection[str], assigned_to: Collection[str]) -> None:
        """The student's side has `modules`. The tests set names in `assigned_to` by hand."""
        self._modules = modules
        self._assigned_to = [name for name in ("builtins", *assigned_to) if name != "sys"]
        self._before: dict[Any, dict[str, Any]] = {}  # by module or class: the real values
        self._whole: list[Any] = []  # the modules in which every name is watched
        self._environment: dict[str, str] = {}
        self._argv: list[str] = []

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """All that differs from now on is a test's doing."""
        for name in self._assigned_to:
            if name.partition(".")[0] in (*sys.stdlib_module_names, *self._modules):
                with contextlib.suppress(ImportError):
                    self._whole.append(import_module(name))
        self._before = {module: dict(vars(module)) for module in self._whole}
        self._environment, self._argv = dict(os.environ), list(sys.argv)
        patcher: Any = mock._patch
        enter, set_attribute = patcher.__enter__, pytest.MonkeyPatch.setattr

        def entering(patch: Any) -> Any:
            entered = enter(patch)
            self._note(patch.target, patch.attribute, patch.temp_original, patch.is_local)
            return entered

        def setting(patch: Any, *values: Any, **named: Any) -> None:
            set_attribute(patch, *values, **named)
            owner, name, old = patch._setattr[-1]
            self._note(owner, name, old, type(old).__name__ not in ("Notset", "NotSetType"))

        with pytest.MonkeyPatch.context() as hooks:
            hooks.setattr(patcher, "__enter__", entering)
            hooks.setattr(pytest.MonkeyPatch, "setattr", setting)
            try:
                yield
            finally:  # a patch that the tests never take back must not reach the next student
                for owner, name, _ in self.in_place():
                    real = self._before[owner].get(name, ABSENT)
                    delattr(owner, name) if real is ABSENT else setattr(owner, name, real)
                sys.argv = self._argv

    def _note(self, owner: Any, name: str, old: Any, existed: bool) -> None:
        is_own = owner in (sys, os) and name in _EACH_SIDES_OWN if type(owner) is type(sys) else 0
        if (
            not is_own
            and shared_name(owner, self._modules)
            and not any(owner is module for module in self._whole)
        ):
            self._before.setdefault(owner, {}).setdefault(name, old if existed else ABSENT)

    def in_place(self) -> list[Patch]:
        found = []
        for owner, before in self._before.items():
            now = vars(owner)
            if owner not in self._whole:
                names: Any = before
            elif len(now) != len(before) or any(
                map(operator.is_not, now.values(), before.values())
            ):
                # A submodule that has been imported since is no patch.
                names = [n for n in now if n[0] != "_" and (n in before or callable(now[n]))]
            else:
                continue
            values = ((name, now.get(name, ABSENT)) for name in names)
            found += [
                (owner, name, value)
                for name, value in values
                if value is not before.get(name, ABSENT) and value is not ABSENT
            ]
        return found

    def undoing(self, patches: list[Patch]) -> list[Patch]:
        return [(owner, name, self._before[owner].get(name, ABSENT)) for owner, name, _ in patches]

    def of_the_process(self) -> list[Patch]:
        """Typed input, the command line and environment variables."""
        found: list[Patch] = []
        if not type(sys.stdin).__module__.startswith("_pytest") and sys.stdin is not sys.__stdin__:
            found.append((sys, "stdin", sys.stdin))
        if sys.argv != self._argv:
            found.append((sys, "argv", sys.argv))
        return found + self.variables(os.environ)

    def variables(self, environment: Any) -> list[Patch]:
        """Only those that a test has set. The grader's own are no business of the student's."""
        before = self._environment
        changed = (
            (name, value) for name, value in environment.items() if before.get(name) != value
        )
        return [(None, name, value) for name, value in changed if not name.startswith("PYTEST")]
