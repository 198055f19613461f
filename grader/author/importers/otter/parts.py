"""What both forms of an otter assignment come to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from grader.author.importers.in_notebook import Beside
from grader.author.importers.notebooks import Notebook
from grader.author.importers.otter.questions import Number, Question


class Settings(Struct, frozen=True):
    """Those of otter_config.json that can change a grade."""

    seed: int | None = None
    seed_variable: str | None = None
    points_possible: Number | None = None
    score_threshold: Number | None = None
    plugins: list[Any] | None = None


@dataclass(frozen=True)
class Parts:
    solution: Notebook
    starter: Notebook
    questions: Sequence[Question]
    settings: Settings
    beside: Beside
    manual: Mapping[str, float] = field(
        default_factory=dict
    )  # the points of those that people mark
    notes: Sequence[str] = ()
    master: Notebook | None = None
    test_files: Mapping[str, bytes] = field(default_factory=dict)  # without a master: as they were
