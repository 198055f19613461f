"""What course.toml can change of an exercise, without a copy of it."""

from typing import Annotated

from msgspec import Meta, Struct

from grader.scores.result import Points

Positive = Annotated[int, Meta(gt=0, le=100_000)] | Annotated[float, Meta(gt=0, le=100_000)]


class Overrides(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    free: tuple[str, ...] = ()  # the checks that are not run, and whose points everyone gets
    categories: dict[str, Points] = {}  # their new points, shared out as the old ones were
    limits: dict[str, int | float] = {}
    rubric: dict[str, Positive] | None = None  # in place of the exercise's own
