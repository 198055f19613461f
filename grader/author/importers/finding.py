"""Finding which other grader a folder is for, if any."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from grader.author.examples.supplying import examples_file
from grader.author.importers.check50 import reading as check50
from grader.author.importers.draft import Assignment, Files
from grader.author.importers.nbgrader import reading as nbgrader
from grader.author.importers.notebooks import notebooks_with
from grader.author.importers.ok import reading as ok
from grader.author.importers.otter import reading as otter
from grader.author.suites.recognising import test_files
from grader.base.errors import UserError
from grader.text import listed

_WITHOUT_TESTS = {
    "otter": r"\b(import|from) otter\b",
    "nbgrader": r'"nbgrader":\s*\{',
    "ok": r"client\.api\.notebook",
}
_READERS = (otter.read, nbgrader.read, ok.read, check50.read)


def find_assignment(
    source: Path, files: Files, submit: Sequence[str]
) -> tuple[Assignment, Files] | None:
    """With the files that it was read from. Ordinary tests and examples.txt go first."""
    files = _with_settings(source, files)
    found = test_files(files, check50.files_of_checks(files))
    ordinary = (name for name in found if not name.startswith("github/"))
    if examples_file(files) or any(
        n.endswith(".py") and b"@test_case" not in files[n] for n in ordinary
    ):
        return None
    _require_one_grader(files)
    for read in _READERS:
        if assignment := read(files, submit):
            return assignment, files
    for grader, words in _WITHOUT_TESTS.items():
        for name in notebooks_with(files, words):
            raise UserError(
                f"{name} is a notebook for {grader}, but the folder has none of its tests. Adopt "
                "the folder that has your own version of the assignment. Nothing was made."
            )
    return None


def _require_one_grader(files: Files) -> None:
    """Each reader asks for one assignment among several of its own."""
    kinds = [notebooks_with(files, otter.MASTER), notebooks_with(files, nbgrader.GRADED)]
    kinds += [
        [name for name in files if re.search(end, name)] for end in (r"\.ok$", r"\.cs50\.ya?ml$")
    ]
    firsts = [min(names, key=len) for names in kinds if names]
    if len({posixpath.dirname(name) for name in firsts}) > 1:
        raise UserError(
            f"That folder has assignments for several graders: {listed(firsts)}. Give the folder "
            "of "
            "one with --from. Nothing was made."
        )


def _with_settings(source: Path, files: Files) -> dict[str, bytes]:
    """With the graders' settings that are hidden files, or that lie outside the folder."""
    above = [folder / nbgrader.SETTINGS for folder in source.resolve().parents[:2]]
    outside = [source / name for name in otter.settings_file(files) if name.startswith("../")]
    found = {path.name: path.read_bytes() for path in (*above, *outside) if path.is_file()}
    return found | check50.with_settings(source, files)
