"""Applying course.toml's changes to the checks that an exercise declares."""

import difflib
from collections.abc import Sequence
from fractions import Fraction

from msgspec.structs import replace

from grader.base.errors import UserError
from grader.course.exercise import Exercise
from grader.judge.session.messages import Check
from grader.scores.result import exact


def require_freeable(exercise: Exercise, checks: Sequence[Check]) -> None:
    ids = {check.id: check.id for check in checks}
    for name in set(exercise.overrides.free) - set(ids):
        known = ids | {check.title: check.id for check in checks}
        close = difflib.get_close_matches(name, known, n=1)
        fix = f"Did you mean {known[close[0]]}?" if close else "The overview shows each check's id."
        raise UserError(
            f"course.toml: [exercises.{exercise.name}] frees {name!r}, but no check has that id. "
            f"{fix}"
        )


def reweighted(exercise: Exercise, checks: Sequence[Check]) -> tuple[Check, ...]:
    """The checks with their new points. A freed one says so in its title."""
    old, overrides = exercise.manifest.categories, exercise.overrides
    factors = {name: exact(new) / exact(old[name]) for name, new in overrides.categories.items()}
    return tuple(
        replace(
            check,
            points=check.points * factors.get(check.category, 1),
            scale=factors.get(check.category, Fraction(1)),
            title=f"Free for everyone: {check.title}"
            if check.id in overrides.free
            else check.title,
        )
        for check in checks
    )
