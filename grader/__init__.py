"""The Cards & Dice autograder. Checks import `check`, `Cases` and `Student` from here."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from grader.base.installation import VERSION

if TYPE_CHECKING:
    from grader.judge.api.cases import Cases
    from grader.judge.api.declaration import check
    from grader.judge.api.student import Student

__version__ = VERSION
__all__ = ["Cases", "Student", "check"]

# Loaded on first use, so that the command line starts without pytest.
_HOMES = {"Cases": "cases", "Student": "student", "check": "declaration"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
    return getattr(import_module(f"grader.judge.api.{_HOMES[name]}"), name)
