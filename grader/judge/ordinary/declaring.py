"""Reading an ordinary test as a check: its id, title, category and points."""

import inspect
import math
import numbers
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath
from typing import Any, cast, get_args

import pytest
from msgspec.structs import replace

from grader.base.errors import GraderError
from grader.course.exercise import Exercise
from grader.course.suite import Command
from grader.judge.api.declaration import declared
from grader.judge.bridge.standins import is_stand_in
from grader.judge.ordinary.unittests import UnittestItem
from grader.judge.session.messages import Check
from grader.scores.result import Visibility, exact

Items = Mapping[str, Sequence[pytest.Item]]  # by test: its cases
COMMANDS = "Tests"  # the category of GitHub Classroom's commands


def function_of(item: pytest.Item) -> Any:
    """None for a doctest."""
    if isinstance(item, UnittestItem):
        return item.function
    owner = getattr(getattr(item, "parent", None), "obj", None)
    return getattr(owner, getattr(item, "originalname", ""), None)


def as_points(value: Any) -> Fraction | None:
    """A weight or score of any kind of number. None for anything else."""
    value = value.item() if type(value).__module__ == "numpy" and value.size == 1 else value
    if is_stand_in(value) or not isinstance(value, numbers.Real | Decimal):
        return None
    number = float(value) if abs(cast(float, value)) < 10**9 else math.nan
    if not math.isfinite(number):
        return None
    return value if isinstance(value, Fraction) else Fraction(str(number))


def read_checks(exercise: Exercise, tests: Items, all_names: Sequence[str]) -> list[Check]:
    """A test's id is its name, with its class and its file where `all_names` makes those needed."""
    names = {test: test.partition("::")[2].split("::") for test in all_names}
    short = Counter(parts[-1] for parts in names.values())
    longer = Counter(".".join(parts) for parts in names.values())
    checks = {}
    for test, cases in tests.items():
        parts = names[test]
        id = parts[-1] if short[parts[-1]] == 1 else ".".join(parts)
        if longer[id] > 1:
            id = f"{test.partition('::')[0].removesuffix('.py')}.{id}"
        checks[test] = _read(exercise, test, cases, id)
    suite = exercise.manifest.suite
    if not (suite and suite.commands):
        return list(checks.values())
    commands = [c for c in suite.commands if c.name not in suite.left_out]
    if not exercise.course:  # a student's folder has only the public tests
        commands = [command for command in commands if set(command.tests) <= checks.keys()]
    return [_of_command(exercise, command, checks) for command in commands]


def _of_command(exercise: Exercise, command: Command, checks: Mapping[str, Check]) -> Check:
    suite = exercise.manifest.suite
    tests = [test for test in command.tests if not (suite and test in suite.left_out)]
    for test in set(tests) - checks.keys():
        raise GraderError(
            f"{exercise.folder / 'exercise.toml'}: the command {command.name!r} lists {test}, but "
            "there is no such test. Correct its `tests`."
        )
    parts = [checks[test] for test in tests]
    return Check(
        *(command.name, command.name, COMMANDS, exact(command.points)),
        hints=tuple(hint for part in parts for hint in part.hints),
        hidden=any(part.hidden for part in parts),
        tests=tuple(test for part in parts for test in part.tests),
    )


def _read(exercise: Exercise, test: str, cases: Sequence[pytest.Item], id: str) -> Check:
    item, manifest = cases[0], exercise.manifest
    function, fields = function_of(item), declared(item)
    file, *parts = test.split("::")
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
    weight = getattr(function, "__weight__", 1)
    if manifest.suite and manifest.suite.points == "gradescope":
        is_a_column = hasattr(function, "__leaderboard_column__")
        weight = 0 if is_a_column else getattr(function, "__weight__", None) or 0
    if (points := as_points(fields.get("points", weight))) is None:
        raise GraderError(f"{test} has the weight {weight!r}. Give it a number.")
    is_public = f"checks/{file}" in manifest.public_checks or bool(
        item.get_closest_marker("public")
    )
    said, instead = (getattr(function, name, "") for name in ("__visibility__", "__hide_errors__"))
    visibility = said if said in get_args(Visibility) else None
    is_public = (is_public or said == "visible") and not (visibility or instead)
    hints, needs = fields.get("hints", ()), fields.get("needs", ())
    tests = ((test, len(cases)),)
    check = Check(id, title, category, points, hints, needs, not is_public, tests=tests)
    return replace(
        check, visibility=cast(Visibility | None, visibility), instead=str(instead or "")
    )
