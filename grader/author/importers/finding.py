"""Finding which other grader a folder is for, if any."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from grader.author.importers import nbgrader, ok, otter
from grader.author.importers.draft import Assignment, Files
from grader.author.suites.recognising import test_files

_READERS = {"otter": otter.read, "nbgrader": nbgrader.read, "ok": ok.read}


def read_assignment(files: Files, submit: Sequence[str]) -> Assignment | None:
    return next(filter(None, (read(files, submit) for read in _READERS.values())), None)


def with_settings(source: Path, files: Files) -> dict[str, bytes]:
    """With the graders' settings that are hidden files, or that lie outside the folder."""
    above = [folder / nbgrader.SETTINGS for folder in source.resolve().parents[:2]]
    outside = [source / name for name in otter.settings_file(files) if name.startswith("../")]
    found = {path.name: path.read_bytes() for path in (*above, *outside) if path.is_file()}
    hidden = (path for path in source.rglob(".cs50.y*ml") if path.is_file())
    return found | {p.relative_to(source).as_posix(): p.read_bytes() for p in hidden} | dict(files)
