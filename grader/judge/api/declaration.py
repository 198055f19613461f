"""The `check` decorator, and reading what it declared back from pytest's items."""

import inspect
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import pytest

from grader.base.errors import GraderError
from grader.course.exercise import Exercise
from grader.judge.session.messages import Check

MARK = "grader_check"


def check(
    *,
    points: float | Fraction,
    category: str | None = None,
    hint: str | Sequence[str] = (),
    needs: str | Sequence[str] = (),
    seconds: float | None = None,
    speed: bool = False,
) -> pytest.MarkDecorator:
    """Make a pytest function a check. docs/authors.md explains the arguments."""
    mark: pytest.MarkDecorator = getattr(pytest.mark, MARK)
    return mark.with_args(
        points=points,
        category=category,
        hints=_several(hint),
        needs=_several(needs),
        seconds=seconds,
        speed=speed,
    )


def declared(item: pytest.Item) -> dict[str, Any]:
    mark = item.get_closest_marker(MARK)
    return dict(mark.kwargs) if mark else {}


def title_of(item: pytest.Function) -> str:
    """The first paragraph of the check's docstring."""
    return " ".join((inspect.getdoc(item.function) or "").split("\n\n")[0].split())


def group_checks(
    exercise: Exercise, items: Sequence[pytest.Item]
) -> dict[Check, list[pytest.Function]]:
    """Each check, in order, with its items: one, or one for each parametrized case."""
    public = {(exercise.folder / name).resolve() for name in exercise.manifest.public_checks}
    checks: dict[str, Check] = {}
    groups: dict[Check, list[pytest.Function]] = {}
    for item in items:
        assert isinstance(item, pytest.Function)
        name = item.originalname
        if name not in checks:
            checks[name] = _read(exercise, item, item.path.resolve() not in public, checks)
        group = groups.setdefault(checks[name], [])
        if group and group[0].function is not item.function:
            raise _fault(item, f"has the name of a check in {group[0].path.name}. Rename one.")
        group.append(item)
    return groups


def _read(
    exercise: Exercise, item: pytest.Function, hidden: bool, earlier: dict[str, Check]
) -> Check:
    fields = declared(item)
    if not fields:
        fix = "Put @check(points=...) above it, or list its file under [suite] in exercise.toml."
        raise _fault(item, f"has no points. {fix}")
    title = title_of(item)
    if not title:
        raise _fault(item, "has no title. Give it a docstring that states its claim.")
    points = fields["points"]
    if not isinstance(points, int | float | Fraction) or points < 0:
        raise _fault(item, f"has `points={points!r}`. Give a number, 0 or more.")
    categories = list(exercise.manifest.categories)
    category = fields["category"] or (categories[0] if len(categories) == 1 else None)
    if category not in categories:
        raise _fault(item, f"has `category={category!r}`. Name one of {categories}.")
    for need in fields["needs"]:
        if need not in earlier:
            raise _fault(item, f"has `needs={need!r}`. Name a check that runs before it.")
    uses_dataset = "dataset" in item.fixturenames
    if uses_dataset and not (hidden and exercise.manifest.dataset):
        raise _fault(
            item, "uses `dataset`. That needs a hidden check and `dataset` in exercise.toml."
        )
    hints, needs = fields["hints"], fields["needs"]
    exact = Fraction(str(points))
    return Check(item.originalname, title, category, exact, hints, needs, hidden, uses_dataset)


def _several(value: str | Sequence[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _fault(item: pytest.Function, problem: str) -> GraderError:
    return GraderError(f"{item.path}: {item.originalname} {problem}")
