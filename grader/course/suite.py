"""`[suite]` in exercise.toml: ordinary tests, and how their own runner runs and scores them."""

import json
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from grader.scores.result import Points

Runner = Literal["pytest", "unittest"]
_ON_GRADESCOPE = re.compile(rb"/autograder/(source|submission|results)\b")


class Command(Struct, frozen=True, forbid_unknown_fields=True):
    """One line of GitHub Classroom's list. It earns its points if all its tests pass."""

    name: str
    points: Points
    run: tuple[str, ...]  # "pytest" or "unittest", and its arguments
    tests: tuple[str, ...] = ()  # those that it runs


class Cells(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What holds in every student's copy of a notebook. An id is nbgrader's `grade_id`."""

    ids: tuple[str, ...] = ()  # from the top
    locked: dict[str, str] = {}  # by id: the code that counts, whatever the student's cell has
    tests: dict[str, str] = {}  # by id: the code of each test cell, as students get it
    below: dict[str, str] = {}  # by a test of otter's or ok's: a hash of the starter's next cell
    before_each: str = ""  # code that seeds the random numbers. Students do not get it


class Adopted(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Lists of files have paths in the exercise. All other paths are those inside `checks/`."""

    files: tuple[str, ...]
    own_checks: tuple[str, ...] = ()  # files in our own form
    not_run: tuple[str, ...] = ()  # files that only have the name of a test file
    runner: Runner = "pytest"
    settings: str = ""  # pytest's file
    start: str = ""  # the folder in which the runner is started
    root: str = ""  # the folder, such as "src", in which the tests expect the student's files
    points: Literal["one_each", "gradescope"] = "one_each"
    commands: tuple[Command, ...] = ()
    copies: dict[str, str] = {}  # where the tests find the instructor's copy of a file to hand in
    notebooks: tuple[str, ...] = ()  # that the tests read. Each is made of its Python file
    unsure: tuple[str, ...] = ()  # modules that were not taken for work to hand in, by a guess
    left_out: dict[str, str] = {}  # by pytest's name for a test: why
    accepted: tuple[str, ...] = ()  # the differences from the own runner that are known
    imported_from: str = ""  # another grader, whose assignment is kept in `original/`
    optional_packages: tuple[str, ...] = ()  # open to students' code where they are installed
    cells: dict[str, Cells] = {}  # by file: the notebooks whose tests run among their cells

    def import_folders(self, folder: Path) -> list[str]:
        """Where the tests look for modules, once they are laid out in `folder`."""
        beside = (posixpath.dirname(name.removeprefix("checks/")) for name in self.files)
        places = dict.fromkeys([self.start, "", self.root, *beside])
        return [str(folder / place) for place in places]

    def with_notebooks(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        code = {name: name.removesuffix(".ipynb") + ".py" for name in self.notebooks}
        return {**files, **{n: _as_notebook(files[code[n]]) for n in code if code[n] in files}}

    def moved_to(self, folder: Path, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """The tests' files, with Gradescope's fixed paths leading into `folder`."""
        places = {b"source": self.start, b"submission": self.root, b"results": "tmp"}

        def place(found: re.Match[bytes]) -> bytes:
            return (folder / places[found[1]]).as_posix().encode("utf-8")

        return {n: _ON_GRADESCOPE.sub(place, d) if n[-3:] == ".py" else d for n, d in files.items()}


def _as_notebook(source: bytes) -> bytes:
    cell: dict[str, object] = {"cell_type": "code", "metadata": {}, "outputs": []}
    lines = source.decode("utf-8", "replace").splitlines(keepends=True)
    cells = [cell | {"execution_count": None, "source": lines}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()
