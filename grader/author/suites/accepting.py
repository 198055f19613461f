"""Writing down, in exercise.toml, the differences that the instructor has accepted."""

from collections.abc import Sequence
from typing import Any

import tomlkit

from grader.base.files import write_file
from grader.base.tomlfile import toml_text
from grader.course.exercise import Exercise


def accept(exercise: Exercise, keys: Sequence[str]) -> None:
    """Comments and layout are kept. So is what was accepted before, since mutants change."""
    assert exercise.manifest.suite
    before, path = exercise.manifest.suite.accepted, exercise.folder / "exercise.toml"
    if set(keys) <= set(before):
        return
    document: Any = tomlkit.parse(toml_text(path))
    accepted = tomlkit.array().multiline(True)
    accepted.extend(dict.fromkeys([*before, *keys]))
    document["suite"]["accepted"] = accepted
    write_file(path, tomlkit.dumps(document))
