"""Copying an exercise's starter files into a student's folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from grader.base.errors import UserError
from grader.base.files import write_file
from grader.course.exercise import PUBLIC_MANIFEST, read_public_manifest, text_digest
from grader.course.settings import load_exercise, load_settings
from grader.course.starter import starter_files, style_files


@dataclass(frozen=True)
class Started:
    folder: Path
    copied: int
    kept: list[str]  # files that were there already, and differ from the starter's
    to_write: tuple[str, ...]


def start_exercise(name: str, folder: Path | None, course: Path | None) -> Started:
    """Copy the files that `folder` lacks. None is ever overwritten."""
    exercise = load_exercise(course, name)
    folder = folder or Path("." if _started(Path()) == name else name)
    if (other := _started(folder)) not in (None, name):
        raise UserError(f"{folder} holds your work on {other}. Give {name} a folder of its own.")
    files = starter_files(exercise) | style_files(load_settings(course).style)
    new = [file for file in files if not os.path.lexists(folder / file)]
    for file in new:
        write_file(folder / file, files[file])
    kept = [file for file in files if not _holds(folder / file, files[file])]
    return Started(folder, len(new), kept, exercise.to_hand_in)


def _started(folder: Path) -> str | None:
    return read_public_manifest(folder).name if (folder / PUBLIC_MANIFEST).exists() else None


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and text_digest(path.read_bytes()) == text_digest(data)
