"""Telling which files of checks are ordinary tests."""

import re

from grader.course.exercise import Exercise
from grader.sandbox.inside.tools import module_name

_TEST = re.compile(r"(?m)^[ \t]*(?:async )?def test\w*\(([^)]*)")


def split_checks(exercise: Exercise, public_only: bool) -> tuple[list[str], list[str]]:
    """The files in our own dialect, and the ordinary ones, each in the order in which they run."""
    manifest = exercise.manifest
    adopted = manifest.suite.files if manifest.suite else ()
    found = sorted(f"checks/{path.name}" for path in exercise.folder.glob("checks/test_*.py"))
    hidden = [] if public_only else [*adopted, *found]
    files = list(dict.fromkeys([*manifest.public_checks, *hidden]))
    ordinary = [name for name in files if name in adopted or _is_ordinary(exercise, name)]
    own = [name for name in files if name not in ordinary]
    if manifest.suite:  # a helper may have a name like test_utils.py
        own = [name for name in own if "@check" in _text(exercise, name)]
    return own, ordinary


def _text(exercise: Exercise, name: str) -> str:
    path = exercise.folder / name
    return path.read_bytes().decode("utf-8", "replace") if path.is_file() else ""


def _is_ordinary(exercise: Exercise, name: str) -> bool:
    """Whether it imports the solution or unittest, and has a test without `student`."""
    text = _text(exercise, name)
    modules = [*(re.escape(module_name(file)) for file in exercise.solution_files), "unittest"]
    imports = re.search(rf"(?m)^[ \t]*(from|import) ({'|'.join(modules)})\b", text)
    tests = _TEST.findall(text)
    is_plain = any("student" not in parameters for parameters in tests)
    return bool(imports and is_plain and name.startswith("checks/"))
