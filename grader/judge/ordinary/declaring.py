"""Reading an ordinary test as a check: its id, title, category and points."""

import inspect
import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import PurePosixPath
from typing import Any

import pytest

from grader.course.exercise import Exercise
from grader.judge.api.declaration import declared
from grader.judge.session.messages import Check


def test_of(nodeid: str) -> str:
    """pytest's name for a test, without that of a parametrized case."""
    file, _, name = nodeid.partition("::")
    return f"{file}::{name.partition('[')[0]}"


def function_of(item: pytest.Item) -> Any:
    """None for a doctest."""
    owner = getattr(getattr(item, "parent", None), "obj", None)
    return getattr(owner, getattr(item, "originalname", ""), None)


def read_checks(exercise: Exercise, items: Sequence[pytest.Item]) -> dict[str, Check]:
    """By `test_of`. A test's id is its name, with its class and its file where those are needed."""
    first: dict[str, pytest.Item] = {}
    for item in items:
        first.setdefault(test_of(item.nodeid), item)
    names = {test: test.partition("::")[2].split("::") for test in first}
    short = Counter(parts[-1] for parts in names.values())
    longer = Counter(".".join(parts) for parts in names.values())
    checks = {}
    for test, parts in names.items():
        id = parts[-1] if short[parts[-1]] == 1 else ".".join(parts)
        if longer[id] > 1:
            id = f"{test.partition('::')[0].removesuffix('.py')}.{id}"
        checks[test] = _read(exercise, first[test], id, parts)
    return checks


def _read(exercise: Exercise, item: pytest.Item, id: str, parts: list[str]) -> Check:
    function, fields, manifest = function_of(item), declared(item), exercise.manifest
    file = item.nodeid.partition("::")[0]
    title = " ".join(
        ((inspect.getdoc(function) if function else "") or "").split("\n\n")[0].split()
    )
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_+", " ", re.sub("^test_?", "", parts[-1])).strip()
    title = title or words[:1].upper() + words[1:] or parts[-1]
    if (number := getattr(function, "__number__", None)) is not None:
        title = f"{number}) {title}"
    category = fields.get("category") or (parts[-2] if parts[1:] else PurePosixPath(file).stem)
    if not manifest.suite and category not in manifest.categories:
        category = next(iter(manifest.categories))
    points = fields.get("points", getattr(function, "__weight__", 1))
    is_public = f"checks/{file}" in manifest.public_checks or bool(
        item.get_closest_marker("public")
    )
    is_public = is_public or getattr(function, "__visibility__", "") == "visible"
    hints, needs = fields.get("hints", ()), fields.get("needs", ())
    return Check(id, title, category, Fraction(str(points)), hints, needs, not is_public)
